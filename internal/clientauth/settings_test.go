package clientauth

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "client.properties")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func mustRead(t *testing.T, content string) Settings {
	t.Helper()
	s, err := Read(write(t, content))
	check(t, err)
	return s
}

func TestProtocols(t *testing.T) {
	if s, err := Read(""); err != nil || s != (Settings{Summary: "PLAINTEXT"}) {
		t.Errorf("with no file, got %#v, %v", s, err)
	}
	const jaas = "sasl.jaas.config = Module required \\\r\n\tusername='drill' password='<secret>';  \r\n"
	for file, want := range map[string]string{
		"# nothing\n":                  "PLAINTEXT",
		"ssl.truststore.location=gone": "PLAINTEXT",
		"security.protocol=Ssl\nsasl.jaas.config=${env:UNUSED}":           "SSL",
		"security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n" + jaas: "SASL_PLAINTEXT, PLAIN as drill",
		"\ufeffsecurity.protocol : sasl_ssl \r\n" +
			" sasl.mechanism scram-sha-512\r\n" + jaas: "SASL_SSL, SCRAM-SHA-512 as drill",
	} {
		s := mustRead(t, file)
		wantTLS, wantSASL := strings.Contains(want, "SSL"), strings.Contains(want, "SASL")
		if s.Summary != want || (s.TLS != nil) != wantTLS || (s.SASL != nil) != wantSASL {
			t.Errorf("got %#v, want %s", s, want)
		}
	}
}

func TestMistakesNameTheLineAndNoSecret(t *testing.T) {
	const (
		ssl   = "security.protocol=SSL\n"
		sasl  = "security.protocol=SASL_SSL\n"
		plain = sasl + "sasl.mechanism=PLAIN\n"
		jaas  = plain + "sasl.jaas.config=Module required "
	)
	huge := write(t, strings.Repeat("#", maxStoreSize+1))
	caAsChain := chainInlineKey + "=" + continued(fixture(t, "ca.pem"))
	for _, c := range []struct {
		file string
		line int
		want string
	}{
		{"security.protocol=TLS", 1, "is TLS; ackproof supports only PLAINTEXT, SSL"},
		{"security.protocol=SSL\\\nssl.key.password=secret", 1, "takes one word"},
		{fixture(t, "key-aes.pem"), 0, "has no Kafka setting"},
		{strings.Repeat("#", 1<<20+1), 0, "larger than 1 MiB"},
		{sasl, 1, "GSSAPI; ackproof supports only PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512"},
		{sasl + "sasl.mechanism=AWS_MSK_IAM\n" + trustStore("gone", ""), 2, "is AWS_MSK_IAM"},
		{plain, 0, "sasl.jaas.config is not set"},
		{plain + "sasl.jaas.config=secret", 3, "login module"},
		{jaas + "\nusername=u password=secret;", 3, "has no username"},
		{jaas + "username=u;", 3, "has no password"},
		{jaas + `username=u password="secret;`, 3, "straight quotes"},
		{jaas + `username=u password=“secret”;`, 3, "straight quotes"},
		{jaas + `username=u password=secret; Second required;`, 3, "after its semicolon"},
		{jaas + `username=u password="${file:/secret:key}";`, 3, "no config providers"},
		{ssl + trustStore("trust.jks", "${env:secret}"), 3, "no config providers"},
		{ssl + hostCheckKey + `=""`, 2, "takes https"},
		{ssl + "ssl.keystore.type=JCEKS", 2, "is JCEKS"},
		{ssl + trustStore("gone", ""), 2, "testdata/gone cannot be read: no such file"},
		{ssl + trustStore("gone\\", "secret"), 2, "cannot be read"},
		{ssl + trustLocationKey + "=" + huge, 2, "larger than 4 MiB"},
		{ssl + trustStore("make.sh", ""), 2, "not a JKS, PKCS12 or PEM file"},
		{ssl + trustStore("trust.jks", "wrong-secret"), 2, "check ssl.truststore.password"},
		{ssl + trustStore("trust.p12", ""), 2, "check ssl.truststore.password"},
		{ssl + trustStore("openssl-trust.p12", "store-secret"), 2, "keytool -importcert"},
		{ssl + trustInlineKey + "=" + fixture(t, "ca.pem"), 2, "with a backslash"},
		{ssl + trustStore("ca.pem", "") + trustInlineKey + "=x", 4, "delete one"},
		{ssl + keyStore("client.p12", "wrong-secret"), 2, "check ssl.keystore.password"},
		{ssl + keyStore("client.jks", "store-secret"), 2, "check ssl.key.password"},
		{ssl + keyStore("trust.jks", "store-secret"), 2, "no private key"},
		{ssl + keyStore("trust.p12", "store-secret"), 2, "must hold one key"},
		{ssl + keyInlineKey + "=secret", 2, "needs ssl.keystore.certificate.chain"},
		{ssl + inlineKey(t, "key-aes.pem"), 2, "set ssl.key.password"},
		{ssl + inlineKey(t, "key-aes.pem") + "ssl.key.password=wrong-secret", 2, "check ssl.key.password"},
		{ssl + inlineKey(t, "key-3des.pem") + "ssl.key.password=wrong-secret", 2, "check ssl.key.password"},
		{ssl + inlineKey(t, "client.pem") + caAsChain, 2, "none of the certificates"},
	} {
		_, err := Read(write(t, c.file))
		got, ok := errors.AsType[*kafkaconf.Error](err)
		if !ok || got.Line != c.line || !strings.Contains(got.Problem, c.want) {
			t.Errorf("got %v, want line %d: %s", err, c.line, c.want)
		} else if strings.Contains(got.Problem, "secret") || strings.Contains(got.Problem, "-----") {
			t.Errorf("the error shows a secret: %v", err)
		}
	}
}
