package explain_test

import (
	"slices"
	"testing"

	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
)

func TestTimeInWhichTheHarnessDidNotRunIsNotBlamedOnAFault(t *testing.T) {
	starved := history.Event{Time: 10990 * ms, Doubt: history.Starved + ": the harness did not run for 10.1s"}
	for name, c := range map[string]struct {
		events  []history.Event
		shares  []explain.Share
		phrases []string
	}{
		"a delay": {
			[]history.Event{fault("broker-2", history.SlowsNetwork), starved},
			[]explain.Share{{Start: 1, Seconds: 0.01, PausedSeconds: 9.99}},
			[]string{"For 10.0 s of this time the harness itself did not run", "CPU to spare", "not: slow network"},
		},
		"a fault that would block writes": {
			[]history.Event{fault("broker-1", history.CutsClients), starved},
			[]explain.Share{{Start: 1, Seconds: 0.01, PausedSeconds: 9.99}},
			[]string{"the harness itself did not run", "not: cut off", "not: until healed"},
		},
		"a short pause": {
			[]history.Event{fault("broker-1", history.CutsClients), {Time: 5000 * ms, Paused: 1500 * ms}},
			[]explain.Share{{
				Fault: 1, Summary: "fault on broker-1", Start: 1, Seconds: 8.5, PausedSeconds: 1.5, UntilHealed: true,
			}},
			[]string{"Clients were cut off", "For 1.5 s of this time the harness itself did not run"},
		},
		"a pause before the outage": {
			[]history.Event{{Time: 900 * ms, Paused: 800 * ms}, fault("broker-2", history.SlowsNetwork)},
			nil,
			[]string{"slow network", "not: harness"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := scripted(t, "all", func(r *history.Recorder) {
				for _, e := range c.events {
					r.Event(e)
				}
				r.Send(waitingWrite(1001*ms, 11000*ms))
			})
			if got := explain.Shares(h, tenSeconds); !slices.Equal(got, c.shares) {
				t.Errorf("the shares are %+v, want %+v", got, c.shares)
			}
			_, remedy, err := explain.Diagnose(t.Context(), h, []explain.Gap{tenSeconds}, 5000*ms)
			must(t, err)
			wantText(t, remedy.Why+remedy.Fix, c.phrases...)
		})
	}
}
