package compare

import (
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
)

func TestTheFeedIsNotTheApplicationsProducer(t *testing.T) {
	run := history.Run{Topics: []history.Topic{{Name: "t"}}}
	if acks, shown := configOf(&run)["producer acks"]; shown {
		t.Errorf("an application that only consumes has acks=%q", acks)
	}
	for ownWrites, want := range map[int64]float64{0: 0, 2: 2} {
		dir := t.TempDir()
		recorder, err := history.Create(dir, run)
		if err != nil {
			t.Fatal(err)
		}
		recorder.Client(history.Client{ID: 1, Harness: true})
		for i := range int64(10) {
			send := history.Send{Client: 1, Value: i, End: time.Duration(i) * time.Second, Outcome: history.Acked}
			if i < ownWrites {
				send.Client = 2
			}
			recorder.Send(send)
		}
		if err := recorder.Close(); err != nil {
			t.Fatal(err)
		}
		rate, err := rateOf(dir)
		if err != nil || (rate == nil) != (want == 0) || (rate != nil && *rate != want) {
			t.Errorf("with %d writes of its own the rate is %v (%v), want %v", ownWrites, rate, err, want)
		}
	}
}
