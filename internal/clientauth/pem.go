package clientauth

import (
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"
)

// pemBlock needs no line breaks, unlike encoding/pem: a value that is continued with backslashes has none.
var pemBlock = regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END `)

var errBrokenPEM = errors.New("has a PEM block that is not Base64; copy it again")

func decodePEM(body string) ([]byte, error) {
	der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(body), ""))
	if err != nil {
		return nil, errBrokenPEM
	}
	return der, nil
}

func pemCertificates(text string) ([]*x509.Certificate, error) {
	var encoded [][]byte
	for _, block := range pemBlock.FindAllStringSubmatch(text, -1) {
		if block[1] != "CERTIFICATE" {
			continue
		}
		der, err := decodePEM(block[2])
		if err != nil {
			return nil, err
		}
		encoded = append(encoded, der)
	}
	if len(encoded) == 0 {
		return nil, missingBlock("CERTIFICATE")
	}
	return parseCertificates(encoded)
}

func missingBlock(kind string) error {
	return errors.New("has no " + kind + " block from BEGIN to END; " +
		"in a properties file, end each of its lines but the last with a backslash")
}

func pemIdentity(text, password string, certificates []*x509.Certificate) ([]tls.Certificate, error) {
	for _, block := range pemBlock.FindAllStringSubmatch(text, -1) {
		if strings.HasSuffix(block[1], "PRIVATE KEY") {
			key, err := pemKey(block[1], block[2], password)
			if err != nil {
				return nil, err
			}
			return identity(key, certificates)
		}
	}
	return nil, missingBlock("PRIVATE KEY")
}

func pemKey(kind, body, password string) (key crypto.PrivateKey, err error) {
	if strings.Contains(body, "Proc-Type:") {
		return nil, errKeyCipher
	}
	der, err := decodePEM(body)
	if err != nil {
		return nil, err
	}
	switch kind {
	case "ENCRYPTED PRIVATE KEY":
		return decryptPKCS8(der, password)
	case "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(der)
	case "EC PRIVATE KEY":
		key, err = x509.ParseECPrivateKey(der)
	default:
		key, err = x509.ParsePKCS8PrivateKey(der)
	}
	if err != nil {
		return nil, errKeyKind // The parser's own error may quote bytes of the key.
	}
	return key, nil
}
