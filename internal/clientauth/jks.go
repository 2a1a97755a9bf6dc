package clientauth

import (
	"bytes"
	"crypto/sha1"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf16"
)

// jksEntry is a trusted certificate, or a key with its chain. JKS is read here because keystore-go allocates whatever
// lengths a damaged file names, and cannot open a store without its password.
type jksEntry struct {
	// encryptedKey is nil for a trusted certificate.
	encryptedKey []byte
	chain        [][]byte
}

// jksReader takes big-endian fields off a store. Past the end it returns nothing, and remembers that.
type jksReader struct {
	rest    []byte
	damaged bool
}

func (r *jksReader) take(size uint64) []byte {
	if r.damaged || size > uint64(len(r.rest)) {
		r.damaged = true
		return nil
	}
	field := r.rest[:size]
	r.rest = r.rest[size:]
	return field
}

func (r *jksReader) number(size uint64) (n uint64) {
	for _, b := range r.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (r *jksReader) entry() (entry jksEntry) {
	const keyTag, certificateTag = 1, 2
	tag := r.number(4)
	r.take(r.number(2)) // Skip the alias.
	r.take(8)           // Skip the date.
	certificates := uint64(1)
	if tag == keyTag {
		entry.encryptedKey = r.take(r.number(4))
		certificates = r.number(4)
	} else if tag != certificateTag {
		r.damaged = true
	}
	for ; certificates > 0 && !r.damaged; certificates-- {
		r.take(r.number(2)) // Skip the certificate's type, which is always X.509.
		entry.chain = append(entry.chain, r.take(r.number(4)))
	}
	return entry
}

// readJKS checks the store's digest only if there is a password, as Java does.
func readJKS(data []byte, password, passwordKey string) ([]jksEntry, error) {
	r := jksReader{rest: data}
	r.take(8) // Skip the magic number and the version.
	var entries []jksEntry
	for count := r.number(4); count > 0 && !r.damaged; count-- {
		entries = append(entries, r.entry())
	}
	body := data[:len(data)-len(r.rest)]
	digest := r.take(sha1.Size)
	if r.damaged {
		return nil, errors.New("is a damaged JKS file; copy it again")
	}
	const salt = "Mighty Aphrodite" // The format fixes this text.
	if password != "" && !bytes.Equal(digest, jksDigest(password, []byte(salt), body)) {
		return nil, wrongPassword(passwordKey)
	}
	return entries, nil
}

func jksDigest(password string, parts ...[]byte) []byte {
	digest := sha1.Sum(append(utf16Bytes(password), slices.Concat(parts...)...))
	return digest[:]
}

func utf16Bytes(s string) (encoded []byte) {
	for _, unit := range utf16.Encode([]rune(s)) {
		encoded = binary.BigEndian.AppendUint16(encoded, unit)
	}
	return encoded
}

// jksTrusted also trusts the certificate of each key, as Java does.
func jksTrusted(data []byte, password string) ([]*x509.Certificate, error) {
	entries, err := readJKS(data, password, trustPasswordKey)
	if err != nil {
		return nil, err
	}
	var encoded [][]byte
	for _, entry := range entries {
		if len(entry.chain) > 0 {
			encoded = append(encoded, entry.chain[0])
		}
	}
	return parseCertificates(encoded)
}

func jksIdentities(data []byte, storePassword, keyPassword string) ([]tls.Certificate, error) {
	entries, err := readJKS(data, storePassword, storePasswordKey)
	if err != nil {
		return nil, err
	}
	var identities []tls.Certificate
	for _, entry := range entries {
		if entry.encryptedKey == nil {
			continue
		}
		pair, err := entry.identity(keyPassword)
		if err != nil {
			return nil, err
		}
		identities = append(identities, pair...)
	}
	if len(identities) == 0 {
		return nil, errNoKey
	}
	return identities, nil
}

func (e jksEntry) identity(password string) ([]tls.Certificate, error) {
	der, err := decryptJKSKey(e.encryptedKey, password)
	if err != nil {
		return nil, err
	}
	key, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		return nil, errKeyKind
	}
	certificates, err := parseCertificates(e.chain)
	if err != nil {
		return nil, err
	}
	return identity(key, certificates)
}

// decryptJKSKey reads data that has three parts: a salt, the key XORed with a chain of digests that starts from the
// salt, and the key's digest.
func decryptJKSKey(der []byte, password string) ([]byte, error) {
	var encrypted encryptedKey
	if _, err := asn1.Unmarshal(der, &encrypted); err != nil || len(encrypted.Data) < 2*sha1.Size {
		return nil, errKeyKind
	}
	end := len(encrypted.Data) - sha1.Size
	pad := encrypted.Data[:sha1.Size]
	key := slices.Clone(encrypted.Data[sha1.Size:end])
	digest := encrypted.Data[end:]
	for part := range slices.Chunk(key, sha1.Size) {
		pad = jksDigest(password, pad)
		subtle.XORBytes(part, part, pad)
	}
	if !bytes.Equal(digest, jksDigest(password, key)) {
		return nil, errKeyPassword
	}
	return key, nil
}
