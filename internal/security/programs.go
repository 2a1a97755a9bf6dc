package security

import (
	"bufio"
	"crypto/tls"
	"net"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/kafkawire"
)

// A program on this machine may connect to a secured lab in plain text, and have the forwarder secure its connection
// to the broker. It may also be configured for TLS and SASL, as it is in production. This file lets both work.

// AcceptTLS ends a program's TLS here if it begins a handshake, so that its requests can be read.
func (c *Credentials) AcceptTLS(program net.Conn, l Listener) net.Conn {
	const tlsHandshake = 0x16 // No request is so large that its size starts with this byte.
	buffered := bufferedConn{program, bufio.NewReader(program)}
	if first, err := buffered.reader.Peek(1); err != nil || first[0] != tlsHandshake {
		return buffered
	}
	config := &tls.Config{Certificates: []tls.Certificate{c.tlsCertificate(Admin)}, ClientCAs: c.trusted()}
	if l.ClientCertificate {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return tls.Server(buffered, config)
}

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// UnlessOwnLogin returns a connection that is loggedIn until its client begins a SASL login of its own. Kafka takes
// only one login, so the client's then goes over a fresh connection from redial. Each Write must be one request.
func UnlessOwnLogin(loggedIn net.Conn, redial func() (net.Conn, error)) net.Conn {
	return &replaceableConn{Conn: loggedIn, current: loggedIn, redial: redial}
}

// replaceableConn has the deadlines and addresses of its first connection.
type replaceableConn struct {
	net.Conn
	redial func() (net.Conn, error)

	mu      sync.Mutex
	current net.Conn
	closed  bool
}

func (c *replaceableConn) inUse() net.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

// Write can replace the connection safely, because a client that logs in has no other request waiting for a reply.
func (c *replaceableConn) Write(frame []byte) (int, error) {
	if request, _ := kafkawire.ParseRequest(frame); request.Key == kmsg.SASLHandshake && c.inUse() == c.Conn {
		if err := c.replace(); err != nil {
			return 0, err
		}
	}
	return c.inUse().Write(frame)
}

func (c *replaceableConn) replace() error {
	fresh, err := c.redial()
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = fresh
	if c.closed {
		fresh.Close()
	}
	c.Conn.Close()
	return nil
}

func (c *replaceableConn) Read(p []byte) (int, error) {
	for {
		conn := c.inUse()
		n, err := conn.Read(p)
		if err == nil || c.inUse() == conn {
			return n, err
		}
	}
}

func (c *replaceableConn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	return c.current.Close()
}
