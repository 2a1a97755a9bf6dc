package security

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"path"
	"strings"
)

// These are the files that Files returns.
const (
	AuthorityFile   = "ca.pem"
	CertificateFile = "certificate.pem"
	KeyFile         = "key.pem"
	keystoreFile    = "client.p12"
)

// Files returns what a user's client needs for TLS, by file name.
func (c *Credentials) Files(user User) (map[string][]byte, error) {
	key, err := x509.MarshalPKCS8PrivateKey(c.key)
	if err != nil {
		return nil, err
	}
	keystore, err := c.Keystore(c.certificates[user])
	return map[string][]byte{
		AuthorityFile:   certificatePEM(c.authority),
		CertificateFile: certificatePEM(c.certificates[user]),
		KeyFile:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		keystoreFile:    keystore,
	}, err
}

// ClientSettings are those with which a Java client connects to a listener. The user's Files must be in dir.
func (c *Credentials) ClientSettings(l Listener, user User, dir string) map[string]string {
	settings := map[string]string{"security.protocol": l.Protocol()}
	if l.TLS {
		maps.Copy(settings, c.storeSettings(dir, keystoreFile))
	}
	if l.Mechanism != "" {
		settings["sasl.mechanism"] = l.Mechanism
		settings["sasl.jaas.config"] = c.jaas(l.Mechanism, user, nil)
	}
	return settings
}

// ServerSettings configure a node's listener of that name. Its keystore, and the AuthorityFile, must be in dir.
// With alsoPlain, Admin can log in before any SCRAM password has been stored.
func (c *Credentials) ServerSettings(name string, l Listener, dir string, alsoPlain bool) map[string]string {
	own := map[string]string{}
	if l.TLS {
		own = c.storeSettings(dir, KeystoreOf(name))
		own["ssl.client.auth"] = "none"
	}
	if l.ClientCertificate {
		own["ssl.client.auth"] = "required"
	}
	if l.Mechanism != "" {
		own["sasl.enabled.mechanisms"] = l.Mechanism
		own[strings.ToLower(l.Mechanism)+".sasl.jaas.config"] = c.jaas(l.Mechanism, Admin, Users())
	}
	if l.UsesSCRAM() && alsoPlain {
		own["sasl.enabled.mechanisms"] += "," + Plain
		own["plain.sasl.jaas.config"] = c.jaas(Plain, Admin, []User{Admin})
	}
	settings := map[string]string{}
	for key, value := range own {
		settings[SettingOf(name, key)] = value
	}
	return settings
}

// SettingOf is the key under which a setting applies to one listener alone.
func SettingOf(listener, key string) string {
	return "listener.name." + strings.ToLower(listener) + "." + key
}

// KeystoreOf names the file of a listener's keystore. Each has its own, so that a fault can replace one.
func KeystoreOf(listener string) string { return strings.ToLower(listener) + "-listener.p12" }

func (c *Credentials) storeSettings(dir, keystore string) map[string]string {
	return map[string]string{
		"ssl.keystore.type":       "PKCS12",
		"ssl.keystore.location":   path.Join(dir, keystore),
		"ssl.keystore.password":   c.storePassword,
		"ssl.key.password":        c.storePassword,
		"ssl.truststore.type":     "PEM",
		"ssl.truststore.location": path.Join(dir, AuthorityFile),
	}
}

// jaas logs in as a user. With PLAIN, the same line also lists the users whom a server accepts.
func (c *Credentials) jaas(mechanism string, user User, accepted []User) string {
	module := "org.apache.kafka.common.security.scram.ScramLoginModule"
	options := fmt.Sprintf("username=%q password=%q", user, c.Password(user))
	if mechanism == Plain {
		module = "org.apache.kafka.common.security.plain.PlainLoginModule"
		for _, other := range accepted {
			options += fmt.Sprintf(" user_%s=%q", other, c.Password(other))
		}
	}
	return module + " required " + options + ";"
}
