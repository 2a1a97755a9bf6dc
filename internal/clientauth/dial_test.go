package clientauth

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

// issue signs template with parent, or with its own key if parent is nil.
func issue(t *testing.T, template x509.Certificate, parent *tls.Certificate) tls.Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(time.Hour)
	}
	template.BasicConstraintsValid = true
	if parent == nil {
		parent = &tls.Certificate{Leaf: &template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, &template, parent.Leaf, key.Public(), parent.PrivateKey)
	check(t, err)
	leaf, err := x509.ParseCertificate(der)
	check(t, err)
	return tls.Certificate{Certificate: append([][]byte{der}, parent.Certificate...), PrivateKey: key, Leaf: leaf}
}

// serve tells each client the name in its certificate, and returns the port.
func serve(t *testing.T, config *tls.Config) string {
	t.Helper()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			if secured := conn.(*tls.Conn); secured.Handshake() == nil {
				name := "anonymous"
				if chain := secured.ConnectionState().PeerCertificates; len(chain) > 0 {
					name = chain[0].Subject.CommonName
				}
				_, _ = io.WriteString(conn, name)
			}
			conn.Close()
		}
	}()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	check(t, err)
	return port
}

// greeting returns what the server sent, or the error.
func greeting(t *testing.T, s Settings, address string) string {
	t.Helper()
	conn, err := s.Dial(t.Context(), "tcp4", address)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	received, err := io.ReadAll(conn)
	if err != nil {
		return err.Error()
	}
	return string(received)
}

func TestBrokerIsVerified(t *testing.T) {
	named := func(name string) pkix.Name { return pkix.Name{CommonName: name} }
	ca := issue(t, x509.Certificate{Subject: named("ca"), IsCA: true}, nil)
	intermediate := issue(t, x509.Certificate{Subject: named("intermediate"), IsCA: true}, &ca)
	caPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw})
	trust := trustInlineKey + "=" + continued(string(caPEM))
	anyHost := trust + hostCheckKey + "=\n"
	local := x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	other := x509.Certificate{Subject: named("localhost"), DNSNames: []string{"other.test"}}
	expired := x509.Certificate{NotAfter: time.Now().Add(-time.Hour)}
	withDNSName := issue(t, x509.Certificate{DNSNames: []string{"localhost"}}, &ca)
	withCommonName := func(name string) tls.Certificate { return issue(t, x509.Certificate{Subject: named(name)}, &ca) }
	for name, c := range map[string]struct {
		broker           tls.Certificate
		host, file, want string
	}{
		"address":                  {issue(t, local, &intermediate), "127.0.0.1", trust, "anonymous"},
		"DNS name":                 {withDNSName, "localhost", trust, "anonymous"},
		"common name":              {withCommonName("localhost"), "localhost", trust, "anonymous"},
		"wrong common name":        {withCommonName("other"), "localhost", trust, "not localhost"},
		"address as a common name": {withCommonName("127.0.0.1"), "127.0.0.1", trust, "use SANs"},
		"DNS names come first": {
			issue(t, other, &ca), "localhost", trust + hostCheckKey + "=HTTPS", "not localhost",
		},
		"self-signed":                {issue(t, local, nil), "127.0.0.1", trust, "not trusted"},
		"system roots":               {issue(t, local, &ca), "127.0.0.1", "", "not trusted"},
		"no host check":              {issue(t, other, &intermediate), "127.0.0.1", anyHost, "anonymous"},
		"no host check, self-signed": {issue(t, local, nil), "127.0.0.1", anyHost, "not trusted"},
		"no host check, expired":     {issue(t, expired, &ca), "127.0.0.1", anyHost, "expired"},
	} {
		t.Run(name, func(t *testing.T) {
			port := serve(t, &tls.Config{Certificates: []tls.Certificate{c.broker}})
			got := greeting(t, mustRead(t, "security.protocol=SSL\n"+c.file), c.host+":"+port)
			if !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestSilentServerEndsWithTheContext(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = mustRead(t, "security.protocol=SSL").Dial(ctx, "tcp", listener.Addr().String())
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAMissingClientCertificateIsExplainedAndNotRetried(t *testing.T) {
	server := issue(t, x509.Certificate{}, nil)
	port := serve(t, &tls.Config{Certificates: []tls.Certificate{server}, ClientAuth: tls.RequireAnyClientCert})
	conn, err := Settings{TLS: &tls.Config{InsecureSkipVerify: true}}.Dial(t.Context(), "tcp", "127.0.0.1:"+port)
	check(t, err)
	defer conn.Close()
	_, err = io.ReadAll(conn)
	if _, isRetried := errors.AsType[*net.OpError](err); err == nil || isRetried {
		t.Fatalf("got %v", err)
	}
	if !strings.Contains(err.Error(), "set ssl.keystore.location") {
		t.Errorf("%q does not say what to do", err)
	}
}
