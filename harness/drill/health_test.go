package drill

import (
	"errors"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/nemesis"
)

var allBrokers = []int32{1, 2, 3}

// stateWith has a healthy quorum and one partition, which the first member of its ISR leads.
func stateWith(topic string, replicas []int32, isr ...int32) clusterState {
	p := history.PartitionState{Partition: history.Partition{Topic: topic}, Replicas: replicas, ISR: isr}
	p.Leader = history.None
	if len(isr) > 0 {
		p.Leader = isr[0]
	}
	return clusterState{
		partitions: []history.PartitionState{p},
		minISR:     map[string]int{"orders": 2, "strict": 3, "lonely": 1, drillTopic: 2},
		voters:     []int32{7, 8, 9},
		caughtUp:   []int32{7, 8, 9},
	}
}

func ordersWithISR(isr ...int32) clusterState { return stateWith("orders", allBrokers, isr...) }

func stepOfKind(t *testing.T, name string) scenario.Step {
	t.Helper()
	kind, _ := nemesis.KindNamed(name)
	return scenario.Step{Name: "step", Kind: kind}
}

// wantOnly expects one sentence that has the phrase, or none if the phrase is empty.
func wantOnly(t *testing.T, name string, got []string, phrase string) {
	t.Helper()
	ok := len(got) == 0
	if phrase != "" {
		ok = len(got) == 1 && strings.Contains(got[0], phrase)
	}
	if !ok {
		t.Errorf("%s: got %q, want only %q", name, got, phrase)
	}
}

func TestRisks(t *testing.T) {
	healthy := ordersWithISR(1, 2, 3)
	oneReplica := stateWith("lonely", []int32{1}, 1)
	oneVoter := clusterState{voters: []int32{7}, caughtUp: []int32{7}}
	for name, test := range map[string]struct {
		state         clusterState
		kind          string
		node          int32
		allowBlackout bool
		want          string
	}{
		"a spare replica":        {healthy, "stop", 1, false, ""},
		"one replica":            {oneReplica, "stop", 1, false, "1 partition offline: lonely-0"},
		"one replica elsewhere":  {oneReplica, "stop", 2, false, ""},
		"min ISR 3":              {stateWith("strict", allBrokers, 1, 2, 3), "kill", 2, false, "min ISR: strict-0"},
		"a blackout":             {healthy, "drop", 1, false, "--allow-blackout"},
		"an allowed blackout":    {healthy, "drop", 1, true, ""},
		"a follower's port":      {healthy, "drop", 2, false, ""},
		"the drill's own topic":  {stateWith(drillTopic, allBrokers, 1, 2, 3), "drop", 1, false, ""},
		"a blackout is not more": {oneReplica, "drop", 1, true, "offline"},
		"one voter of three":     {healthy, "kill", 7, false, ""},
		"the only voter":         {oneVoter, "stop", 7, false, "0 of 1 voters"},
		"the only voter's port":  {oneVoter, "drop", 7, false, ""},
	} {
		got := test.state.risks(stepOfKind(t, test.kind), []history.Node{{ID: test.node}}, test.allowBlackout)
		wantOnly(t, name, got, test.want)
	}
}

func TestTheRisksOfARackAreThoseOfAllItsBrokersAtOnce(t *testing.T) {
	risks := func(state clusterState, ids ...int32) []string {
		var rack []history.Node
		for _, id := range ids {
			rack = append(rack, history.Node{ID: id})
		}
		return state.risks(stepOfKind(t, "kill"), rack, false)
	}
	healthy := ordersWithISR(1, 2, 3)
	wantOnly(t, "one replica", risks(healthy, 1, 4), "")
	wantOnly(t, "two replicas", risks(healthy, 1, 2), "below min ISR: orders-0")
	wantOnly(t, "every replica", risks(healthy, 1, 2, 3), "offline: orders-0")
	wantOnly(t, "two voters", risks(healthy, 7, 8), "1 of 3 voters")
	wantOnly(t, "both are planned", ordersWithISR(1).damage([]int32{2, 3}, false), "")
}

func TestProblems(t *testing.T) {
	lagging := ordersWithISR(1, 2, 3)
	lagging.caughtUp = []int32{7, 9}
	internal := stateWith("__consumer_offsets", allBrokers, 1, 2)
	wantOnly(t, "healthy", ordersWithISR(1, 2, 3).problems(), "")
	wantOnly(t, "an internal topic", internal.problems(), "under-replicated: __consumer_offsets-0")
	wantOnly(t, "no leader", ordersWithISR().problems(), "offline")
	wantOnly(t, "a voter", lagging.problems(), "Controller 8")
}

func TestDamage(t *testing.T) {
	wantOnly(t, "the target follows", ordersWithISR(1, 2).damage([]int32{3}, false), "")
	wantOnly(t, "the target leads", ordersWithISR(1).damage([]int32{1}, false), "")
	wantOnly(t, "another follower", ordersWithISR(1).damage([]int32{3}, false), "short of another replica")
	wantOnly(t, "offline", ordersWithISR().damage([]int32{3}, false), "offline")
	wantOnly(t, "an election", ordersWithISR().damage([]int32{3}, true), "")
	wantOnly(t, "offline elsewhere", ordersWithISR().damage([]int32{4}, true), "offline")
}

func TestEveryBrokerMustAgreeThatTheClusterIsHealthy(t *testing.T) {
	full := ordersWithISR(1, 2, 3)
	brokers := []history.Node{{ID: 1, Name: "broker-1"}, {ID: 2, Name: "broker-2"}, {ID: 3, Name: "broker-3"}}
	for name, test := range map[string]struct {
		second clusterState
		err    error
		want   string
	}{
		"all agree":             {full, nil, ""},
		"one knows better":      {ordersWithISR(1, 2), nil, "under-replicated: orders-0"},
		"one is not yet fenced": {clusterState{}, errors.New("refused"), "broker-2 does not answer: refused."},
		"one has no topics yet": {clusterState{}, nil, ""},
	} {
		state := confirmWithBrokers(full, brokers, func(id int32) (clusterState, error) {
			if id == 2 {
				return test.second, test.err
			}
			return full, nil
		})
		wantOnly(t, name, state.problems(), test.want)
		if len(state.partitions) != 1 {
			t.Errorf("%s: the safety checks would see %v", name, state.partitions)
		}
	}
}
