package broker

import (
	"slices"
	"testing"

	"github.com/ackproof/ackproof/history"
)

var p0 = history.Partition{Topic: "t"}

func viewOf(leader, epoch int32, isr ...int32) brokerView {
	return brokerView{3, 0, map[history.Partition]history.PartitionState{
		p0: {Partition: p0, Leader: leader, Epoch: epoch, Replicas: []int32{1, 2, 3}, ISR: isr},
	}}
}

func TestStaleViewsNeverWin(t *testing.T) {
	c := unstarted(DefaultSpec())
	for i, step := range []struct {
		from   int32
		view   brokerView
		leader int32
		isr    []int32
	}{
		{1, viewOf(1, 0, 1, 2, 3), 1, []int32{1, 2, 3}},
		{3, viewOf(1, 0, 1, 2, 3), 1, []int32{1, 2, 3}},
		{1, viewOf(1, 0, 1, 2), 1, []int32{1, 2}},
		{3, viewOf(1, 0, 1, 2, 3), 1, []int32{1, 2}}, // Broker 3 is cut off, and repeats its old view.
		{2, viewOf(2, 1, 2), 2, []int32{2}},
		{1, viewOf(1, 0, 1), 2, []int32{2}}, // Broker 1 is deposed, and still names itself.
	} {
		c.sawBroker(c.node(step.from), step.view, true)
		if got, _ := c.Partition(p0); got.Leader != step.leader || !slices.Equal(got.ISR, step.isr) {
			t.Fatalf("step %d: got %+v", i, got)
		}
	}
	for _, n := range c.brokers() {
		c.sawBroker(n, brokerView{}, true)
	}
	if _, known := c.Partition(p0); known {
		t.Error("a topic that every broker forgot is still there")
	}
}

func TestALateViewDoesNotUndoTheLeaders(t *testing.T) {
	type report struct {
		from int32
		isr  []int32
	}
	for name, test := range map[string]struct {
		reports []report
		silent  int32
		want    []int32
	}{
		"a follower is one change behind": {
			reports: []report{{1, []int32{1, 3}}, {1, []int32{1}}, {3, []int32{1, 3}}},
			want:    []int32{1},
		},
		"a follower shows a change that no other poll saw": {
			reports: []report{{1, []int32{1}}, {3, []int32{1, 3}}},
			want:    []int32{1},
		},
		"a follower is ahead of a leader that is cut off": {
			reports: []report{{2, []int32{1, 2}}},
			want:    []int32{1, 2},
		},
		"a follower is the only one that answers": {
			reports: []report{{1, []int32{1, 3}}, {3, []int32{3}}},
			silent:  1,
			want:    []int32{3},
		},
	} {
		c := unstarted(DefaultSpec())
		for _, n := range c.brokers() {
			c.sawBroker(n, viewOf(1, 0, 1, 2, 3), true)
		}
		for _, r := range test.reports {
			c.sawBroker(c.node(r.from), viewOf(1, 0, r.isr...), true)
			if r.from == test.silent {
				c.sawBroker(c.node(r.from), brokerView{}, false)
			}
		}
		if got, _ := c.Partition(p0); !slices.Equal(got.ISR, test.want) {
			t.Errorf("%s: the ISR is %v, want %v", name, got.ISR, test.want)
		}
	}
}

func TestAPausedZooKeeperControllerIsNotElectedByWakingUp(t *testing.T) {
	c := unstarted(DefaultSpec())
	for _, n := range c.brokers() {
		n.running = func() bool { return true }
	}
	for i, step := range []struct {
		from             int32
		claims, answered bool
		want             history.Controller
	}{
		{1, true, true, history.Controller{ID: 1, Epoch: 1}},
		{1, false, false, noController},
		{2, true, true, history.Controller{ID: 2, Epoch: 2}},
		{1, true, true, history.Controller{ID: 2, Epoch: 2}}, // Broker 1 has not yet heard of its successor.
		{1, false, true, history.Controller{ID: 2, Epoch: 2}},
		{1, true, true, history.Controller{ID: 1, Epoch: 3}},
	} {
		c.sawBrokerClaim(c.node(step.from), step.claims, step.answered)
		if got := c.ActiveController(); got != step.want {
			t.Fatalf("step %d: got %+v, want %+v", i, got, step.want)
		}
	}
}
