package lint

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

const (
	safeServer = "default.replication.factor=3\nmin.insync.replicas=2\nbroker.rack=a\n"
	broker     = "process.roles=broker\nnode.id=1\n"
	controller = "process.roles=controller\nnode.id=2\n"
	topic      = "apiVersion: kafka.strimzi.io/v1\nkind: KafkaTopic\nmetadata: {name: t}\nspec: "
)

func files(texts ...string) []string { return texts }

// lintTexts writes the texts as the files a, b, c and so on.
func lintTexts(t *testing.T, kafka string, texts ...string) *Result {
	t.Helper()
	var namesAndTexts []string
	for i, text := range texts {
		namesAndTexts = append(namesAndTexts, string(rune('a'+i)), text)
	}
	return lintNamed(t, kafka, namesAndTexts...)
}

// lintNamed takes names and texts in turn. A name that starts with + is written, but not given to lint.
func lintNamed(t *testing.T, kafka string, namesAndTexts ...string) *Result {
	t.Helper()
	t.Chdir(t.TempDir())
	var paths []string
	for file := range slices.Chunk(namesAndTexts, 2) {
		name, aside := strings.CutPrefix(file[0], "+")
		if err := os.WriteFile(name, []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		if !aside {
			paths = append(paths, name)
		}
	}
	version, _ := ParseVersion(kafka)
	result, err := Files(version, paths...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func summary(result *Result) string {
	parts := []string{string(result.Verdict)}
	for _, f := range result.Findings {
		parts = append(parts, fmt.Sprintf("%s %s %s", f.Risk, f.Rule, f.place()))
	}
	return strings.Join(parts, "; ")
}

// expectSummary checks a short form of the result, and prints the whole result if that differs.
func expectSummary(t *testing.T, result *Result, summarize func(*Result) string, want string) {
	t.Helper()
	if got := summarize(result); got != want {
		t.Errorf("\n got %s\nwant %s\n%s", got, want, result)
	}
}

func TestRulesForFiles(t *testing.T) {
	services := func(environments ...string) (text string) {
		for i, environment := range environments {
			const service = "\n  k%d: {image: apache/kafka, environment: {KAFKA_DEFAULT_REPLICATION_FACTOR: 3, %s}}"
			text += fmt.Sprintf(service, i, environment)
		}
		return "services:" + text
	}
	const isr2 = "KAFKA_MIN_INSYNC_REPLICAS: 2, KAFKA_BROKER_RACK: a"
	for name, c := range map[string]struct {
		kafka string
		texts []string
		want  string
	}{
		"safe": {"", files(safeServer, "acks=all", "enable.auto.commit=false"), "pass"},
		"min ISR 1": {
			"", files("default.replication.factor=3\nmin.insync.replicas=1"), "fail; loss min-isr a:2; note no-rack a",
		},
		"defaults": {"", files("broker.rack=a"), "fail; loss min-isr a; availability replication a"},
		"a later file wins": {
			"", files(safeServer+"node.id=1", "min.insync.replicas=1"), "fail; loss min-isr b:1; note overridden a:2",
		},
		"a whole file is its own": {
			"", files("node.id=1\ndefault.replication.factor=3\nbroker.rack=b", safeServer+"node.id=1"),
			"fail; loss min-isr a",
		},
		"unresolved": {
			"", files("default.replication.factor=3\nbroker.rack=a\nmin.insync.replicas=${X}"),
			"inconclusive; note unresolved a:3",
		},
		"no spare replica": {
			"", files("default.replication.factor=3\nbroker.rack=a", "min.insync.replicas=3"),
			"pass; availability min-isr-too-high b:1; availability min-isr-too-high b:1",
		},
		"one replica": {
			"", files(safeServer + "default.replication.factor=1"), "fail; loss replication a:4; note overridden a:1",
		},
		"an unknown number of replicas": {
			"", files("node.id=1\nmin.insync.replicas=2\ndefault.replication.factor=${RF}"),
			"inconclusive; note unresolved a:3; note no-rack a",
		},
		"two replicas": {
			"", files(safeServer + "default.replication.factor=2"),
			"pass; availability replication a:4; availability min-isr-too-high a:2; note overridden a:1",
		},
		"both roles set min ISR": {"", files(broker+safeServer, controller+safeServer), "pass"},
		"controllers lack it": {
			"4.1", files(broker+safeServer, controller+"default.replication.factor=3"),
			"fail; loss min-isr-controllers b",
		},
		"before it matters": {
			"4.0", files(broker+safeServer, controller+"default.replication.factor=3"),
			"pass; note min-isr-controllers b",
		},
		"only controllers have it": {
			"", files(broker+"broker.rack=a", controller+safeServer), "pass; note min-isr-controllers a",
		},
		"the same on 3.9": {
			"3.9", files(broker+"broker.rack=a", controller+safeServer),
			"fail; loss min-isr a; availability replication a",
		},
		"controllers not given": {"", files(broker + safeServer), "pass; note min-isr-controllers a:4"},
		"unclean": {
			"", files(safeServer + "unclean.leader.election.enable=TRUE"), "fail; loss unclean-election a:4",
		},
		"unclean without effect": {
			"", files(broker+safeServer+"unclean.leader.election.enable=true", controller+safeServer),
			"pass; note wrong-file a:6",
		},
		"internal topics": {
			"", files(safeServer + "offsets.topic.replication.factor=1\ntransaction.state.log.min.isr=1"),
			"pass; availability internal-topic a:4; availability internal-topic a:5",
		},
		"small quorum": {"", files(safeServer + "controller.quorum.voters=1@a:1"), "pass; availability quorum a:4"},
		"no rebalance": {"", files(safeServer + "auto.leader.rebalance.enable=false"), "pass; note leader-skew a:4"},
		"one rack":     {"", files(services(isr2, isr2, isr2)), "pass; availability one-rack a:2,3,4"},
		"one service differs": {
			"", files(services(isr2, "KAFKA_BROKER_RACK: b", isr2)),
			"fail; loss min-isr a:3; availability two-racks a:2,4",
		},
		"mounted settings": {
			"", files("services:\n  k: {image: apache/kafka, volumes: ['./c:/mnt/shared/config']}"),
			"inconclusive; note reading a:2",
		},
		"one service is unread": {
			"", files(services(isr2, isr2) + "\n  k: {image: apache/kafka, volumes: ['./c:/mnt/shared/config']}"),
			"inconclusive; note reading a:4",
		},
		"kept in a vault": {
			"", files("default.replication.factor=3\nbroker.rack=a\nmin.insync.replicas=${secret:kafka:isr}"),
			"inconclusive; note unresolved a:3",
		},
		"ZooKeeper": {"", files(safeServer + "zookeeper.connect=z:1\ninter.broker.protocol.version=3.6"), "pass"},
		"ZooKeeper on 4.0": {
			"4.0", files(safeServer + "zookeeper.connect=z:1\ninter.broker.protocol.version=3.6"),
			"pass; availability removed-key a:4; note removed-key a:5",
		},
		"wrong file": {
			"", files(safeServer+"acks=1", "bootstrap.servers=a:1\nacks=all\nmin.insync.replicas=1"),
			"pass; note wrong-file a:4; note wrong-file b:3",
		},
		"typo": {
			"", files(safeServer + "min.insync.replica=3\nconfluent.x=1"),
			"inconclusive; note unknown-key a:4; note not-understood a:4",
		},
		"acks 1":  {"", files("acks=1"), "fail; loss acks a:1; note idempotence a"},
		"acks -1": {"", files("acks=-1"), "pass"},
		"two producers": {
			"", files("bootstrap.servers=a:1\nacks=0", "bootstrap.servers=a:1\nacks=all"),
			"fail; loss acks a:2; note idempotence a",
		},
		"producer of 2.8":      {"2.8", files("linger.ms=5"), "fail; loss acks a; note idempotence a"},
		"idempotent on 2.8":    {"2.8", files("enable.idempotence=true"), "pass"},
		"producer of 3.0.0":    {"3.0.0", files("linger.ms=5"), "pass; note idempotence a"},
		"producer of 3.0.1":    {"3.0.1", files("linger.ms=5"), "pass"},
		"six in flight":        {"3.9", files(inFlightKey + "=6"), "pass; note idempotence a"},
		"six in flight on 4.0": {"4.0", files(inFlightKey + "=6"), "pass; availability idempotence a"},
		"few retries": {
			"", files("retries=3\ndelivery.timeout.ms=5000"),
			"pass; availability retries a:2; availability retries a:1",
		},
		"enough retries":    {"3.7", files("retries=20"), "pass"},
		"but not at 100 ms": {"3.6", files("retries=20"), "pass; availability retries a:1"},
		"automatic commits": {"", files("group.id=g"), "pass; note auto-commit a"},
		"safe topic":        {"", files(safeServer, topic+"{replicas: 3}"), "pass"},
		"weak topic": {
			"", files(safeServer, topic+"{config: {min.insync.replicas: 1}}"), "fail; loss min-isr b:4: topic t",
		},
		"topic without a spare": {
			"", files(safeServer, topic+"{replicas: 2}"),
			"pass; availability replication b:4: topic t; availability min-isr-too-high b:4: topic t",
		},
		"pools alone": {
			"", files("apiVersion: kafka.strimzi.io/v1\nkind: KafkaNodePool\nspec: {replicas: 3, roles: [broker]}"),
			"inconclusive; note reading a:1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			expectSummary(t, lintTexts(t, c.kafka, c.texts...), summary, c.want)
		})
	}
}

func TestCommands(t *testing.T) {
	for want, texts := range map[string][]string{
		"lone-leader-loses-disk --config a --config b": {broker + safeServer, controller},
		"lone-leader-loses-disk --config a":            {"node.id=1", "node.id=2\n" + safeServer},
		"deposed-leader-takes-writes --config a":       {"acks=1"},
		"stale-replica-returns-first --config a":       {safeServer + "unclean.leader.election.enable=true"},
		"producer-resends-write --config a":            {"enable.idempotence=false"},
		"consumer-dies-before-processing --config a":   {"enable.auto.commit=true"},
		"leader-kill --config a":                       {"default.replication.factor=3\nmin.insync.replicas=3"},
		"auto-commit-loss":                             {"group.id=g"},
		"rack-loss":                                    {"node.id=1\n" + safeServer, "node.id=2\n" + safeServer},
	} {
		if got := lintTexts(t, "", texts...).Findings[0].Command; got != "ackproof run "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	// On 2.8 the safe twins would be skipped, or would pass.
	for want, text := range map[string]string{
		"unclean-election":                            safeServer + "unclean.leader.election.enable=true",
		"acks1-isolated-leader":                       "linger.ms=5",
		"min-isr1-disk-loss --kafka 2.8.0 --config a": topic + "{config: {min.insync.replicas: 1}}",
	} {
		if got := lintTexts(t, "2.8", text).Findings[0].Command; got != "ackproof run "+want {
			t.Errorf("on 2.8, got %q, want %q", got, want)
		}
	}
	if got := lintTexts(t, "4.2", "acks=1").Findings[0].Command; !strings.Contains(got, " --kafka 4.2.0 ") {
		t.Errorf("%q lacks the version", got)
	}
}

func TestJSONHasTheFixedFieldsAndNoSecret(t *testing.T) {
	result := lintTexts(t, "", "node.id=1\nmin.insync.replicas=1\nssl.key.password=hunter2\n"+
		"ssl.key.pasword=hunter2\nsasl.jaas.config=x\npassword=\"hunter2\";")
	var out strings.Builder
	if err := result.WriteJSON(&out); err != nil {
		t.Fatal(err)
	}
	type finding struct {
		Key, File, Risk string
		Line            int
	}
	var got struct {
		Version  int
		Verdict  string
		Findings []finding
	}
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil || got.Version != 1 || got.Verdict != "fail" ||
		!slices.Contains(got.Findings, finding{"min.insync.replicas", "a", "loss", 2}) {
		t.Errorf("%v in %s", err, &out)
	}
	if all := out.String() + result.String(); strings.Contains(all, "hunter2") {
		t.Errorf("a secret is in %s", all)
	}
}

func TestParseVersion(t *testing.T) {
	for text, ok := range map[string]bool{
		"2.8": true, "3.10.1": true, "5.0.0-rc1": true, "2.7.2": false, "4": false, "latest": false, "": false,
	} {
		if _, err := ParseVersion(text); (err == nil) != ok {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
