package clientauth

import (
	"bytes"
	"crypto"
	"crypto/cipher"
	"crypto/des"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"
)

var (
	oidPBES2         = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 5, 13}
	oidSHA1TripleDES = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 1, 3}

	errKeyCipher = errors.New("has a key that is encrypted in a way that ackproof does not support; " +
		"convert it with openssl pkcs8 -topk8")
)

// encryptedKey is PKCS#8's EncryptedPrivateKeyInfo.
type encryptedKey struct {
	Scheme pkix.AlgorithmIdentifier
	Data   []byte
}

func decryptPKCS8(der []byte, password string) (crypto.PrivateKey, error) {
	var encrypted encryptedKey
	if _, err := asn1.Unmarshal(der, &encrypted); err != nil || len(encrypted.Data)%des.BlockSize != 0 {
		return nil, errKeyKind
	}
	scheme := encrypted.Scheme
	switch {
	case password == "":
		return nil, errors.New("has an encrypted key; set " + keyPasswordKey)
	case scheme.Algorithm.Equal(oidSHA1TripleDES):
		return decryptTripleDES(scheme.Parameters.FullBytes, encrypted.Data, password)
	case !scheme.Algorithm.Equal(oidPBES2):
		return nil, errKeyCipher
	}
	key, _, err := pkcs8.ParsePrivateKey(der, []byte(password))
	switch {
	case err == nil:
		return key, nil
	case strings.Contains(err.Error(), "unsupported"): // The library has no error values.
		return nil, errKeyCipher
	default:
		return nil, errKeyPassword
	}
}

// decryptTripleDES handles openssl's PBE-SHA1-3DES, a scheme that Kafka's clients read and the library does not.
func decryptTripleDES(parameters, data []byte, password string) (crypto.PrivateKey, error) {
	var pbe pbeParameters
	if _, err := asn1.Unmarshal(parameters, &pbe); err != nil {
		return nil, errKeyKind
	}
	const forKey, forIV = 1, 2
	block, err := des.NewTripleDESCipher(pbe.derive(password, forKey, 24))
	if err != nil {
		return nil, errKeyKind
	}
	cipher.NewCBCDecrypter(block, pbe.derive(password, forIV, des.BlockSize)).CryptBlocks(data, data)
	key, err := x509.ParsePKCS8PrivateKey(data) // The parser ignores the padding.
	if err != nil {
		return nil, errKeyPassword
	}
	return key, nil
}

type pbeParameters struct {
	Salt       []byte
	Iterations int
}

// derive is the key derivation of RFC 7292, appendix B.2, with SHA-1.
func (p pbeParameters) derive(password string, purpose byte, size int) []byte {
	input := slices.Concat(fillBlocks(p.Salt), fillBlocks(append(utf16Bytes(password), 0, 0)))
	var derived []byte
	for len(derived) < size {
		digest := sha1.Sum(append(bytes.Repeat([]byte{purpose}, sha1.BlockSize), input...))
		for range p.Iterations - 1 {
			digest = sha1.Sum(digest[:])
		}
		derived = append(derived, digest[:]...)
		addend := fillBlocks(digest[:])
		for block := range slices.Chunk(input, sha1.BlockSize) {
			carry := 1
			for i := range slices.Backward(block) {
				carry += int(block[i]) + int(addend[i])
				block[i] = byte(carry)
				carry >>= 8
			}
		}
	}
	return derived[:size]
}

// fillBlocks repeats data up to a whole number of SHA-1 blocks.
func fillBlocks(data []byte) []byte {
	filled := make([]byte, (len(data)+sha1.BlockSize-1)/sha1.BlockSize*sha1.BlockSize)
	for i := range filled {
		filled[i] = data[i%len(data)]
	}
	return filled
}
