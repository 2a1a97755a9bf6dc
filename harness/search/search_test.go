package search

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/nemesis"
)

func withFile(t *testing.T, properties string) scenario.Overrides {
	path := filepath.Join(t.TempDir(), "server.properties")
	if err := os.WriteFile(path, []byte(properties), 0o600); err != nil {
		t.Fatal(err)
	}
	files, err := scenario.ReadFiles([]string{path})
	if err != nil {
		t.Fatal(err)
	}
	return scenario.Overrides{Config: files}
}

// generate returns schedules of both kinds, as if each had reached a new state.
func generate(t *testing.T, e Exploration, count int) []*scenario.Scenario {
	t.Helper()
	return generateWith(t, newTestExplorer(t, e).generator, count)
}

func newTestExplorer(t *testing.T, e Exploration) *explorer {
	t.Helper()
	x, err := e.newExplorer(noProgress{})
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func generateWith(t *testing.T, g *generator, count int) (all []*scenario.Scenario) {
	t.Helper()
	for range count {
		plan, _ := g.next()
		s, err := g.space.scenario(plan, "schedule", "", 0)
		if err != nil {
			t.Fatalf("%+v: %v", plan, err)
		}
		g.credit(plan, 1)
		all = append(all, s)
	}
	return all
}

func TestEveryScheduleIsAValidScenario(t *testing.T) {
	for name, overrides := range map[string]scenario.Overrides{
		"acks=1": {Acks: "1"}, "ZooKeeper": {ZooKeeper: true}, "2.8": {Kafka: dist.Source{Version: "2.8.2"}},
		"combined": withFile(t, "process.roles=broker,controller\ncontroller.quorum.voters=1@a:1\n"+
			"default.replication.factor=3\n"),
		"every feature": {Security: "mtls", LogDirs: 2, Tiered: true},
		"no replica":    withFile(t, "log.retention.hours=1\n"),
	} {
		t.Run(name, func(t *testing.T) {
			for _, s := range generate(t, Exploration{Overrides: overrides}, 60) {
				if s.Cases[0].Topic.Replication == 1 && bytes.Contains(s.Text, []byte("follower")) {
					t.Fatalf("it aims at a follower that does not exist:\n%s", s.Text)
				}
				if last := s.Steps[len(s.Steps)-1]; last.Wait == nil || last.Wait.Healthy == nil {
					t.Fatalf("it does not end healthy:\n%s", s.Text)
				}
			}
		})
	}
}

func TestSchedulesUseEveryKindOfFault(t *testing.T) {
	used := map[string]bool{}
	draw := func(overrides scenario.Overrides, count int) {
		for _, s := range generate(t, Exploration{Overrides: overrides}, count) {
			for _, step := range s.Steps {
				used[step.Kind.Name] = true
			}
		}
	}
	draw(scenario.Overrides{}, 200)
	if used["app-kill"] || used["app-pause"] {
		t.Error("a schedule acts on an application, and there is none")
	}
	draw(scenario.Overrides{Application: &app.Spec{Command: []string{"true"}}}, 60)
	draw(scenario.Overrides{Security: "sasl-ssl", LogDirs: 2, Tiered: true}, 100)
	draw(scenario.Overrides{ZooKeeper: true}, 100)
	for _, kind := range nemesis.Kinds() {
		// An upgrade needs a second version, and a broker with an expired certificate cannot take further faults.
		if !used[kind.Name] && !kind.Upgrade && kind.Name != "expire-certificate" {
			t.Errorf("no schedule has %s", kind.Name)
		}
	}
}

func TestASeedAndAShardFixTheSchedules(t *testing.T) {
	texts := func(seed int64, shard int) (all []byte) {
		for _, s := range generate(t, Exploration{Seed: seed, Shard: shard}, 12) {
			all = append(all, s.Text...)
		}
		return all
	}
	first := texts(7, 1)
	if !bytes.Equal(first, texts(7, 1)) || bytes.Equal(first, texts(8, 1)) || bytes.Equal(first, texts(7, 2)) {
		t.Error("the schedules do not follow the seed and the shard")
	}
}

// worstEpisode counts the most brokers that die uncleanly in an episode in which one loses data.
// It goes by the names of the steps, so that it does not rely on the traits that it checks.
func worstEpisode(t *testing.T, e Exploration) (worst int) {
	died, lost := 0, false
	for _, step := range manySteps(t, e) {
		targets := step.Target
		if fault, isSet := step.Settings.(nemesis.Fault); isSet {
			targets += strings.Join(nemesis.TargetsOf(fault), " ")
		}
		switch {
		case step.Heal == "all":
			died, lost = 0, false
		case strings.Contains(targets, "controller"):
		case step.Fault == "power-loss" || step.Fault == "wipe":
			died, lost = died+1, true
		case step.Fault == "rack-outage" && targets == "rack:a":
			died += 2
		case step.Fault == "failpoint" && !strings.Contains(fmt.Sprint(step.Settings), " stall "):
			died++
		case slices.Contains([]string{"kill", "bounce", "disk-full", "disk-error", "rack-outage"}, step.Fault):
			died++
		}
		if lost {
			worst = max(worst, died)
		}
	}
	return worst
}

// manySteps joins the steps of many schedules. It is quick, because it parses none.
func manySteps(t *testing.T, e Exploration) (steps []step) {
	g := newTestExplorer(t, e).generator
	for range 300 {
		plan, _ := g.next()
		g.credit(plan, 1)
		steps = append(steps, g.space.build(plan).steps...)
	}
	return steps
}

func TestFaultsStayWithinThePromise(t *testing.T) {
	const replicated = "default.replication.factor=3\n"
	noELR := map[string]int{"eligible.leader.replicas.version": 0}
	for name, c := range map[string]struct {
		overrides scenario.Overrides
		want      int
	}{
		"the safe config":         {scenario.Overrides{}, 1},
		"acks=1":                  {scenario.Overrides{Acks: "1"}, 1},
		"no eligible replicas":    {scenario.Overrides{Features: noELR}, 1},
		"min ISR 1 by flag":       {scenario.Overrides{MinISR: 1}, 0},
		"Kafka's default min ISR": {withFile(t, replicated), 0},
		"min ISR 3":               {withFile(t, replicated+"min.insync.replicas=3\n"), 2},
	} {
		if got := worstEpisode(t, Exploration{Overrides: c.overrides}); got != c.want {
			t.Errorf("%s: %d brokers die around a loss of data, want %d", name, got, c.want)
		}
	}
	if got := worstEpisode(t, Exploration{Beyond: true}); got < 2 {
		t.Errorf("beyond the promise, only %d die", got)
	}
}

func TestASavedScheduleNeedsNoFlags(t *testing.T) {
	flags := scenario.Overrides{
		Acks:     "1",
		MinISR:   3,
		Features: map[string]int{"transaction.version": 0},
		Kafka:    dist.Source{Version: "4.0.2"},
	}
	s := generate(t, Exploration{Overrides: flags}, 1)[0]
	again, err := scenario.Parse("saved.yaml", s.Text, scenario.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	_, hasFeature := again.Cluster.Features["transaction.version"]
	first := again.Cases[0]
	if !hasFeature || first.Workload.Acks != "1" || first.Topic.MinISR != 3 || again.Kafka.Version != "4.0.2" {
		t.Errorf("it lost a flag:\n%s", s.Text)
	}
}

func TestStatesCountOnceWhateverTheNodes(t *testing.T) {
	run := func(leader, dead int32) *history.History {
		all := []int32{1, 2, 3}
		p := history.PartitionState{Partition: history.Partition{Topic: "t"}, Leader: leader, Replicas: all, ISR: all}
		return &history.History{Run: &history.Run{Topics: []history.Topic{{Name: "t"}}}, Events: []history.Event{
			{State: &p}, {Phase: "steps"}, {Node: &history.NodeState{ID: dead, Status: history.Exited}},
		}}
	}
	seen := states{}
	got := []int{seen.add(run(1, 2)), seen.add(run(2, 3)), seen.add(run(2, 2))}
	if !slices.Equal(got, []int{2, 0, 1}) {
		t.Errorf("got %v new states, want 2, then none for another follower, then 1 for a dead leader", got)
	}
}

func TestTheSearchKnowsAFaultOnlyByItsTraits(t *testing.T) {
	g := newTestExplorer(t, Exploration{}).generator
	// With these traits member-leave is drawn wherever there is a group, and an upgrade still lacks its version.
	upgrade, _ := nemesis.KindNamed("upgrade")
	leave, _ := nemesis.KindNamed("member-leave")
	pause, _ := nemesis.KindNamed("pause")
	anywhere := trait.Search{Weight: 5, Choices: pause.Traits.Search.Choices, Targets: trait.OwnTargets}
	upgrade.Traits.Search = anywhere
	leave.Traits.Search = anywhere
	g.space.faults = []nemesis.Kind{upgrade, leave, pause}
	used := map[string]int{}
	for _, s := range generateWith(t, g, 10) {
		for _, step := range s.Steps {
			if step.Fault != nil {
				used[step.Kind.Name]++
			}
		}
	}
	if len(used) != 2 || used["member-leave"] == 0 || used["pause"] == 0 {
		t.Errorf("the schedules have %v", used)
	}
}

func TestNoScheduleNeedsAMissingFacility(t *testing.T) {
	g := newTestExplorer(t, Exploration{}).generator
	g.space.missingFacilities = []*nemesis.Facility{nemesis.Disks}
	for _, s := range generateWith(t, g, 30) {
		if slices.Contains(s.Facilities(), nemesis.Disks) {
			t.Fatalf("it needs disks:\n%s", s.Text)
		}
	}
}

func TestAFileHoldsWhatIsSetAndNothingElse(t *testing.T) {
	restart, _ := nemesis.KindNamed("rolling-restart")
	oneWay, _ := nemesis.KindNamed("one-way")
	steps := []step{
		{Fault: restart.Name, Settings: restart.Traits.Search.Openers(trait.Setup{Replication: 3})[0].Settings},
		{Fault: oneWay.Name, Name: "f2", Settings: oneWay.New(), Optional: true},
		{Fault: "kill", Target: target{leader, 2}.String()},
		{Wait: &scenario.Condition{Partition: 2, OutOfISR: nemesis.Targets{"f2"}}, Timeout: 1500 * time.Millisecond},
	}
	workload := workloadKeys{Kind: "append", Linger: new(time.Duration(0))}
	s, err := newTestExplorer(t, Exploration{}).space.file(workload, steps).parse("test", scenario.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	outline, err := s.Outline()
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"{fault: rolling-restart, target: [follower, leader]}",
		"{fault: one-way, name: f2, target: leader, direction: in, optional: true}",
		"{fault: kill, target: 'leader:2'}",
		"{wait: {partition: 2, out-of-isr: f2}, timeout: 1.5s}",
	}
	if !slices.Equal(outline.Steps, want) || s.Cases[0].Workload.Linger != 0 {
		t.Errorf("got\n%s", outline.Text())
	}
}

func TestEveryFaultOnALastReplicaComesSoonWithAndWithoutTransactions(t *testing.T) {
	g := newTestExplorer(t, Exploration{}).generator
	tried := map[string]bool{}
	for range 40 {
		plan, _ := g.next()
		built := g.space.build(plan)
		for _, c := range built.combinations {
			if c.moment == afterISRShrank && c.fault.target.name == leader {
				tried[fmt.Sprint(built.setup().Commits, c.fault.kind)] = true
			}
		}
	}
	if want := 2 * len(g.space.lastReplicaFaults(g.space.setup("append", 0))); want == 0 || len(tried) < want {
		t.Errorf("got only %v, want %d", tried, want)
	}
}

func TestAllSchedulesAskForTheSameCluster(t *testing.T) {
	x := newTestExplorer(t, Exploration{})
	schedules := generateWith(t, x.generator, 20)
	for _, s := range schedules {
		x.space.equip(&s.Cluster)
		if !reflect.DeepEqual(s.Cluster, schedules[0].Cluster) {
			t.Fatalf("got %+v and %+v", schedules[0].Cluster, s.Cluster)
		}
	}
}

func TestAClusterThatLostDataIsReusedOnlyIfKafkasOwnTopicsWereSafe(t *testing.T) {
	for name, c := range map[string]struct {
		e    Exploration
		want bool
	}{
		"the safe config":    {Exploration{}, true},
		"beyond the promise": {Exploration{Beyond: true}, false},
		"no ELR":             {Exploration{Overrides: scenario.Overrides{Kafka: dist.Source{Version: "3.9.2"}}}, false},
		"a safer topic":      {Exploration{Overrides: scenario.Overrides{MinISR: 3}}, false},
	} {
		if got := newTestExplorer(t, c.e).space.sparesAllTopics(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
