package search

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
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

// deals returns schedules of both kinds, as if each had reached a new state.
func deals(t *testing.T, overrides scenario.Overrides, beyond bool, seed int64, shard, count int) (all []*scenario.Scenario) {
	t.Helper()
	g, err := survey(overrides, beyond)
	if err != nil {
		t.Fatal(err)
	}
	for d := newDealer(g, seed, shard, 0); len(all) < count; {
		plan, _ := d.next()
		s, err := g.scenario(plan, "schedule", "", 0)
		if err != nil {
			t.Fatalf("%+v: %v", plan, err)
		}
		d.credit(plan, 1)
		all = append(all, s)
	}
	return all
}

func TestEveryScheduleIsAValidScenario(t *testing.T) {
	for name, overrides := range map[string]scenario.Overrides{
		"acks=1": {Acks: "1"}, "ZooKeeper": {ZooKeeper: true}, "2.8": {Kafka: dist.Source{Version: "2.8.2"}},
		"combined":   withFile(t, "process.roles=broker,controller\ncontroller.quorum.voters=1@a:1\ndefault.replication.factor=3\n"),
		"no replica": withFile(t, "log.retention.hours=1\n"),
	} {
		t.Run(name, func(t *testing.T) {
			for _, s := range deals(t, overrides, false, 1, 1, 60) {
				if replicas := s.Cases[0].Topic.Replication; replicas == 1 && bytes.Contains(s.Text, []byte("follower")) {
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
	used := map[string]bool{"upgrade": true, "rollback": true, "finalize": true} // those need a second version
	for _, s := range deals(t, scenario.Overrides{}, false, 1, 1, 200) {
		for _, step := range s.Steps {
			used[step.Kind.Name] = true
		}
	}
	for _, kind := range nemesis.Kinds() {
		if !used[kind.Name] {
			t.Errorf("no schedule has %s", kind.Name)
		}
	}
}

func TestASeedAndAShardFixTheSchedules(t *testing.T) {
	texts := func(seed int64, shard int) (all []byte) {
		for _, s := range deals(t, scenario.Overrides{}, false, seed, shard, 12) {
			all = append(all, s.Text...)
		}
		return all
	}
	first := texts(7, 1)
	if !bytes.Equal(first, texts(7, 1)) || bytes.Equal(first, texts(8, 1)) || bytes.Equal(first, texts(7, 2)) {
		t.Error("the schedules do not follow the seed and the shard")
	}
}

// worstEpisode counts, from the steps alone, the most brokers that die uncleanly in an episode in which one loses data.
func worstEpisode(all []*scenario.Scenario) (worst int) {
	for _, s := range all {
		died, lost := 0, false
		for _, step := range s.Steps {
			onBroker := !strings.Contains(strings.Join(nemesis.TargetsOf(step.Fault), ""), "controller")
			switch kind := step.Kind.Name; {
			case step.Heal == "all":
				died, lost = 0, false
			case onBroker && (kind == "power-loss" || kind == "wipe"):
				died, lost = died+1, true
			case onBroker && slices.Contains([]string{"kill", "bounce", "disk-full", "disk-error", "rack-outage"}, kind):
				died++
			}
			if lost {
				worst = max(worst, died)
			}
		}
	}
	return worst
}

func TestFaultsStayWithinThePromise(t *testing.T) {
	const replicated = "default.replication.factor=3\n"
	for name, c := range map[string]struct {
		overrides scenario.Overrides
		want      int
	}{
		"the safe config":         {scenario.Overrides{}, 1},
		"acks=1":                  {scenario.Overrides{Acks: "1"}, 1},
		"no eligible replicas":    {scenario.Overrides{Features: map[string]int{"eligible.leader.replicas.version": 0}}, 1},
		"min ISR 1 by flag":       {scenario.Overrides{MinISR: 1}, 0},
		"Kafka's default min ISR": {withFile(t, replicated), 0},
		"min ISR 3":               {withFile(t, replicated+"min.insync.replicas=3\n"), 2},
	} {
		if got := worstEpisode(deals(t, c.overrides, false, 1, 1, 150)); got != c.want {
			t.Errorf("%s: %d brokers die around a loss of data, want %d", name, got, c.want)
		}
	}
	if got := worstEpisode(deals(t, scenario.Overrides{}, true, 1, 1, 150)); got < 2 {
		t.Errorf("beyond the promise, only %d die", got)
	}
}

func TestASavedScheduleNeedsNoFlags(t *testing.T) {
	s := deals(t, scenario.Overrides{Acks: "1", MinISR: 3, Features: map[string]int{"transaction.version": 0}, Kafka: dist.Source{Version: "4.0.2"}}, false, 1, 1, 1)[0]
	again, err := scenario.Parse("saved.yaml", s.Text, scenario.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	if _, set := again.Cluster.Features["transaction.version"]; !set || again.Cases[0].Workload.Acks != "1" || again.Cases[0].Topic.MinISR != 3 || again.Kafka.Version != "4.0.2" {
		t.Errorf("it lost a flag:\n%s", s.Text)
	}
}

func TestStatesCountOnceWhateverTheNodes(t *testing.T) {
	run := func(leader, dead int32) *history.History {
		p := history.PartitionState{Partition: history.Partition{Topic: "t"}, Leader: leader, Replicas: []int32{1, 2, 3}, ISR: []int32{1, 2, 3}}
		return &history.History{Run: &history.Run{Topics: []history.Topic{{Name: "t"}}}, Events: []history.Event{
			{State: &p}, {Phase: "steps"}, {Node: &history.NodeState{ID: dead, Status: history.Exited}},
		}}
	}
	seen := states{}
	if got := []int{seen.add(run(1, 2)), seen.add(run(2, 3)), seen.add(run(2, 2))}; !slices.Equal(got, []int{2, 0, 1}) {
		t.Errorf("got %v new states, want 2, then none for another follower, then 1 for a dead leader", got)
	}
}
