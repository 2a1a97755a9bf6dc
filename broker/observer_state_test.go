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
