package clients

import (
	"slices"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
)

func TestTheRestartsOfAClientAreOneEntry(t *testing.T) {
	member := func(run, commit string, interval time.Duration) history.Client {
		return history.Client{
			Software: "java", ClientID: "count-" + run + "-1f2e-4a5b-8c7d-0123456789ab-consumer",
			Isolation: history.ReadCommitted, Commit: commit, CommitInterval: interval,
		}
	}
	h := &history.History{Workload: history.Workload{Application: &history.Application{}}}
	h.Clients = map[int64]history.Client{
		1: member("aaaaaaaa", "", 0),
		2: member("bbbbbbbb", history.CommitsPlainly, 0),
		3: member("cccccccc", history.CommitsLate, time.Second),
		4: member("dddddddd", history.CommitsPlainly, 2*time.Second),
		5: member("eeeeeeee", history.CommitsEarly, 0),
	}
	entry := Client{Software: "java", ClientID: "count-{uuid}-consumer", Isolation: history.ReadCommitted}
	want := []Client{entry, entry}
	want[0].Commit, want[0].CommitInterval, want[1].Commit = history.CommitsLate, 1, history.CommitsEarly
	if got := Of(h); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
