package clientauth

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"software.sslmate.com/src/go-pkcs12"
)

func pkcs12Trusted(data []byte, password string) ([]*x509.Certificate, error) {
	certificates, err := pkcs12.DecodeTrustStore(data, password)
	switch {
	case err == nil:
		return certificates, nil
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return nil, wrongPassword(trustPasswordKey)
	}
	// One file often serves as both stores.
	if _, leaf, others, err := pkcs12.DecodeChain(data, password); err == nil {
		return append(others, leaf), nil
	}
	return nil, fmt.Errorf("is not usable as a trust store (%w); "+
		"make one with keytool -importcert, or give the CA's PEM file", err)
}

func pkcs12Identity(data []byte, password string) ([]tls.Certificate, error) {
	key, leaf, others, err := pkcs12.DecodeChain(data, password)
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return nil, wrongPassword(storePasswordKey)
	case err != nil:
		return nil, fmt.Errorf("is not usable as a key store (%w); "+
			"it must hold one key, under the store's own password, and that key's certificate", err)
	}
	return identity(key, append([]*x509.Certificate{leaf}, others...))
}
