package reports_test

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

func TestEveryReportSaysWhichFeaturesWereLeftOut(t *testing.T) {
	result := merged(t, named("a").with(func(s *script) {
		s.Given = []history.Setting{
			{Key: "num.io.threads", Value: "4", Status: history.Applied},
			{Key: "num.io.threads", Value: "4", Status: history.Overridden},
			{Key: "listener.security.protocol.map", Value: "EDGE:sasl_ssl", Status: history.Replaced},
			{Key: "super.users", Value: "User:ops", Status: history.Replaced},
			{Key: "log.dirs", Value: "/a,/b", Status: history.Replaced},
			{Key: "metric.reporters", Value: "com.example.Reporter", Status: history.Replaced},
			{Key: "max.block.ms", Value: "1", Status: history.Unsupported},
			{File: "stack.yaml", Line: 7, Status: history.Unread},
		}
	}))
	var codes []string
	for _, l := range result.LeftOut {
		codes = append(codes, l.Feature)
	}
	want := []string{"tls", "sasl", "acls", "several-log-dirs", "listeners", "plug-ins", "client-settings", "unread"}
	if !slices.Equal(codes, want) {
		t.Fatalf("got %v, want %v", codes, want)
	}
	shown := []string{printed(result)}
	for _, file := range []string{"summary.md", "report.html", "result.json"} {
		shown = append(shown, html.UnescapeString(read(t, saved(t, result, file))))
	}
	for _, report := range shown {
		for _, l := range result.LeftOut {
			wantText(t, report, l.Name, l.Instead, l.Keys[0][:5])
		}
	}
	wantText(t, printed(merged(t, named("b"))), "not: Left out of")
}

var unusualSecrets = strings.Fields(`ssl.keypass ssl.storepass ssl.keystore.pw ssl.truststore.pin metrics.basic.auth
	metrics.headers metrics.url admin.pass client.passwords storage.azure.sas storage.s3.sk storage.gcs.json ldap.bind
	ldap.java.naming.security.credentials vault.role vault.unseal hmac.salt signing.seed webhook.endpoint slack.hook
	datadog.dd newrelic.insert honeycomb.team sentry.dsn db.conn jmx.login kms.material totp smtp.auth oauth.assertion
	session.cookie sasl.oauthbearer.token.endpoint.url sasl.kerberos.kinit.cmd listener.name.edge.pin producer.pin
	kennwort`)

// The run is saved with its secrets in the clear, as an earlier release saved those under such keys.
func TestSecretsUnderUnusualKeysReachNoReport(t *testing.T) {
	secrets := map[string]string{}
	for i, key := range unusualSecrets {
		secrets[key] = fmt.Sprint("xyzzy", i)
	}
	result := merged(t, named("a").with(func(s *script) {
		s.Nodes[0].Config, s.Topics[0].Config, s.Workload.Settings = secrets, secrets, secrets
		s.Given = []history.Setting{{Key: "request.required.acks", Value: "1", Status: history.Applied}}
		for key, value := range secrets {
			s.Given = append(s.Given, history.Setting{
				Key: key, Value: value, AtStart: value, AtEnd: value, Status: history.Applied,
			})
			s.Changed = append(s.Changed, history.Change{Key: key, Before: value, After: value + "b"})
			s.LabSettings = append(s.LabSettings, key+"="+value)
		}
	}))
	wantText(t, printed(result), "not: xyzzy", "request.required.acks=1")
	for _, file := range []string{"report.html", "result.json", "summary.md", "junit.xml"} {
		wantText(t, read(t, saved(t, result, file)), "not: xyzzy")
	}

	dir := t.TempDir()
	old := strings.ReplaceAll(read(t, saved(t, result, "result.json")), "[masked]", "xyzzy")
	must(t, os.WriteFile(filepath.Join(dir, "old.json"), []byte(old), 0o600))
	trend, err := reports.ReadTrend(dir)
	must(t, err)
	var document strings.Builder
	must(t, trend.WriteJSON(&document))
	wantText(t, document.String(), "not: xyzzy", "kennwort")
}
