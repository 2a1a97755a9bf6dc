package security

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/ackproof/ackproof/internal/kafkawire"
)

// Login says how to open a connection to a listener.
type Login struct {
	Listener
	User User
	// Password takes the place of the user's present one, unless it is empty.
	Password string
}

// Secure takes a new connection to a host through the TLS handshake and the SASL login that its listener asks for.
// It closes the connection if that fails.
func (c *Credentials) Secure(ctx context.Context, conn net.Conn, host string, login Login) (net.Conn, error) {
	stopWatching := context.AfterFunc(ctx, func() { conn.Close() })
	secured, err := c.secure(ctx, conn, host, login)
	if !stopWatching() {
		err = errors.Join(ctx.Err(), err)
	}
	if err != nil {
		conn.Close()
		// Clients retry only what looks like a failed dial.
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: conn.RemoteAddr(), Err: err}
	}
	return secured, nil
}

func (c *Credentials) secure(ctx context.Context, conn net.Conn, host string, login Login) (net.Conn, error) {
	if login.TLS {
		config := &tls.Config{ServerName: host, RootCAs: c.trusted()}
		if login.ClientCertificate {
			config.Certificates = []tls.Certificate{c.tlsCertificate(login.User)}
		}
		encrypted := tls.Client(conn, config)
		if err := encrypted.HandshakeContext(ctx); err != nil {
			return nil, err
		}
		conn = abruptConn{encrypted}
	}
	if login.Mechanism == "" {
		return conn, nil
	}
	return conn, authenticate(ctx, conn, host, c.mechanism(login))
}

// abruptConn closes at once. A TLS connection first says goodbye, which takes seconds over a link that is cut.
type abruptConn struct{ *tls.Conn }

func (c abruptConn) Close() error { return c.NetConn().Close() }

func (c *Credentials) mechanism(login Login) sasl.Mechanism {
	user, password := string(login.User), login.Password
	if password == "" {
		password = c.Password(login.User)
	}
	switch login.Mechanism {
	case scram256:
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	case scram512:
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	default:
		return plain.Auth{User: user, Pass: password}.AsMechanism()
	}
}

// authenticate uses versions of the two requests that every Kafka from 1.0 on has.
func authenticate(ctx context.Context, conn net.Conn, host string, mechanism sasl.Mechanism) error {
	handshake, err := RoundTrip(conn, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: mechanism.Name()})
	if err == nil {
		err = kerr.ErrorForCode(handshake.(*kmsg.SASLHandshakeResponse).ErrorCode)
	}
	if err != nil {
		return err
	}
	session, message, err := mechanism.Authenticate(ctx, host)
	for done := false; err == nil && !done; {
		var reply kmsg.Response
		if reply, err = RoundTrip(conn, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: message}); err != nil {
			return err
		}
		answer := reply.(*kmsg.SASLAuthenticateResponse)
		if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
			return err
		}
		done, message, err = session.Challenge(answer.SASLAuthBytes)
	}
	return err
}

// RoundTrip sends one request, at the version that it has, on a connection that no client uses.
func RoundTrip(conn net.Conn, request kmsg.Request) (kmsg.Response, error) {
	frame := kmsg.NewRequestFormatter(kmsg.FormatterClientID("ackproof")).AppendRequest(nil, request, 0)
	if _, err := conn.Write(frame); err != nil {
		return nil, err
	}
	reply, err := kafkawire.ReadReply(conn)
	if err != nil {
		return nil, fmt.Errorf("%s was not answered: %w", kmsg.NameForKey(request.Key()), err)
	}
	sent, _ := kafkawire.ParseRequest(frame)
	return sent.DecodeReply(reply)
}

// CertificateOf returns the certificate that a listener shows, once the lab's authority has vouched for it.
func CertificateOf(conn net.Conn) *x509.Certificate {
	return conn.(abruptConn).ConnectionState().PeerCertificates[0]
}
