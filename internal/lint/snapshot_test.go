package lint

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const (
	describedTopic = "Topic: pay\tTopicId: AAAAAAAAAAAAAAAAAAAAAQ\tPartitionCount: 1\tReplicationFactor: 3\tConfigs: "
	oldTopic       = "Topic:pay\tPartitionCount:1\tReplicationFactor:3\tConfigs:"
	itsPartition   = "\n\tTopic: pay\tPartition: 0\tLeader: 1\tReplicas: 1,2,3\tIsr: 1,2,3\tElr: \tLastKnownElr: \n"
)

func entry(source, setting string) string {
	return "  " + setting + " sensitive=false synonyms={" + source + "_CONFIG:" + setting + "}\n"
}

func TestTheOutputOfKafkasTools(t *testing.T) {
	clean := entry("DEFAULT", uncleanKey+"=false")
	safeBroker := "All configs for broker 1 are:\n" + entry("STATIC_BROKER", minISRKey+"=2") + clean +
		entry("STATIC_BROKER", "broker.rack=a") + "  ssl.key.password=null sensitive=true synonyms={}\n"
	safeTopic := describedTopic + "cleanup.policy=compact,delete,min.insync.replicas=2" + itsPartition
	pasted := "\ufeff$ kafka-topics --describe\r\n" +
		strings.NewReplacer("\t", " \u00a0", "\n", "\r\n").Replace(safeTopic)
	for name, c := range map[string]struct {
		texts []string
		want  string
	}{
		"a safe topic":       {files(safeTopic), "pass"},
		"from a terminal":    {files(pasted), "pass"},
		"min ISR not listed": {files(describedTopic + itsPartition), "fail; loss min-isr a:1: topic pay"},
		"the old form":       {files(oldTopic + itsPartition), "inconclusive; note reading a:1: topic pay"},
		"with its brokers":   {files(oldTopic+itsPartition, safeBroker), "pass"},
		"a shrunken ISR": {
			files(strings.Replace(safeTopic, "Isr: 1,2,3", "Isr: 1", 1)),
			"pass; availability unavailable a:1: topic pay",
		},
		"only partitions":     {files(itsPartition, safeBroker), "inconclusive; note reading a:2: topic pay"},
		"a safe broker":       {files(safeBroker), "pass"},
		"only dynamic values": {files("Dynamic configs for broker 1 are:\n"), "inconclusive; note reading broker 1"},
		"nothing to judge":    {files("Default configs for brokers in the cluster are:\n"), "inconclusive"},
		"a topic's overrides": {
			files("Dynamic configs for topic pay are:\n" + entry("DYNAMIC_TOPIC", minISRKey+"=2")),
			"inconclusive; note reading a:1: topic pay",
		},
		"no replica count": {
			files("All configs for topic pay are:\n" + entry("STATIC_BROKER", minISRKey+"=2") + clean),
			"inconclusive; note reading a:1: topic pay",
		},
		"from ZooKeeper": {
			files("Configs for topic 'pay' are retention.ms=5,unclean.leader.election.enable=true\n",
				oldTopic+itsPartition, safeBroker),
			"fail; loss unclean-election a:1: topic pay",
		},
		"a dynamic default": {
			files(safeBroker,
				"Default configs for brokers in the cluster are:\n"+entry("DYNAMIC_DEFAULT_BROKER", minISRKey+"=1")),
			"fail; loss min-isr b:2: broker 1",
		},
		"beside a client": {files(safeTopic, "acks=0"), "fail; loss acks b:1; note idempotence b"},
	} {
		t.Run(name, func(t *testing.T) {
			expectSummary(t, lintTexts(t, "", c.texts...), summary, c.want)
		})
	}
}

func TestDamagedOutputIsRefused(t *testing.T) {
	for text, line := range map[string]int{
		describedTopic + "\nAll configs for topic a b are:": 2,
		describedTopic + "\nmin.insync.replicas=2":          2,
		describedTopic + "\nT\x00o\x00p\x00i\x00c\x00":      2,
		describedTopic + "cleanup.policy=delete,...":        1,
		describedTopic + "min.insync.replicas=two":          1,
		"Topic: pay\tPartitionCount: 1\tReplicationFac":     1,
		"\n" + entry("DYNAMIC_TOPIC", minISRKey+"=1"):       2,
		"All configs for broker 1 are:\n  log.dirs=/a sen":  2,
	} {
		path := filepath.Join(t.TempDir(), "described.txt")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Files(Version{}, path)
		if bad, ok := errors.AsType[*kafkaconf.Error](err); !ok || bad.Line != line {
			t.Errorf("%q: got %v, want an error at line %d", text, err, line)
		}
	}
}

const sampleImport = "../kafkaconf/testdata/import"

// editedImport copies the sample, with one replacement in one file.
func editedImport(t *testing.T, file, old, replacement string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(sampleImport)); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, file)
	content, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(content), old) {
		t.Fatalf("%s lacks %q: %v", file, old, err)
	}
	if err := os.WriteFile(path, []byte(strings.Replace(string(content), old, replacement, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAnImportIsJudged(t *testing.T) {
	for _, c := range []struct{ file, old, replacement, want string }{
		{"cluster.yaml", "\n", "\r\n", "pass"},
		{"cluster.yaml", "combined:", "unread: [the features]\ncombined:", "inconclusive; note reading"},
		{"brokers.yaml", "  static:", "  dynamic: {min.insync.replicas: 1}\n  static:", "fail; loss min-isr"},
		{"topics.yaml", `min.insync.replicas: "2"`, `min.insync.replicas: "1"`, "fail; loss min-isr"},
	} {
		result, err := Files(Version{}, editedImport(t, c.file, c.old, c.replacement))
		if err != nil || rulesOf(result) != c.want || !strings.Contains(result.Judged, "3 brokers and 2 topics") {
			t.Errorf("%+v: got %v, %v", c, result, err)
		}
	}
}

func TestABrokenImportIsRefused(t *testing.T) {
	for _, c := range []struct{ file, old, replacement, want string }{
		{"cluster.yaml", "ackproof-import: 1", "ackproof-import: 2\nnew: x", "use a newer ackproof"},
		{"cluster.yaml", "ackproof-import: 1", "format: 1", "is a folder"},
		{"brokers.yaml", "  static:", "  statik:", "is not as import writes it"},
		{"topics.yaml", `min.insync.replicas: "2"`, "min.insync.replicas: x", "which Kafka refuses"},
		{"topics.yaml", "[[11,", "[[99,", "broker 99"},
	} {
		_, err := Files(Version{}, editedImport(t, c.file, c.old, c.replacement))
		if _, ok := errors.AsType[*kafkaconf.Error](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
