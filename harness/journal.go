package harness

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// Progress receives what a run is doing, so that the user can see what it is waiting for.
type Progress interface {
	// Doing starts a piece of work. If status is not nil, it says at any moment how far the work has come.
	Doing(what string, status func() string)
	// Note reports something that has happened.
	Note(line string)
}

// clockedProgress is a Progress that puts a time on its lines. It is given the zero of each run's clock,
// so that those times are the ones in the run's reports and logs.
type clockedProgress interface {
	StartClock(zero time.Time)
}

// journal writes the events that a scenario's cases share, such as faults and nodes' logs, into the history of each.
// It also keeps the run's clock.
type journal struct {
	started   time.Time
	progress  Progress
	recorders []*history.Recorder
	// awaitedLogs are the texts that steps look for in the nodes' logs.
	awaitedLogs []string
	pauses      pauseMeter

	mu sync.Mutex
	// logged has the time at which each awaited text was last seen.
	logged  map[loggedText]time.Duration
	faults  map[int]history.Fault
	doubted bool
	// dataDestroyed is set by a fault that destroys data, which may have been in Kafka's own topics.
	dataDestroyed bool
}

type loggedText struct{ node, text string }

func newJournal(progress Progress) *journal {
	started := time.Now()
	if clocked, ok := progress.(clockedProgress); ok {
		clocked.StartClock(started)
	}
	return &journal{
		started:  started,
		progress: progress,
		logged:   map[loggedText]time.Duration{},
		faults:   map[int]history.Fault{},
	}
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
	for _, text := range j.awaitedLogs {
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

// doubt records why no case of the run can pass. It does nothing with a nil error.
func (j *journal) doubt(code reason.Code, what string, err error) {
	j.doubtIn(j.recorders, code, what, err)
}

func (j *journal) doubtIn(recorders []*history.Recorder, code reason.Code, what string, err error) {
	if err == nil {
		return
	}
	if errors.Is(err, context.Canceled) { // Only the caller cancels a run; every time-out has a cause of its own.
		code = reason.Interrupted
	}
	text := fmt.Sprintf("%s: %v", what, err)
	j.mu.Lock()
	j.doubted = true
	j.mu.Unlock()
	for _, recorder := range recorders {
		recorder.Event(history.Event{Time: j.now(), Code: code, Doubt: text})
	}
	j.progress.Note(text)
}

// fault records a change in a fault, and tells the user when the fault starts and when it ends.
func (j *journal) fault(fault history.Fault) {
	j.Event(history.Event{Fault: &fault})
	j.mu.Lock()
	defer j.mu.Unlock()
	before, known := j.faults[fault.ID]
	j.faults[fault.ID] = fault
	j.dataDestroyed = j.dataDestroyed || fault.Has(history.LosesDisk, history.LosesUnsynced)
	ended := fault.End != before.End
	switch {
	case !known && fault.Summary != "":
		j.progress.Note("fault: " + fault.Summary)
	case ended && fault.Proven:
		j.progress.Note(fmt.Sprintf("%s is over; proof that it held: %s", fault.Kind, fault.Proof))
	case ended:
		j.progress.Note(fmt.Sprintf("%s is over, and NOT PROVEN: %s", fault.Kind, fault.Proof))
	}
}

func (j *journal) sawFault() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.faults) > 0
}

// unprovenFault returns an error if a fault has ended without proof, since the run then cannot pass.
func (j *journal) unprovenFault() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, fault := range j.faults {
		if fault.End != 0 && !fault.Proven {
			return fmt.Errorf("the %s fault was not proven", fault.Kind)
		}
	}
	return nil
}

// clusterIsReusable says whether the cluster is still fit for another scenario.
func (j *journal) clusterIsReusable(afterDataLoss bool) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !j.doubted && (!j.dataDestroyed || afterDataLoss)
}
