package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/feature"
)

func expectNotApplied(t *testing.T, c Case, want string) {
	t.Helper()
	if got := strings.Join(c.NotApplied(), "\n"); !strings.Contains(got, want) {
		t.Errorf("the report lacks %q:\n%s", want, got)
	}
}

func TestLabTakesTheLeastSafeNode(t *testing.T) {
	node := func(id int, lines string) string { return fmt.Sprintf("node.id=%d\n%s", id, lines) }
	const safe = "default.replication.factor=3\nmin.insync.replicas=2\nunclean.leader.election.enable=false"
	const compose = `services:
  a: {image: apache/kafka, environment: {KAFKA_DEFAULT_REPLICATION_FACTOR: 3}}
  b: {image: apache/kafka, environment: {KAFKA_DEFAULT_REPLICATION_FACTOR: 3, KAFKA_MIN_INSYNC_REPLICAS: 2}}
  c: {image: apache/kafka, environment: {KAFKA_DEFAULT_REPLICATION_FACTOR: 3, KAFKA_MIN_INSYNC_REPLICAS: 2}}`
	for name, c := range map[string]struct {
		files     []string
		want, why string // want is the replicas, the min ISR and unclean election.
	}{
		"lower":    {[]string{node(1, safe+"\nmin.insync.replicas=1"), node(2, safe)}, "3 1 false", "value: 1, from"},
		"defaults": {[]string{node(1, ""), node(2, safe)}, "1 1 false", "Kafka's default of 1"},
		"unclean":  {[]string{node(1, safe+"\n"+uncleanElectionKey+"=true"), node(2, safe)}, "3 2 true", "value: true"},
		"compose":  {[]string{compose}, "3 1 ", "Kafka's default of 1, from a"},
		"layers":   {[]string{node(1, "min.insync.replicas=1"), node(2, ""), safe}, "3 2 false", "sets it too"},
	} {
		t.Run(name, func(t *testing.T) {
			s := mustLoad(t, "leader-kill", Overrides{Config: filesOf(t, c.files...)})
			unclean := s.Cluster.Files.Controller[uncleanElectionKey]
			got := fmt.Sprintf("%d %s %s", s.Cases[0].Topic.Replication, s.InheritedMinISR(), unclean)
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			expectNotApplied(t, s.Cases[0], c.why)
		})
	}
}

func TestLabFollowsTheLeastSafeProducer(t *testing.T) {
	const own = "bootstrap.servers=kafka:9092\nlinger.ms=7\n"
	for name, c := range map[string]struct {
		kafka     string
		files     []string
		want, why string
	}{
		"two producers":   {"3.9.2", []string{own + "acks=1", own + "acks=all"}, "1 false", "which has acks=1"},
		"no retries":      {"3.9.2", []string{own + "retries=9", own + "retries=0"}, "all false", "has retries=0"},
		"layers":          {"3.9.2", []string{own + "acks=1", "acks=all"}, "all true", "sets it too"},
		"new defaults":    {"3.9.2", []string{own}, "all true", ""},
		"old defaults":    {"2.8.2", []string{own}, "1 false", ""},
		"old acks=all":    {"2.8.2", []string{own + "acks=all"}, "all false", ""},
		"old idempotence": {"2.8.2", []string{own + "enable.idempotence=true"}, "all true", ""},
		"old and two":     {"2.8.2", []string{own, own + "acks=all"}, "1 false", "acks=1 by default"},
	} {
		t.Run(name, func(t *testing.T) {
			overrides := Overrides{Config: filesOf(t, c.files...), Kafka: dist.Source{Version: c.kafka}}
			first := mustLoad(t, "leader-kill", overrides).Cases[0]
			if got := fmt.Sprintf("%s %t", first.Workload.Acks, first.Workload.Idempotent()); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			expectNotApplied(t, first, c.why)
		})
	}
}

func TestLabFollowsTheLeastSafeConsumer(t *testing.T) {
	const own = "bootstrap.servers=kafka:9092\ngroup.id=g\n"
	files := filesOf(t, own, own+"enable.auto.commit=false")
	first := mustLoad(t, "group-rebalance", Overrides{Config: files}).Cases[0]
	if first.Workload.Commit != "auto" {
		t.Errorf("commit is %q", first.Workload.Commit)
	}
	expectNotApplied(t, first, "enable.auto.commit=true by default")
}

