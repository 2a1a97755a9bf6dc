package clientauth

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// maxStoreSize is about twenty times a bundle of all public roots.
const maxStoreSize = 4 << 20

// The errors of a store have no subject. badSource puts the setting and its value before them.
var (
	errFormat        = errors.New("is not a JKS, PKCS12 or PEM file; convert it to one of them")
	errNoCertificate = errors.New("holds no certificate")
	errNoKey         = errors.New("holds no private key; a store of CA certificates belongs in " + trustLocationKey)
	errKeyPassword   = errors.New("has a key that cannot be decrypted; check " + keyPasswordKey)
	errKeyKind       = errors.New("has a key that is damaged, or is not RSA, ECDSA or Ed25519")
)

func wrongPassword(key string) error {
	return fmt.Errorf("cannot be opened with that password, or is damaged; check %s", key)
}

// locate takes a relative path from the current folder, as Java does, and failing that from the file's.
func (p properties) locate(path string) string {
	if _, err := os.Stat(path); err == nil || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(p.path), path)
}

func readStore(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(err)
	}
	defer file.Close() //nolint:errcheck // It was only read.
	data, err := io.ReadAll(io.LimitReader(file, maxStoreSize+1))
	if err != nil {
		return nil, unreadable(err)
	}
	if len(data) > maxStoreSize {
		return nil, errors.New("is larger than 4 MiB, the limit for a store")
	}
	return data, nil
}

// unreadable leaves the path out, because a stray backslash may have joined it to the password on the next line.
func unreadable(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot be read: %w", err)
}

func isJKS(data []byte) bool { return bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}) }
func isPEM(data []byte) bool { return bytes.Contains(data, []byte("-----BEGIN ")) }

// isPKCS12 looks for an ASN.1 sequence that starts with version 3.
func isPKCS12(data []byte) bool {
	return len(data) > 9 && data[0] == 0x30 && bytes.Contains(data[2:9], []byte{2, 1, 3})
}

func trustedInStore(path, password string) (certificates []*x509.Certificate, err error) {
	data, err := readStore(path)
	switch {
	case err != nil:
		return nil, err
	case isJKS(data):
		certificates, err = jksTrusted(data, password)
	case isPKCS12(data):
		certificates, err = pkcs12Trusted(data, password)
	case isPEM(data):
		certificates, err = pemCertificates(string(data))
	default:
		err = errFormat
	}
	if err == nil && len(certificates) == 0 {
		err = errNoCertificate
	}
	return certificates, err
}

func identitiesInStore(path, storePassword, keyPassword string) ([]tls.Certificate, error) {
	data, err := readStore(path)
	switch {
	case err != nil:
		return nil, err
	case isJKS(data):
		return jksIdentities(data, storePassword, keyPassword)
	case isPKCS12(data):
		return pkcs12Identity(data, storePassword)
	case isPEM(data):
		certificates, err := pemCertificates(string(data))
		if err != nil {
			return nil, err
		}
		return pemIdentity(string(data), keyPassword, certificates)
	default:
		return nil, errFormat
	}
}

// identity puts the key's own certificate first, where TLS wants it.
func identity(key crypto.PrivateKey, certificates []*x509.Certificate) ([]tls.Certificate, error) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, errKeyKind
	}
	public, ok := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	if !ok {
		return nil, errKeyKind
	}
	own := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return public.Equal(c.PublicKey) })
	if own < 0 {
		return nil, errors.New("has a key that belongs to none of the certificates")
	}
	pair := tls.Certificate{PrivateKey: key, Leaf: certificates[own], Certificate: [][]byte{certificates[own].Raw}}
	for i, certificate := range certificates {
		if i != own {
			pair.Certificate = append(pair.Certificate, certificate.Raw)
		}
	}
	return []tls.Certificate{pair}, nil
}

// parseCertificates skips what Go cannot parse if anything else is left, since one odd root in a company's bundle
// must not spoil the rest.
func parseCertificates(encoded [][]byte) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	problem := errNoCertificate
	for _, der := range encoded {
		if certificate, err := x509.ParseCertificate(der); err == nil {
			certificates = append(certificates, certificate)
		} else {
			problem = fmt.Errorf("has a certificate that cannot be read: %w", err)
		}
	}
	if len(certificates) == 0 {
		return nil, problem
	}
	return certificates, nil
}
