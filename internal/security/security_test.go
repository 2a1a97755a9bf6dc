package security

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCredentials(t *testing.T) *Credentials {
	t.Helper()
	c, err := NewCredentials()
	must(t, err)
	return c
}

// serverWithUser returns a function that opens plain connections to a server which knows Client.
func serverWithUser(t *testing.T, c *Credentials, mechanism string) (address string, dial func() (net.Conn, error)) {
	server, err := kfake.NewCluster(
		kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser(mechanism, string(Client), c.Password(Client)))
	must(t, err)
	t.Cleanup(server.Close)
	address = server.ListenAddrs()[0]
	return address, func() (net.Conn, error) { return net.Dial("tcp", address) }
}

func TestALoginWorksOnlyWithTheRightPassword(t *testing.T) {
	c := newCredentials(t)
	for _, mechanism := range []string{Plain, scram256, scram512} {
		_, dial := serverWithUser(t, c, mechanism)
		logIn := func(password string) error {
			conn, err := dial()
			must(t, err)
			defer conn.Close()
			login := Login{Listener: Listener{Mechanism: mechanism}, User: Client, Password: password}
			if conn, err = c.Secure(t.Context(), conn, "127.0.0.1", login); err == nil {
				_, err = RoundTrip(conn, &kmsg.MetadataRequest{Version: 4})
			}
			return err
		}
		if right, wrong := logIn(""), logIn("wrong"); right != nil || wrong == nil {
			t.Errorf("with %s, the right password gave %v and a wrong one %v", mechanism, right, wrong)
		}
	}
}

func TestAProgramMayLogInByItselfOrNot(t *testing.T) {
	c := newCredentials(t)
	login := Login{Listener: Listener{Mechanism: scram512}, User: Client}
	address, dial := serverWithUser(t, c, scram512)
	connect := kgo.Dialer(func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := dial()
		if err == nil {
			conn, err = c.Secure(ctx, conn, "127.0.0.1", login)
		}
		return UnlessOwnLogin(conn, dial), err
	})
	ping := func(options ...kgo.Opt) error {
		client, err := kgo.NewClient(append(options, connect, kgo.SeedBrokers(address))...)
		must(t, err)
		defer client.Close()
		return client.Ping(t.Context())
	}
	must(t, ping())
	must(t, ping(kgo.SASL(c.mechanism(login))))
	unknown := Login{Listener: login.Listener, User: Outsider}
	if err := ping(kgo.SASL(c.mechanism(unknown))); err == nil || errors.Is(err, kerr.IllegalSaslState) {
		t.Errorf("a program with a login that the server does not know got %v", err)
	}
}

func TestAProgramsTLSEndsAtTheForwarder(t *testing.T) {
	c, mutual := newCredentials(t), ListenerFor("mtls", "")
	for name, test := range map[string]struct {
		program  Listener
		isServed bool
	}{
		"plain text":            {Listener{}, true},
		"with a certificate":    {mutual, true},
		"without a certificate": {Listener{TLS: true}, false},
	} {
		program, forwarder := net.Pipe()
		go func() {
			defer program.Close()
			conn, err := c.Secure(t.Context(), program, "127.0.0.1", Login{Listener: test.program, User: Application})
			if err == nil {
				go io.Copy(io.Discard, conn) //nolint:errcheck // A pipe has no buffer, so an alert must be read.
				_, _ = conn.Write([]byte("\x00request"))
			}
		}()
		request := make([]byte, 8)
		_, err := io.ReadFull(c.AcceptTLS(forwarder, mutual), request)
		forwarder.Close()
		if served := err == nil && string(request) == "\x00request"; served != test.isServed {
			t.Errorf("%s: read %q, with the error %v", name, request, err)
		}
	}
}

func TestNoPasswordInASettingSurvivesMasking(t *testing.T) {
	c := newCredentials(t)
	line := c.Mask(fmt.Sprint(c.ServerSettings("CLIENT", ListenerFor("sasl-ssl", "plain"), "/node", false)))
	for _, secret := range append(slices.Collect(maps.Values(c.passwords)), c.storePassword) {
		if strings.Contains(line, secret) {
			t.Errorf("a password is left in %s", line)
		}
	}
}
