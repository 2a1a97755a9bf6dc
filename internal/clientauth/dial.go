package clientauth

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// dialTimeout stands in for franz-go's, which does not cover a dialer of one's own.
const dialTimeout = 10 * time.Second

// Dial connects, and completes the TLS handshake if there is one, checking the host name of address. The connection
// that it returns carries plain Kafka frames. It gives up when ctx ends, or after 10 s.
func (s Settings) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil || s.TLS == nil {
		return conn, err
	}
	config := s.TLS.Clone()
	config.ServerName = cmp.Or(config.ServerName, host)
	if !config.InsecureSkipVerify {
		config.InsecureSkipVerify = true // Go's check is replaced by one that accepts what Java does.
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if err := verifyChain(state.PeerCertificates, config.RootCAs); err != nil {
				return err
			}
			return verifyHost(state.PeerCertificates[0], config.ServerName)
		}
	}
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, fmt.Errorf("TLS handshake with %s: %w", address, explainRefusal(err))
	}
	return explainingConn{secured}, nil
}

// explainingConn is needed for TLS 1.3, where a broker refuses a client only after the client's handshake has ended.
type explainingConn struct{ *tls.Conn }

func (c explainingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	return n, explainRefusal(err)
}

// explainRefusal replaces a broker's alert about the client's certificate. It does not wrap the alert, which franz-go
// would take for a network error, and retry for half a minute.
func explainRefusal(err error) error {
	alert, _ := errors.AsType[*net.OpError](err)
	if alert == nil || alert.Op != "remote error" || !strings.Contains(alert.Err.Error(), "certificate") {
		return err
	}
	return errors.New("the broker wants a client certificate that it trusts (" + alert.Err.Error() + "); " +
		"set ssl.keystore.location in the --command-config file")
}

// verifyChain uses the system's roots if roots is nil. The tls package never passes an empty chain to a client.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	if _, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: poolOf(chain[1:])}); err != nil {
		return fmt.Errorf("the broker's certificate is not trusted: %w", err)
	}
	return nil
}

// verifyHost lets the common name stand in where a certificate lists no DNS names. Java does and Go does not, and
// many brokers have such certificates.
func verifyHost(leaf *x509.Certificate, host string) error {
	named := *leaf
	if len(named.DNSNames) == 0 && named.Subject.CommonName != "" {
		named.DNSNames = []string{named.Subject.CommonName}
	}
	return named.VerifyHostname(host)
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

// Options make a franz-go client log in, and give up on a connection and its TLS handshake after dialTimeout.
func (s Settings) Options(dialTimeout time.Duration) []kgo.Opt {
	return append(s.Login(), kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		return s.Dial(ctx, network, address)
	}))
}

// Login returns only the SASL options, for a client that has a dialer of its own, built on Dial.
func (s Settings) Login() []kgo.Opt {
	if s.SASL == nil {
		return nil
	}
	return []kgo.Opt{kgo.SASL(s.SASL)}
}
