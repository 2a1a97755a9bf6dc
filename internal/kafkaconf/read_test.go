package kafkaconf

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// read takes names and texts in turn. A name that starts with + is written, but not given to Read.
func read(t *testing.T, files ...string) (*Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	var paths []string
	for i := 0; i < len(files); i += 2 {
		name, aside := strings.CutPrefix(files[i], "+")
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
		if !aside {
			paths = append(paths, name)
		}
	}
	return Read(paths...)
}

func mustRead(t *testing.T, files ...string) *Config {
	t.Helper()
	config, err := read(t, files...)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func pairs(settings []Setting) string {
	var all []string
	for _, s := range settings {
		all = append(all, s.Key+"="+s.Value)
	}
	return strings.Join(all, "|")
}

func shape(c *Config) string {
	const format = "%d+%d combined=%t zk=%t racks=%v %s"
	return fmt.Sprintf(format, c.Brokers, c.Controllers, c.Combined, c.ZooKeeper, c.Racks, c.Version)
}

// isBadInput reports whether err is an *Error that has the text, and not the password that the tests use.
func isBadInput(err error, text string) bool {
	bad, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(bad.Error(), text) && !strings.Contains(bad.Error(), "hunter2")
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func TestServerFilesGoToTheirRoles(t *testing.T) {
	config := mustRead(t,
		"b", "process.roles=broker\nnode.id=1",
		"c", "process.roles=controller\ncontroller.quorum.voters=7@a:1, 8@b:1,9@c:1",
		"all", "min.insync.replicas=2")
	expect(t, pairs(config.Broker), "process.roles=broker|node.id=1|min.insync.replicas=2")
	expect(t, pairs(config.Controller),
		"process.roles=controller|controller.quorum.voters=7@a:1, 8@b:1,9@c:1|min.insync.replicas=2")
	expect(t, shape(config), "0+3 combined=false zk=false racks=[] ")
	expect(t, len(config.Nodes), 2)
	expect(t, pairs(config.Nodes[1].Settings), pairs(config.Controller))
}

func TestThreeBrokerFilesAreACluster(t *testing.T) {
	file := func(id int) string {
		return fmt.Sprintf("broker.id=%d\nbroker.rack=r%d\nzookeeper.connect=a:1,b:1,c:1/kafka", id, id)
	}
	expect(t, shape(mustRead(t, "1", file(1), "2", file(2), "3", file(3))),
		"3+3 combined=false zk=true racks=[r1 r2 r3] ")
	expect(t, shape(mustRead(t, "1", file(1), "2", file(2))), "0+3 combined=false zk=true racks=[] ")
}

func TestClientFilesAreKnownByTheirKeys(t *testing.T) {
	for _, c := range []struct{ name, text, producer, consumer string }{
		{"a", "acks=1\nclient.id=x", "acks=1|client.id=x", ""},
		{"a", "group.id=g\nclient.id=x", "", "group.id=g|client.id=x"},
		{"a", "acks=1\ngroup.id=g\nclient.id=x", "acks=1|client.id=x", "group.id=g|client.id=x"},
		{"a", "ssl.client.auth=required", "ssl.client.auth=required", "ssl.client.auth=required"},
		{"producer.properties", "acks=1\ngroup.id=g", "acks=1|group.id=g", ""},
		{
			"a", "bootstrap.servers=a:1\nmin.insync.replicas=2\nacks=1",
			"bootstrap.servers=a:1|min.insync.replicas=2|acks=1", "",
		},
		{"a", "node.id=1\nacks=1\nlinger.ms=5", "", ""},
	} {
		config := mustRead(t, c.name, c.text)
		expect(t, pairs(config.Producer), c.producer)
		expect(t, pairs(config.Consumer), c.consumer)
	}
}

func aliasBomb() string {
	text := "a0: &a0 {k: v}\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("a%d: &a%d {<<: [*a%d, *a%d]}\n", i, i, i-1, i-1)
	}
	return text + "services: *a59\n"
}

func TestBadInputNamesTheLineAndTheCause(t *testing.T) {
	const service = "services:\n  k:\n    image: apache/kafka\n"
	const resource = "apiVersion: kafka.strimzi.io/v1\n"
	for _, c := range []struct{ name, text, want string }{
		{"a", "node.id=1\nmin.insync.replicas=2 # password=hunter2", "a:2: the # comment after min.insync.replicas"},
		{"a", "min.insync.replicas=2#two", "a:1: the # comment"},
		{"a", "log.dirs=/data # fast", "a:1: the # comment"},
		{"a", `min.insync.replicas="2"`, "a whole number"},
		{"a", "min.insync.replicas=0", "1 or more"},
		{"a", "\ufeffmin.insync.replicas=2", "byte order mark"},
		{"a", "acks=ALL", "lower case"},
		{"a", "acks=all password=hunter2", "[masked]"},
		{"a", "process.roles=Broker", "lower case"},
		{"a", "unclean.leader.election.enable=yes", "true or false"},
		{"a", "min.insync.replicas\u00a0=2", "invisible"},
		{"a", "acks=1\nssl.key.password=\\uhunter2", `a:2: \u must`},
		{"a", "", "has no Kafka setting"},
		{"a", "log4j.rootLogger=INFO", "has no Kafka setting"},
		{"a", "\xff\xfea\x00", "as UTF-8 text"},
		{"a", strings.Repeat("#", maxFileSize+1), "1 MiB"},
		{
			"values.yaml", "brokers: 3\nconfigurationOverrides: {}",
			"Helm values are not supported; ackproof reads server.properties",
		},
		{"a.yml", aliasBomb(), "too large"},
		{"a.yml", "services: &a {k: *a}", "contains itself"},
		{"a.yml", "services:\n\tk: 1", "a.yml:2: is not valid YAML"},
		{"a.yml", service + "    environment:\n      A: *hunter2", "names no anchor"},
		{"a.yml", service + "    environment:\n      A: 1\n      A: 2", "a.yml:6: the key on this line"},
		{"a.yml", service + "    environment:\n      A: ${hunter2", "a.yml:5: a ${...}"},
		{"a.yml", service + "    environment:\n      - A: hunter2", "a.yml:5: an environment is"},
		{"a.yml", "services:\n  k:\n    image:\u00a0kafka", "a.yml:3: a no-break"},
		{"a.yml", service + "    scale:\u00a03\n    init: true", "a.yml:4: is not valid YAML: a no-break"},
		{"a.yml", resource + "kind: KAFKA", `a.yml:2: "KAFKA" of`},
		{"a.yml", service + "    extends: k", "circle"},
		{"a.yml", "services:\n  db: {image: postgres}", "no service that runs Kafka"},
		{
			"a.yml", resource + "kind: KafkaNodePool\nspec: {roles: [Broker], replicas: 1}",
			"a.yml:3: a pool's spec.roles",
		},
		{
			"a.yml", resource + "kind: KafkaTopic\nmetadata: {name: t}\nspec: {replicas: three}",
			"a.yml:4: replicas must be",
		},
		{
			"a.yml",
			resource + "kind: Kafka\nmetadata: {name: a}\nspec: {kafka: {}}\n---\n" +
				resource + "kind: Kafka\nmetadata: {name: b}",
			"one cluster at a time",
		},
	} {
		_, err := read(t, c.name, c.text)
		if !isBadInput(err, c.want) {
			t.Errorf("%.80q: got %v, want %q", c.text, err, c.want)
		}
	}
	for _, path := range []string{"absent", "."} {
		if _, err := Read(path); err == nil || !strings.HasPrefix(err.Error(), path+": cannot be read") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestAnUnreadableProfileIsNotSkipped(t *testing.T) {
	_, err := read(t,
		"application.properties", "spring.kafka.producer.acks=all",
		"+application-prod.properties", "\xff\xfes\x00p\x00")
	if !isBadInput(err, "application-prod.properties:1: this key has a NUL byte") {
		t.Errorf("got %v", err)
	}
}

func TestPiecesOfABrokenSecretAreNotSettings(t *testing.T) {
	config := mustRead(t, "a", "ssl.keystore.key=-----BEGIN\nMIIEvQ+hunter2==\nhunter2\nacks=all")
	expect(t, pairs(config.Producer), "ssl.keystore.key=-----BEGIN|acks=all")
	expect(t, len(config.Notices), 2)
	expect(t, strings.Contains(fmt.Sprint(config), "hunter2"), false)
}

func TestWhatALabMustNotApply(t *testing.T) {
	const ownClass = "org.apache.kafka.common.metrics.JmxReporter"
	for entry, want := range map[string]bool{
		"listener.name.x.plain.sasl.jaas.config=a": true,
		"log.dirs=/a":                   true,
		"broker.rack=a":                 true,
		"super.users=User:a":            true,
		"config.providers.file.class=a": true,
		"transactional.id=a":            true,
		"vendor.url=https://a:b@c":      true,
		"metric.reporters=" + ownClass + ", com.example.R":                                true,
		"replica.selector.class=org.apache.kafka.common.replica.RackAwareReplicaSelector": false,
		"group.consumer.assignors=uniform,range":                                          false,
		"min.insync.replicas=2":                                                           false,
		"zookeeper.session.timeout.ms=1":                                                  false,
		"controller.quorum.fetch.timeout.ms=1":                                            false,
	} {
		key, value, _ := strings.Cut(entry, "=")
		if why, got := (Setting{Key: key, Value: value}).Replaced(); got != want || got == (why == "") {
			t.Errorf("%s: got %t, %q", entry, got, why)
		}
	}
}

func TestEveryPasswordOfKafkasIsSecret(t *testing.T) {
	for place, keys := range definitions() {
		for key, definition := range keys {
			s := Setting{Key: key, Value: "x"}
			if definition.Type == "password" && s.Shown() == "x" {
				t.Errorf("%s %s is shown", place, key)
			}
			if why, _ := s.Replaced(); why == "a secret" && !strings.HasPrefix(key, "password.") {
				t.Errorf("%s %s is kept from the lab as a secret", place, key)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"compose.yaml", "strimzi.yaml"} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data, []byte("export A=\"b\\n\" # c\nTEST_MIN_ISR=${A:+3}\n"))
	}
	f.Add([]byte("process.roles=broker\nmin.insync.\\\n replicas : \\u0032\r\n"), []byte{})
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data, env []byte) {
		if strings.Contains(string(data), "file") {
			t.Skip("env_file and extends could name any path on this machine")
		}
		path := filepath.Join(dir, "input")
		envFile := filepath.Join(dir, ".env")
		if err := errors.Join(os.WriteFile(path, data, 0o600), os.WriteFile(envFile, env, 0o600)); err != nil {
			t.Fatal(err)
		}
		config, err := Read(path)
		if _, ok := errors.AsType[*Error](err); ok == (config != nil) {
			t.Fatalf("got %v and %v", config, err)
		}
		if err == nil && config.Racks != nil && len(config.Racks) != config.Brokers {
			t.Fatalf("%d racks for %d brokers", len(config.Racks), config.Brokers)
		}
	})
}
