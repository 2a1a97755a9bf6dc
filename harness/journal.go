package harness

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ackproof/ackproof/history"
)

// Progress is told what a run is doing, so that nothing waits in silence.
type Progress interface {
	// Doing starts a piece of work. status, if not nil, says at any moment how far it has come.
	Doing(what string, status func() string)
	// Note is something that has happened.
	Note(line string)
}

// journal writes what is common to a scenario's cases into the history of each, on one clock.
type journal struct {
	started   time.Time
	progress  Progress
	recorders []*history.Recorder
	awaited   []string // the texts that steps look for in the brokers' logs

	starved atomic.Bool

	mu      sync.Mutex
	logged  map[loggedText]time.Duration // when each was last seen
	told    map[int]history.Fault
	doubted bool
	scarred bool // a fault destroyed data, perhaps in Kafka's own topics
}

type loggedText struct{ node, text string }

func newJournal(progress Progress) *journal {
	return &journal{started: time.Now(), progress: progress, logged: map[loggedText]time.Duration{}, told: map[int]history.Fault{}}
}

func (j *journal) now() time.Duration { return time.Since(j.started) }

func (j *journal) Event(event history.Event) {
	event.Time = j.now()
	for _, recorder := range j.recorders {
		recorder.Event(event)
	}
}

func (j *journal) Log(node, line string) {
	at := j.now()
	for _, recorder := range j.recorders {
		recorder.Log(node, at, line)
	}
	for _, text := range j.awaited {
		if strings.Contains(line, text) {
			j.mu.Lock()
			j.logged[loggedText{node, text}] = at
			j.mu.Unlock()
		}
	}
}

func (j *journal) loggedSince(node, text string, since time.Duration) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	at, seen := j.logged[loggedText{node, text}]
	return seen && at >= since
}

// doubt records why the run cannot pass. It does nothing with a nil error.
func (j *journal) doubt(what string, err error) { j.doubtIn(j.recorders, what, err) }

func (j *journal) doubtIn(recorders []*history.Recorder, what string, err error) {
	if err == nil {
		return
	}
	reason := fmt.Sprintf("%s: %v", what, err)
	j.mu.Lock()
	j.doubted = true
	j.mu.Unlock()
	for _, recorder := range recorders {
		recorder.Event(history.Event{Time: j.now(), Doubt: reason})
	}
	j.progress.Note(reason)
}

func (j *journal) fault(fault history.Fault) {
	j.Event(history.Event{Fault: &fault})
	j.mu.Lock()
	defer j.mu.Unlock()
	before, known := j.told[fault.ID]
	j.told[fault.ID] = fault
	j.scarred = j.scarred || fault.Has(history.LosesDisk, history.LosesUnsynced)
	switch {
	case !known && fault.Summary != "":
		j.progress.Note("fault: " + fault.Summary)
	case fault.End != before.End && fault.Proven:
		j.progress.Note(fmt.Sprintf("%s is over; proof that it held: %s", fault.Kind, fault.Proof))
	case fault.End != before.End:
		j.progress.Note(fmt.Sprintf("%s is over, and NOT PROVEN: %s", fault.Kind, fault.Proof))
	}
}

func (j *journal) sawFault() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.told) > 0
}

// pristine says whether the cluster is fit for another scenario.
func (j *journal) pristine() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !j.doubted && !j.scarred
}

// starvedAfter is long enough to expire a broker's session under the lab's timers.
const starvedAfter = 2 * time.Second

// watchForStarvation doubts a run in which this process, and so probably the brokers, got no CPU for a while.
func (j *journal) watchForStarvation(ctx context.Context) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for last := time.Now(); ; last = time.Now() {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// The wall clock goes on while a laptop sleeps, and the monotonic one does not.
		if gap := max(time.Since(last), time.Since(last.Round(0))); gap > starvedAfter {
			j.starved.Store(true)
			j.doubt(history.Starved, fmt.Errorf("the harness did not run for %s", gap.Round(100*time.Millisecond)))
		}
	}
}
