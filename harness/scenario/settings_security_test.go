package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/feature"
)

const securedBroker = `process.roles=broker
listeners=OUT://:1,IN://:2
inter.broker.listener.name=IN
listener.security.protocol.map=OUT:SASL_SSL,IN:SSL
sasl.enabled.mechanisms=SCRAM-SHA-256
ssl.client.auth=required
ssl.keystore.location=/k.p12
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
log.dirs=/a,/b
`

const securedStrimzi = `apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: c}
spec:
  kafka:
    replicas: 3
    listeners:
      - {name: plain, port: 9092, tls: false}
      - {name: tls, port: 9093, tls: true, authentication: {type: scram-sha-512}}
    authorization: {type: simple}
    storage: {type: jbod, volumes: [{id: 0, type: persistent-claim}, {id: 1, type: persistent-claim}]}
`

const securedCompose = `services:
  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_ADVERTISED_LISTENERS: SASL_PLAINTEXT://kafka:9092
      KAFKA_SECURITY_INTER_BROKER_PROTOCOL: SASL_PLAINTEXT
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
`

const killsTheLeader = "version: 1\nsteps: [{fault: kill, target: leader}]\n"

func filesOfTexts(t *testing.T, texts ...string) Files {
	t.Helper()
	var paths []string
	for i, text := range texts {
		name := fmt.Sprintf("%d.properties", i)
		if text == securedStrimzi || text == securedCompose {
			name = "compose.yaml"
		}
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	files, err := ReadFiles(paths)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func parseOneStep(t *testing.T, keys string, overrides Overrides) *Scenario {
	t.Helper()
	s, err := Parse("s.yaml", []byte(killsTheLeader+keys), overrides)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func featuresInBrief(s *Scenario) string {
	security := securityOf(s.Cluster)
	return fmt.Sprintf("%s %s %s acls=%t dirs=%d tiered=%t", security.client.security, security.client.mechanism,
		security.interBroker.security, s.Cluster.ACLs, s.Cluster.LogDirs, s.Cluster.Tiered)
}

func leftOutCodes(s *Scenario) string {
	var settings []history.Setting
	for _, setting := range s.Cases[0].Given {
		settings = append(settings, setting.Given)
	}
	var codes []string
	for _, leftOut := range feature.LeftOutOf(settings) {
		if !slices.Contains([]string{"listeners", "quorum", "overridden"}, leftOut.Feature) {
			codes = append(codes, leftOut.Feature)
		}
	}
	return strings.Join(codes, " ")
}

func TestTheLabTakesSecurityAndStorageFromTheFiles(t *testing.T) {
	const secured = "sasl-ssl scram-sha-256 mtls acls=true dirs=2 tiered=false"
	const tiered = "remote.log.storage.system.enable=true\nremote.log.storage.manager.class.name=com.example.S3\n"
	with := func(lines string) []string { return []string{securedBroker + lines} }
	for _, c := range []struct {
		name, keys    string
		files         []string
		want, leftOut string
	}{
		{"properties", "", with(""), secured, ""},
		{"a fixed shape", "fixed: [cluster]", with(""), secured, ""},
		{"fixed features", "fixed: [cluster.security, cluster.log-dirs]", with(""),
			"none  none acls=false dirs=0 tiered=false", "tls sasl several-log-dirs anonymous-acls"},
		{"the scenario needs more", "cluster: {security: sasl-ssl, acls: true, log-dirs: 3, tiered: true}",
			[]string{"process.roles=broker\nlisteners=PLAINTEXT://:1\n"},
			"sasl-ssl scram-sha-512 sasl-ssl acls=true dirs=3 tiered=true", ""},
		{"Kerberos", "", with("sasl.enabled.mechanisms=GSSAPI\n"),
			"ssl  mtls acls=false dirs=2 tiered=false", "sasl kerberos anonymous-acls"},
		{"the client's listener", "", append(with(""), "bootstrap.servers=a:1\nsecurity.protocol=SSL\n"),
			"mtls  mtls acls=true dirs=2 tiered=false", "sasl other-listeners"},
		{"a client alone", "", []string{"bootstrap.servers=a:1\nsecurity.protocol=sasl_ssl\nsasl.mechanism=PLAIN\n"},
			"sasl-ssl plain sasl-ssl acls=false dirs=0 tiered=false", ""},
		{"beyond a lab", "", with("connections.max.reauth.ms=1000\nmetadata.log.dir=/m\nprincipal.builder.class=a.B\n"),
			secured, "principal-builder re-authentication metadata-log-dir"},
		{"suites for another key", "", with("ssl.cipher.suites=TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384\n"),
			secured, "security-options"},
		{"nine directories", "", with("log.dirs=/1,/2,/3,/4,/5,/6,/7,/8,/9\n"),
			"sasl-ssl scram-sha-256 mtls acls=true dirs=8 tiered=false", "more-log-dirs"},
		{"tiered and compacted", "", with(tiered + "log.cleanup.policy=compact\n"),
			"sasl-ssl scram-sha-256 mtls acls=true dirs=2 tiered=true", "remote-storage-plug-in tiered-compacted"},
		{"Strimzi", "", []string{securedStrimzi},
			"sasl-ssl scram-sha-512 mtls acls=true dirs=2 tiered=false", "other-listeners"},
		{"Compose", "topic: {replication: 1}\nfixed: [cluster]", []string{securedCompose},
			"sasl-plaintext plain sasl-plaintext acls=false dirs=0 tiered=false", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := parseOneStep(t, c.keys, Overrides{Config: filesOfTexts(t, c.files...)})
			if got := featuresInBrief(s); got != c.want {
				t.Errorf("the lab has %q, want %q", got, c.want)
			}
			if got := leftOutCodes(s); got != c.leftOut {
				t.Errorf("left out %q, want %q", got, c.leftOut)
			}
			for key := range s.Cluster.Files.Broker {
				if labSets(s.Cluster, key) || hasPrefix(key, "listener.", "ssl.cipher.") {
					t.Errorf("%s reaches the lab", key)
				}
			}
		})
	}
}

func TestAMechanismThatLocksClientsOutIsNotApplied(t *testing.T) {
	const client = "bootstrap.servers=a:1\nsecurity.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n"
	s := parseOneStep(t, "", Overrides{Config: filesOfTexts(t, securedBroker, client)})
	for _, setting := range s.Cases[0].Given {
		if strings.Contains(setting.Key, "mechanism") && setting.Status == history.Applied {
			t.Errorf("%s is applied, so a comparison would count a change to it as tried", setting.Key)
		}
	}
}

func TestTheProductionExampleLeavesNoFeatureOut(t *testing.T) {
	paths, _ := filepath.Glob("../../examples/production/*") // The pattern is valid.
	files, err := ReadFiles(paths)
	if err != nil {
		t.Fatal(err)
	}
	s := parseOneStep(t, "", Overrides{Config: files})
	const want = "sasl-ssl scram-sha-512 sasl-ssl acls=true dirs=2 tiered=false"
	if got := featuresInBrief(s); got != want || s.Cluster.ControllerSecurity != mutualTLS || leftOutCodes(s) != "" {
		t.Errorf("the lab has %q and leaves out %q", got, leftOutCodes(s))
	}
}

func TestFeatureFlagsWinAndSurviveInAnOutline(t *testing.T) {
	files := filesOfTexts(t, securedBroker)
	flags := Overrides{Config: files, Security: "sasl-plaintext", LogDirs: 1, Tiered: true}
	s := parseOneStep(t, "cluster: {security: ssl}\nfixed: topic.min-isr", flags)
	outline, err := s.Outline()
	if err != nil {
		t.Fatal(err)
	}
	again, err := Parse("s.yaml", outline.Text(), Overrides{Config: files})
	if err != nil {
		t.Fatal(err)
	}
	const want = "sasl-plaintext scram-sha-256 sasl-plaintext acls=true dirs=1 tiered=true"
	if featuresInBrief(s) != want || featuresInBrief(again) != want {
		t.Errorf("got %q, and %q from the outline", featuresInBrief(s), featuresInBrief(again))
	}
	if got := strings.Join(s.Flags(), " "); !strings.HasPrefix(got, "--security sasl-plaintext --log-dirs 1 --tiered") {
		t.Errorf("the flags are %q", got)
	}
	if _, err := Parse("s.yaml", []byte(killsTheLeader), Overrides{Security: "tls"}); err == nil {
		t.Error("an unknown security was accepted")
	}
}

func TestSecurityThatCannotWorkIsRefused(t *testing.T) {
	for cluster, want := range map[string]string{
		"{security: ssl, acls: true}":                                "clients that have names",
		"{security: mtls, sasl-mechanism: plain}":                    "needs SASL",
		"{inter-broker-mechanism: plain}":                            "needs SASL",
		"{security: ssl, config: {ssl.client.auth: required}}":       "the lab sets",
		"{security: mtls, acls: true, config: {super.users: User1}}": "the lab sets",
	} {
		_, err := Parse("s.yaml", []byte(killsTheLeader+"cluster: "+cluster), Overrides{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", cluster, err, want)
		}
	}
}
