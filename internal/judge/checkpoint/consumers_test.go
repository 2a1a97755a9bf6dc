package checkpoint

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// readEverySecond saves a minute of writes, one a second. At each second, the consumer reads the offset that
// offsetAt gives, or nothing if that is negative.
func readEverySecond(t *testing.T, step history.DrillStep, offsetAt func(second int64) int64) readTimes {
	dir, partition := filepath.Join(t.TempDir(), "drill"), history.Partition{Topic: "orders"}
	recorder, err := history.Create(dir, history.Run{Drill: &history.Drill{Steps: []history.DrillStep{step}}})
	if err != nil {
		t.Fatal(err)
	}
	for second := range int64(60) {
		at := time.Duration(second) * time.Second
		recorder.Send(history.Send{Partition: partition, Value: second, Start: at, End: at, Outcome: history.Acked})
		if offset := offsetAt(second); offset >= 0 {
			records := []history.Record{{Offset: offset, Value: offset}}
			recorder.Poll(history.Poll{Partition: partition, Start: at, End: at, Records: records})
		}
	}
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	h, err := history.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close() //nolint:errcheck // It is only read.
	reads, err := findReadTimes(t.Context(), h)
	if err != nil {
		t.Fatal(err)
	}
	return reads
}

func TestConsumerRecovery(t *testing.T) {
	step := history.DrillStep{Name: "kill", ConsumerRecovery: 15 * time.Second}
	window := Window{Fault: history.Fault{Step: "kill", Start: 10 * time.Second}, Until: 20 * time.Second}
	recovered := Checkpoint{Verdict: checker.Pass, Seconds: new(2.0)}
	unmeasured := Checkpoint{Verdict: checker.NotMeasured}
	untilHealed := Checkpoint{Verdict: checker.OverBudget, Seconds: new(12.0), UntilHealed: true}
	between := func(from, to, offset int64) func(int64) int64 {
		return func(second int64) int64 {
			if second > from && second < to {
				return offset
			}
			return second
		}
	}
	for name, test := range map[string]struct {
		offsetAt  func(int64) int64
		producers Checkpoint
		verdict   checker.Verdict
		figure    string
	}{
		"back in time":              {between(10, 14, -1), recovered, checker.Pass, "4.00 s"},
		"long after the producers":  {between(10, 40, -1), recovered, checker.OverBudget, "30.00 s"},
		"reading old records again": {between(10, 40, 3), recovered, checker.OverBudget, "30.00 s"},
		"never back":                {between(11, 99, -1), recovered, checker.OverBudget, "48.00 s"},
		"stalled by the next fault": {between(19, 50, -1), recovered, checker.Pass, "1.00 s"},
		"no read before the fault":  {between(-1, 12, -1), recovered, checker.NotMeasured, ""},
		"owed to a short fault":     {between(10, 22, -1), untilHealed, checker.NotMeasured, ""},
		"producers not measured":    {between(10, 14, -1), unmeasured, checker.NotMeasured, ""},
	} {
		reads := readEverySecond(t, step, test.offsetAt)
		d := drill{History: &history.History{}, windows: []Window{window}, reads: reads}
		if got := d.consumerRecovery(step, test.producers); got.Verdict != test.verdict || got.Figure() != test.figure {
			t.Errorf("%s: got %s with %q, want %s with %q", name, got.Verdict, got.Figure(), test.verdict, test.figure)
		}
	}
}

func TestAStallThatNeverEndedDoesNotPass(t *testing.T) {
	stalled := progress{reads: []time.Duration{time.Second, 11 * time.Second}, lastWrite: 14 * time.Second}
	window := Window{Fault: history.Fault{Start: 10 * time.Second}, Until: 15 * time.Second}
	if wait, isOver := stalled.longestWait(window, time.Second); isOver || wait != 3*time.Second {
		t.Errorf("got a wait of %s, which is over: %t", wait, isOver)
	}
}
