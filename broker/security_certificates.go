package broker

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"path"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/security"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/wire"
)

// shortLifetime is how long a certificate that is to expire is valid. Kafka refuses to load one that has expired.
const shortLifetime = 4 * time.Second

// writeCertificate gives those of the listeners that use TLS one new certificate, and returns it.
func (n *labNode) writeCertificate(
	ctx context.Context, lifetime time.Duration, listeners ...string,
) (*x509.Certificate, error) {
	certificate, err := n.owner.credentials.Issue(security.Admin, n.Name, lifetime)
	if err != nil {
		return nil, err
	}
	keystore, err := n.owner.credentials.Keystore(certificate)
	if err != nil {
		return nil, err
	}
	var files []wire.File
	for _, listener := range listeners {
		files = append(files, wire.File{Path: security.KeystoreOf(listener), Data: keystore})
	}
	return certificate, n.machine.write(ctx, files...)
}

func (c *labCluster) RenewCertificates(ctx context.Context, node int32) error {
	if c.credentials == nil {
		return nil
	}
	_, err := c.labNode(node).writeCertificate(ctx, security.Lifetime,
		clientListener, loopbackListener, replicationListener, controllerListener)
	return err
}

// reloadKeystore has a running broker read a listener's keystore again, as setting its location to the same path does.
func (n *labNode) reloadKeystore(ctx context.Context, listener string) error {
	location := path.Join(n.machine.dir, security.KeystoreOf(listener))
	config := map[string]string{security.SettingOf(listener, "ssl.keystore.location"): location}
	return askAny(ctx, []*labNode{n}, func(via *labNode) error {
		return kafkawire.SetConfig(ctx, via, kmsg.ConfigResourceTypeBroker, fmt.Sprint(n.ID), config)
	})
}

// shownCertificate connects to a port, and returns the certificate that it shows. An expired one gives an error.
func (n *labNode) shownCertificate(ctx context.Context, port uint16) (*x509.Certificate, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	login := n.owner.loginAt(n.addressOf(port), security.Admin)
	login.Mechanism = ""
	conn, err := n.owner.dialWith(ctx, n.addressOf(port), login)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return security.CertificateOf(conn), nil
}

// loadCertificate returns once the port's listener shows a new certificate with that lifetime.
func (n *labNode) loadCertificate(ctx context.Context, port uint16, lifetime time.Duration) error {
	listener := listenerOnPort[strconv.Itoa(int(port))]
	certificate, err := n.writeCertificate(ctx, lifetime, listener)
	if err == nil {
		err = n.reloadKeystore(ctx, listener)
	}
	if err != nil {
		return err
	}
	return Await(ctx, func() error {
		shown, err := n.shownCertificate(ctx, port)
		if err == nil && !shown.Equal(certificate) {
			return errors.New("it still shows its old certificate")
		}
		return err
	})
}

func (c *labCluster) RotateCertificates(ctx context.Context, broker int32) (string, error) {
	n := c.labNode(broker)
	ports := []uint16{ClientPort, ReplicationPort}
	if n.loopback != nil {
		ports = append(ports, LoopbackPort)
	}
	var rotated []string
	for _, port := range ports {
		if !c.loginAt(n.addressOf(port), security.Admin).TLS {
			continue
		}
		if err := n.loadCertificate(ctx, port, security.Lifetime); err != nil {
			return "", err
		}
		rotated = append(rotated, strconv.Itoa(int(port)))
	}
	return "shows a new certificate on port " + text.Listed(rotated) + ", with no restart", nil
}

func (c *labCluster) ExpireCertificate(ctx context.Context, broker int32) (string, error) {
	n := c.labNode(broker)
	if err := n.loadCertificate(ctx, ReplicationPort, shortLifetime); err != nil {
		return "", err
	}
	return "shows an expired certificate to the other brokers", Await(ctx, func() error {
		_, err := n.shownCertificate(ctx, ReplicationPort)
		if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
			return nil
		}
		return cmp.Or(err, errors.New("its certificate is still valid"))
	})
}
