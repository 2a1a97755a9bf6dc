package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

func filesOf(t *testing.T, contents ...string) Files {
	t.Helper()
	var paths []string
	for _, content := range contents {
		name := "kafka.properties"
		if strings.HasPrefix(content, "services:") {
			name = "compose.yaml"
		}
		paths = append(paths, writeFile(t, name, content))
	}
	files, err := ReadFiles(paths)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// mounted is a Compose file whose brokers also read a file that it does not hold.
const mounted = `services:
  k:
    image: apache/kafka
    deploy: {replicas: 3}
    environment: {KAFKA_NUM_IO_THREADS: 2}
    volumes: ['./c:/mnt/shared/config']`

const oneStep = "\nsteps: [{sleep: 1s}]"

func TestPrecedence(t *testing.T) {
	server := filesOf(t, "default.replication.factor=2\nmin.insync.replicas=1\nunclean.leader.election.enable=true")
	producer := filesOf(t, "acks=1\nlinger.ms=50\nretries=5")
	withFile := func(content string) Overrides { return Overrides{Config: filesOf(t, content)} }
	for i, c := range []struct {
		scenario  string
		overrides Overrides
		want      string // This is acks, idempotence, the first partition's replicas, and the topic's own settings.
	}{
		{"leader-kill", Overrides{}, "all true [1 2 3] map[min.insync.replicas:2]"},
		{"leader-kill", Overrides{Config: server}, "all true [1 2] map[]"},
		{"leader-kill", Overrides{Config: server, MinISR: 2}, "all true [1 2] map[min.insync.replicas:2]"},
		{"leader-kill", withFile("num.io.threads=2"), "all true [1] map[]"},
		{"leader-kill", Overrides{Config: producer}, "1 false [1 2 3] map[min.insync.replicas:2]"},
		{"leader-kill", Overrides{Config: producer, Acks: "all"}, "all true [1 2 3] map[min.insync.replicas:2]"},
		{
			"leader-kill",
			Overrides{Config: filesOf(t, "acks=1\nenable.idempotence=false"), Acks: "all"},
			"all false [1 2 3] map[min.insync.replicas:2]",
		},
		{
			"leader-kill",
			Overrides{Config: Files{Config: kafkaconf.Config{Topics: []kafkaconf.Topic{{Replicas: 1}}}}},
			"all true [1] map[min.insync.replicas:1]",
		},
		{
			"slow-follower",
			Overrides{Config: Files{Config: kafkaconf.Config{Brokers: 1, Broker: server.Broker}}},
			"all true [1 2 3] map[]",
		},
		{"leader-kill", withFile("acks=all\nretries=3"), "all true [1 2 3] map[min.insync.replicas:2]"},
		{"leader-kill", withFile("acks=-1\nretries=0"), "all false [1 2 3] map[min.insync.replicas:2]"},
		{"min-isr1-disk-loss-safe", Overrides{Config: server}, "all true [1 2 3] map[]"},
		{
			"min-isr1-disk-loss",
			withFile("min.insync.replicas=2\nnum.io.threads=2"),
			"all true [1 2 3] map[min.insync.replicas:1]",
		},
		{"unclean-election-safe", Overrides{Config: server}, "all true [1 2 3] map[min.insync.replicas:2]"},
		{
			"acks1-isolated-leader",
			withFile("acks=all\nenable.idempotence=true"),
			"1 false [1 2 3] map[min.insync.replicas:2]",
		},
		{"retry-duplicates-safe", Overrides{Config: producer}, "1 false [1 2 3] map[min.insync.replicas:2]"},
		{"leader-kill", withFile("process.roles=broker\nretries=3"), "all true [1] map[]"},
		{
			"unclean-election-safe",
			withFile("process.roles=controller\nunclean.leader.election.enable=true"),
			"all true [1 2 3] map[min.insync.replicas:2]",
		},
		{"min-isr1-disk-loss-safe", withFile("process.roles=controller"), "all true [1 2 3] map[]"},
		{
			"leader-kill",
			Overrides{Config: filesOf(t, "process.roles=controller"), Kafka: dist.Source{Version: "3.9.2"}},
			"all true [1 2 3] map[min.insync.replicas:2]",
		},
		{"leader-kill", withFile(mounted), "all true [1 2 3] map[min.insync.replicas:2]"},
		{"late-end-txn", Overrides{Config: producer}, "all true [1 2 3] map[min.insync.replicas:2]"},
	} {
		s, err := Load(c.scenario, c.overrides)
		if err != nil {
			t.Fatalf("case %d: %v", i, err)
		}
		w := s.Cases[0].Workload
		topic := s.Cases[0].Topic.Spec("t", s.Cluster)
		if got := fmt.Sprintf("%s %t %v %v", w.Acks, w.Idempotent(), topic.Replicas[0], topic.Config); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestEveryKeyIsAccountedFor(t *testing.T) {
	s := mustLoad(t, "leader-kill", Overrides{Config: filesOf(t,
		"process.roles=broker\nlog.dirs=/data\nmin.insync.replicas=1\nmin.insync.replicas=2\n"+
			"ssl.key.password=hunter2\nnum.io.threads=${env:THREADS}",
		"process.roles=controller\nbroker.session.timeout.ms=20000",
		"acks=all\nbuffer.memory=1000")})
	var got []string
	for _, setting := range s.Cases[0].Given {
		got = append(got, fmt.Sprintf("%s %s %s", setting.For[0], setting.Key, setting.Status))
	}
	want := []string{
		"broker process.roles replaced",
		"broker log.dirs replaced",
		"broker min.insync.replicas overridden",
		"broker min.insync.replicas applied",
		"broker ssl.key.password replaced",
		"broker num.io.threads unresolved",
		"controller process.roles replaced",
		"controller broker.session.timeout.ms applied",
		"producer acks applied",
		"producer buffer.memory unsupported",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantPrinted(t, "{map[min.insync.replicas:2] map[broker.session.timeout.ms:20000]}", s.Cluster.Files)
	if strings.Contains(fmt.Sprint(s.Cases[0].Given, s.Cluster), "hunter2") {
		t.Error("the password was kept")
	}
	if lab := strings.Join(s.Cluster.LabSettings(), " "); strings.Contains(lab, "broker.") {
		t.Errorf("the lab's timers are listed although the user gave their own: %s", lab)
	}
}

func TestWhatAMountedFileMayHoldIsUnresolved(t *testing.T) {
	unresolved := func(contents ...string) bool {
		c := mustParse(t, oneStep, Overrides{Config: filesOf(t, contents...)}).Cases[0]
		return slices.ContainsFunc(c.Given, func(s Setting) bool {
			return s.Key == minISRKey && s.Status == history.Unresolved
		})
	}
	const placeholder = "min.insync.replicas=${secret:kafka:isr}"
	if !unresolved(mounted) || !unresolved(placeholder) || unresolved(mounted, "min.insync.replicas=2") {
		t.Error("min ISR must be unresolved until its file is given")
	}
}

func TestTheScenarioDecidesWhatTheFilesDoNotSay(t *testing.T) {
	overrides := Overrides{Config: filesOf(t, "min.insync.replicas=2"), Timed: true}
	c := mustParse(t, "cluster: {combined: true, jvm: stock}"+oneStep, overrides).Cluster
	if !c.Combined || c.Controllers != 1 || c.JVM != "stock" {
		t.Errorf("got %+v", c)
	}
}

func TestALabsFlagsComeBeforeItsFiles(t *testing.T) {
	files := Overrides{Config: Files{Config: kafkaconf.Config{
		Broker:  filesOf(t, "num.io.threads=2").Broker,
		Brokers: 4, Controllers: 3, Combined: true, Topics: []kafkaconf.Topic{{Partitions: 12}},
	}}}
	for want, asked := range map[string]int{"4 3 true 12": 0, "5 5 false 5": 5} {
		s, err := ForLab("up", broker.Spec{Brokers: asked, Controllers: asked}, Topic{Partitions: asked}, files)
		if err != nil {
			t.Fatal(err)
		}
		wantPrinted(t, want, s.Cluster.Brokers, s.Cluster.Controllers, s.Cluster.Combined, s.Cases[0].Topic.Partitions)
	}
}

func TestCasesShareWhatIsFixedOfTheCluster(t *testing.T) {
	const fixed = "fixed: [cluster.config.num.io.threads]"
	files := Overrides{Config: filesOf(t, "num.io.threads=2")}
	c := mustParse(t, fixed+"\ncases: [{name: a, fixed: [workload.acks]}]"+oneStep, files).Cases[0]
	if c.Given[0].Status != history.Overridden {
		t.Errorf("got %+v", c.Given)
	}
	_, err := Parse("s.yaml", []byte("cases: [{name: a, "+fixed+"}]"+oneStep), files)
	if !strings.Contains(fmt.Sprint(err), "s.yaml:1: the cases share one cluster") {
		t.Errorf("got %v", err)
	}
}

// A key that the scenario overrules must not count as weakened.
func TestFixedMinISROverridesTheFiles(t *testing.T) {
	c := mustLoad(t, "below-min-isr", Overrides{Config: filesOf(t, "min.insync.replicas=3\nnum.io.threads=2")}).Cases[0]
	if c.Topic.MinISR != 2 || c.Given[0].Status != history.Overridden {
		t.Errorf("min ISR is %d, with %+v", c.Topic.MinISR, c.Given)
	}
}

func TestAScenariosOwnRetryLimitIsKept(t *testing.T) {
	w := mustParse(t, "workload: {retries: 3}"+oneStep, Overrides{}).Cases[0].Workload
	if w.Idempotent() || *w.Retries != 3 {
		t.Errorf("got %+v", w)
	}
}

func TestVersionsAndModes(t *testing.T) {
	version := func(v string) dist.Source { return dist.Source{Version: v} }
	for want, c := range map[string]struct {
		scenario  string
		overrides Overrides
	}{
		"2.8.2 true ":                  {"leader-kill", Overrides{Kafka: version("2.8.2")}},
		"3.9.2 true ":                  {"leader-kill", Overrides{ZooKeeper: true}},
		"4.4.0 false ":                 {"leader-kill", Overrides{To: "4.1.0"}},
		"3.9.2 false 4.4.0":            {"rolling-upgrade", Overrides{}},
		"2.8.2 true 3.9.2":             {"rolling-upgrade", Overrides{Kafka: version("2.8.2")}},
		"migrate the cluster to KRaft": {"rolling-upgrade", Overrides{ZooKeeper: true, To: "4.4.0"}},
		"4.0.2 has no ZooKeeper":       {"zookeeper-isolate", Overrides{Kafka: version("4.0.2")}},
		"3.6.1 is older than 3.9.2":    {"rolling-upgrade", Overrides{To: "3.6.1"}},
		"feature levels need KRaft":    {"late-end-txn", Overrides{ZooKeeper: true}},
	} {
		s, err := Load(c.scenario, c.overrides)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %t %s", s.Kafka.Release(), s.Cluster.ZooKeeper, s.To)
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
