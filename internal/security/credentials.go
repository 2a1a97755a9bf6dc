package security

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"strings"
	"sync"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/ackproof/ackproof/internal/text"
)

// Lifetime is how long a certificate is valid, unless a fault makes it expire.
const Lifetime = 30 * 24 * time.Hour

// Credentials are a lab's certificate authority and passwords. They are made for one lab, and die with it.
type Credentials struct {
	authority    *x509.Certificate
	authorityKey crypto.Signer
	// key is shared by all certificates, because making an RSA key takes a tenth of a second.
	key           *rsa.PrivateKey
	storePassword string
	certificates  map[User]*x509.Certificate

	mu        sync.Mutex
	passwords map[User]string
}

// NewCredentials makes an authority, and a certificate and a password for each user.
func NewCredentials() (*Credentials, error) {
	c := &Credentials{
		storePassword: rand.Text(), certificates: map[User]*x509.Certificate{}, passwords: map[User]string{},
	}
	var err error
	if c.authorityKey, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	if c.key, err = rsa.GenerateKey(rand.Reader, 2048); err != nil {
		return nil, err
	}
	authority := template("ackproof lab", Lifetime)
	authority.IsCA, authority.BasicConstraintsValid, authority.KeyUsage = true, true, x509.KeyUsageCertSign
	if c.authority, err = c.sign(authority, authority, c.authorityKey.Public()); err != nil {
		return nil, err
	}
	for _, user := range Users() {
		c.passwords[user] = rand.Text()
		if c.certificates[user], err = c.Issue(user, "localhost", Lifetime); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func template(name string, lifetime time.Duration) *x509.Certificate {
	const clockSkew = time.Hour // A remote engine's clock may be behind ours.
	now := time.Now()
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-clockSkew), NotAfter: now.Add(lifetime),
	}
}

func (c *Credentials) sign(subject, issuer *x509.Certificate, key crypto.PublicKey) (*x509.Certificate, error) {
	signed, err := x509.CreateCertificate(rand.Reader, subject, issuer, key, c.authorityKey)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(signed)
}

// Issue makes a certificate with which a user can both connect and serve, on a host or on 127.0.0.1.
func (c *Credentials) Issue(user User, host string, lifetime time.Duration) (*x509.Certificate, error) {
	leaf := template(string(user), lifetime)
	leaf.DNSNames, leaf.IPAddresses = []string{host}, []net.IP{net.IPv4(127, 0, 0, 1)}
	leaf.KeyUsage = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	leaf.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	return c.sign(leaf, c.authority, c.key.Public())
}

// Keystore packs a certificate with its key, in the one form of PKCS #12 that every Java reads.
func (c *Credentials) Keystore(certificate *x509.Certificate) ([]byte, error) {
	return pkcs12.LegacyDES.Encode(c.key, certificate, []*x509.Certificate{c.authority}, c.storePassword)
}

func (c *Credentials) tlsCertificate(user User) tls.Certificate {
	return tls.Certificate{Certificate: [][]byte{c.certificates[user].Raw}, PrivateKey: c.key}
}

func (c *Credentials) trusted() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(c.authority)
	return pool
}

func certificatePEM(certificate *x509.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})
}

// Password is a user's present password.
func (c *Credentials) Password(user User) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.passwords[user]
}

// SetPassword changes the password with which later connections log in.
func (c *Credentials) SetPassword(user User, password string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.passwords[user] = password
}

// Mask takes the lab's present passwords out of a line of a log.
func (c *Credentials) Mask(line string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, password := range c.passwords {
		line = strings.ReplaceAll(line, password, text.Mask)
	}
	return strings.ReplaceAll(line, c.storePassword, text.Mask)
}
