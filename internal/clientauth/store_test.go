package clientauth

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	return string(data)
}

// continued writes lines as one value of a properties file.
func continued(lines string) string {
	return strings.NewReplacer("\r\n", "\\\r\n  ", "\n", "\\\n  ").Replace(strings.TrimSpace(lines)) + "\n"
}

func trustStore(name, password string) string {
	return trustLocationKey + "=testdata/" + name + "\n" + trustPasswordKey + "=" + password + "\n"
}

func keyStore(name, password string) string {
	return storeLocationKey + "=testdata/" + name + "\n" + storePasswordKey + "=" + password + "\n"
}

func inlineKey(t *testing.T, name string) string {
	return keyInlineKey + "=" + continued(fixture(t, name)) + chainInlineKey + "=" + continued(fixture(t, "client.pem"))
}

// mutualTLS is a broker's side, which demands a certificate from the fixtures' CA.
func mutualTLS(t *testing.T) *tls.Config {
	broker := mustRead(t, "security.protocol=SSL\n"+trustStore("ca.pem", "")+keyStore("broker.p12", "store-secret")).TLS
	return &tls.Config{
		Certificates: broker.Certificates, ClientCAs: broker.RootCAs, ClientAuth: tls.RequireAndVerifyClientCert,
	}
}

func TestStoresCompleteMutualTLS(t *testing.T) {
	address := "127.0.0.1:" + serve(t, mutualTLS(t))
	const keyPassword = keyPasswordKey + "=key-secret\n"
	ca, client := trustStore("ca.pem", ""), keyStore("client.pem", "")
	pkcs12Stores := trustStore("trust.p12", "store-secret") + keyStore("client.p12", "store-secret")
	caOnOneLine := strings.NewReplacer("\r", "", "\n", `\n`).Replace(fixture(t, "ca.pem"))
	for name, file := range map[string]string{
		"PEM files": ca + client + "ssl.truststore.type=pem\nssl.keystore.type=PEM",
		"JKS": trustStore("trust.jks", "store-secret") +
			keyStore("client.jks", "store-secret") + keyPassword,
		"JKS, no password":    trustStore("trust.jks", "") + client,
		"PKCS12 named JKS":    pkcs12Stores + "ssl.keystore.type=JKS",
		"one PKCS12 for both": trustStore("both.p12", "store-secret") + keyStore("both.p12", "store-secret"),
		"openssl":             ca + keyStore("openssl.p12", "store-secret"),
		"old openssl":         ca + keyStore("openssl-legacy.p12", "store-secret"),
		"inline":              trustInlineKey + "=" + continued(fixture(t, "ca.pem")) + inlineKey(t, "client.pem"),
		"inline, AES":         ca + inlineKey(t, "key-aes.pem") + keyPassword,
		"inline, 3DES":        ca + inlineKey(t, "key-3des.pem") + keyPassword,
		`inline with \n`:      trustInlineKey + "=" + caOnOneLine + "\n" + client,
	} {
		t.Run(name, func(t *testing.T) {
			if got := greeting(t, mustRead(t, "security.protocol=SSL\n"+file), address); got != "client" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestRelativePathFallsBackToTheFilesFolder(t *testing.T) {
	path := write(t, "security.protocol=SSL\nssl.truststore.location=ca.pem")
	check(t, os.WriteFile(filepath.Join(filepath.Dir(path), "ca.pem"), []byte(fixture(t, "ca.pem")), 0o600))
	_, err := Read(path)
	check(t, err)
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("ca.pem", nil, 0o600))
	if _, err := Read(path); err == nil {
		t.Error("the empty file in the current folder did not come first")
	}
}

func TestTruncatedStoresAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store")
	for _, name := range []string{"trust.jks", "client.jks", "trust.p12"} {
		whole := fixture(t, name)
		for size := 0; size < len(whole); size += 7 {
			check(t, os.WriteFile(path, []byte(whole[:size]), 0o600))
			if _, err := trustedInStore(path, ""); err == nil {
				t.Errorf("read %d bytes of %s", size, name)
			}
		}
	}
}