// strimziCase loads a cluster with the storage, a safe topic, and a second topic with the spec.
func strimziCase(t *testing.T, storage, spec string) Case {
	t.Helper()
	const api = "apiVersion: kafka.strimzi.io/v1beta2\n"
	const topic = "---\n" + api + "kind: KafkaTopic\nmetadata: {name: %s}\nspec: {%s}\n"
	manifest := api + "kind: Kafka\nmetadata: {name: main}\nspec:\n" +
		"  kafka: {version: 3.9.1, replicas: 3, storage: {type: " + storage + "}}\n" +
		"  zookeeper: {replicas: 3, storage: {type: persistent-claim}}\n" +
		fmt.Sprintf(topic, "audit", "replicas: 3, config: {min.insync.replicas: 2}") +
		fmt.Sprintf(topic, "clicks", spec)
	files, err := ReadFiles([]string{writeFile(t, "kafka.yaml", manifest)})
	if err != nil {
		t.Fatal(err)
	}
	return mustLoad(t, "leader-kill", Overrides{Config: files}).Cases[0]
}

func TestLabFollowsTheLeastSafeTopic(t *testing.T) {
	const unclean = "replicas: 3, config: {min.insync.replicas: 2, unclean.leader.election.enable: true}"
	for _, c := range []struct {
		spec, follows    string
		replicas, minISR int // A min ISR of 0 is inherited.
	}{
		{"replicas: 1", "clicks", 1, 0},
		{"replicas: 3", "clicks", 3, 0},
		{unclean, "clicks", 3, 2},
		{"replicas: 3, config: {min.insync.replicas: 3}", "audit", 3, 2},
	} {
		got := strimziCase(t, "persistent-claim", c.spec)
		if got.Topic.Replication != c.replicas || got.Topic.MinISR != c.minISR {
			t.Errorf("%s: got %+v", c.spec, got.Topic)
		}
		expectNotApplied(t, got, "replication.factor, min.insync.replicas "+
			"(the lab's one topic follows the least safe that is declared, "+c.follows)
	}
}

func TestVolatileStorageIsLeftOut(t *testing.T) {
	isLeftOut := func(s Setting) bool {
		code := feature.Of(s.Given)[0].Code
		return s.Status == history.Replaced && s.Value == "ephemeral" && code == "volatile-storage"
	}
	for storage, want := range map[string]bool{"ephemeral": true, "persistent-claim": false} {
		if got := slices.ContainsFunc(strimziCase(t, storage, "replicas: 3").Given, isLeftOut); got != want {
			t.Errorf("%s: left out is %t", storage, got)
		}
	}
}

func TestLabVerifiesTransactionsOnlyIfEveryBrokerDoes(t *testing.T) {
	const key = "transaction.partition.verification.enable"
	files := filesOf(t, "node.id=1\n"+key+"=false", "node.id=2\n"+key+"=true")
	if got := mustLoad(t, "leader-kill", Overrides{Config: files}).Cluster.Files.Broker[key]; got != "false" {
		t.Errorf("got %q", got)
	}
}

func TestATopicThatIsSaferThanTheUsersIsNoted(t *testing.T) {
	const broker = "default.replication.factor=3\nmin.insync.replicas=2\n"
	for _, c := range []struct {
		scenario, file string
		want           bool
	}{
		{"power-loss-all-safe", broker, true},
		{"power-loss-all-safe", broker + "log.flush.interval.messages=1", false},
		{"power-loss-all-safe", "bootstrap.servers=kafka:9092\nacks=all", false},
		{"power-loss-all", broker, false},
		{"unclean-election-safe", broker, false},
	} {
		notes := strings.Join(mustLoad(t, c.scenario, Overrides{Config: filesOf(t, c.file)}).Notes, "\n")
		if strings.Contains(notes, "a pass may not hold") != c.want {
			t.Errorf("%s with %q has the notes %q", c.scenario, c.file, notes)
		}
	}
}
