package broker

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
)

var p0 = history.Partition{Topic: "t"}

func viewOf(leader, epoch int32, isr ...int32) brokerView {
	return brokerView{3, 0, map[history.Partition]history.PartitionState{
		p0: {Partition: p0, Leader: leader, Epoch: epoch, Replicas: []int32{1, 2, 3}, ISR: isr},
	}}
}

func unstarted(spec Spec) *labCluster {
	c, _ := (&Lab{}).addCluster(newEnvironment(nil), spec, Discard{})
	return c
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
		{3, viewOf(1, 0, 1, 2, 3), 1, []int32{1, 2}}, // cut off, it repeats itself
		{2, viewOf(2, 1, 2), 2, []int32{2}},
		{1, viewOf(1, 0, 1), 2, []int32{2}}, // a deposed leader
	} {
		c.observer.sawBroker(c.node(step.from), step.view, true)
		if got, _ := c.Partition(p0); got.Leader != step.leader || !slices.Equal(got.ISR, step.isr) {
			t.Fatalf("step %d: got %+v", i, got)
		}
	}
	for _, n := range c.brokers() {
		c.observer.sawBroker(n, brokerView{}, true)
	}
	if _, known := c.Partition(p0); known {
		t.Error("a topic that every broker forgot is still there")
	}
}

func TestPropertiesKeepValuesWhole(t *testing.T) {
	got := string(properties(map[string]string{"a b=c": " C:\\é\nlisteners=x"}))
	if want := `a\ b\=c=\ C:\\\u00e9\u000alisteners=x` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheUsersSettingsWinOverLabTimers(t *testing.T) {
	spec := DefaultSpec()
	spec.Config = map[string]string{"replica.lag.time.max.ms": "9000"}
	c := unstarted(spec)
	file, listed := string(c.labNodes[0].serverFile().Data), strings.Join(spec.LabSettings(), " ")
	if !strings.Contains(file, "replica.lag.time.max.ms=9000\n") || strings.Contains(listed, "replica.lag") || !strings.Contains(listed, "broker.session.timeout.ms=3000") {
		t.Errorf("the lab lists %s, and wrote:\n%s", listed, file)
	}
	if spec.Timers, spec.JVM = "default", "stock"; spec.LabSettings() != nil {
		t.Errorf("with Kafka's defaults the lab still sets %v", spec.LabSettings())
	}
}

func TestDialReachesOnlyTheLabsNodes(t *testing.T) {
	c := unstarted(DefaultSpec())
	for _, address := range []string{"broker-4:9092", "localhost:9092", "broker-1"} {
		if _, err := c.connection.Dial(t.Context(), "tcp", address); err == nil || !strings.Contains(err.Error(), "not a node of this lab") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func batch(first int64, records uint32, filler byte) []byte {
	b := slices.Repeat([]byte{filler}, 70)
	binary.BigEndian.PutUint64(b, uint64(first))
	binary.BigEndian.PutUint32(b[8:], uint32(len(b)-12))
	binary.BigEndian.PutUint32(b[23:], records-1)
	return b
}

func TestDigestSeesContentAndNotHowItWasFetched(t *testing.T) {
	a, b, c := batch(0, 1000, 'a'), batch(1000, 100, 'b'), batch(1100, 5, 'c')
	whole, pieces, other := history.ReplicaLog{Below: 1105}, history.ReplicaLog{Below: 1105}, history.ReplicaLog{Below: 1105}
	digest(&whole, slices.Concat(a, b, c, batch(1105, 1, 'z')))
	if next := digest(&pieces, slices.Concat(a, b[:40])); next != 1000 {
		t.Errorf("a batch that was cut short counted: next is %d", next)
	}
	digest(&pieces, slices.Concat(b, c))
	digest(&other, slices.Concat(a, b, batch(1100, 5, 'x')))
	if len(whole.Spans) != 2 || !slices.Equal(whole.Spans, pieces.Spans) || whole.Spans[0] != other.Spans[0] || whole.Spans[1] == other.Spans[1] {
		t.Errorf("whole %v, in pieces %v, another log %v", whole.Spans, pieces.Spans, other.Spans)
	}
}
