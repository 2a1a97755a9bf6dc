package checker

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// Linearizability says whether each partition behaved as one append-only log.
type Linearizability struct {
	Verdict LinearizabilityVerdict `json:"verdict"`
	// Checked is how many appends Porcupine saw, sentinels included.
	Checked int64 `json:"checked"`
	// Violation is the first that no anomaly confirms, or else the first that Porcupine found, or nil.
	Violation *Violation `json:"violation,omitempty"`
}

// LinearizabilityVerdict is the answer on which Porcupine and the linear pass agree.
type LinearizabilityVerdict string

// The verdict is Undecided when they disagree, when Porcupine timed out, and when there are no appends
// or no real times.
const (
	Linearizable LinearizabilityVerdict = "ok"
	Violated     LinearizabilityVerdict = "violated"
	Undecided    LinearizabilityVerdict = "unknown"
)

const (
	// windowTimeout is generous, since a window takes well under a millisecond.
	windowTimeout = 30 * time.Second
	// gcEvery counts appends. Porcupine makes much garbage, and left alone the collector would let it grow as
	// large as the index. A collection is cheap, since the table of writes has no pointers.
	gcEvery = 1 << 16
)

func (c *check) checkLinearizability(ctx context.Context) error {
	legal := make([]bool, len(c.logs))
	var linearPass sync.WaitGroup
	linearPass.Go(func() {
		for i := 0; i < len(c.logs) && ctx.Err() == nil; i++ {
			legal[i] = linearizable(c.steps(c.logs[i]), c.logs[i].complete())
		}
	})
	searched, err := c.search(ctx, windowSize)
	linearPass.Wait()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	c.compareWithLinearPass(searched, legal)
	return nil
}

// search is the result of Porcupine's search in one partition.
type search struct {
	mu       sync.Mutex
	appends  int64
	timedOut bool
	// illegal is the first window that is not linearizable, and number is its number among all windows.
	illegal *window
	number  int
}

func (s *search) add(number int, w *window, result porcupine.CheckResult) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.appends += int64(len(w.appends))
	s.timedOut = s.timedOut || result == porcupine.Unknown
	if result == porcupine.Illegal && (s.illegal == nil || number < s.number) {
		s.illegal = w
		s.number = number
	}
}

// search has Porcupine check every window of every partition, on all cores. The result is in the order of logs.
func (x *index) search(ctx context.Context, size int) ([]search, error) {
	type job struct {
		*window
		number int
		result *search
	}
	jobs := make(chan job, 256)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			var ops []porcupine.Operation
			for j := range jobs {
				ops = j.operations(ops[:0])
				j.result.add(j.number, j.window, porcupine.CheckOperationsTimeout(logModel, ops, windowTimeout))
			}
		})
	}
	defer workers.Wait()
	defer close(jobs)

	searches := make([]search, len(x.logs))
	number, uncollected := 0, 0
	for i, log := range x.logs {
		for w := range windows(x.steps(log), log.complete(), size) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			number++
			jobs <- job{w, number, &searches[i]}
			uncollected += len(w.appends)
			if uncollected >= gcEvery {
				uncollected = 0
				runtime.GC()
			}
		}
	}
	return searches, nil
}

// compareWithLinearPass believes an answer only if Porcupine and the linear pass both give it.
func (c *check) compareWithLinearPass(searches []search, passed []bool) {
	result := &c.result.Linearizability
	var timedOut, disputed, unconfirmed []string
	for i, log := range c.logs {
		s := &searches[i]
		result.Checked += s.appends
		legal := passed[i]
		porcupineLegal := s.illegal == nil
		switch {
		case porcupineLegal && s.timedOut:
			timedOut = append(timedOut, log.id.String())
		case legal != porcupineLegal:
			disputed = append(disputed, log.id.String())
		case !legal && !c.confirmsViolation(log):
			if len(unconfirmed) == 0 {
				result.Violation = newViolation(log.id, s.illegal)
			}
			unconfirmed = append(unconfirmed, log.id.String())
		case !legal && result.Violation == nil:
			result.Violation = newViolation(log.id, s.illegal)
		}
	}
	if len(unconfirmed) > 0 {
		c.doubtAbout(reason.Reason{Code: reason.NotLinearizable, Partitions: unconfirmed},
			"The appends to %s are not linearizable, but no anomaly could be confirmed there.",
			text.Listed(unconfirmed))
	}
	if len(timedOut) > 0 {
		c.doubtAbout(reason.Reason{Code: reason.LinearizabilityUndecided, Partitions: timedOut},
			"Porcupine timed out on %s.", text.Listed(timedOut))
	}
	if len(disputed) > 0 {
		c.doubtAbout(reason.Reason{Code: reason.LinearizabilityUndecided, Partitions: disputed},
			"Porcupine and the linear pass disagree on %s, which is a bug in ackproof.", text.Listed(disputed))
	}
	switch {
	case result.Violation != nil:
		result.Verdict = Violated
	case len(timedOut)+len(disputed) > 0 || result.Checked == 0 || c.history.Untimed:
		result.Verdict = Undecided
	default:
		result.Verdict = Linearizable
	}
}

// confirmsViolation says that the partition has an anomaly that can make its appends not linearizable.
func (c *check) confirmsViolation(log *partitionLog) bool {
	// Only one write at two offsets does. A record that was sent again is two appends, and both are legal.
	if len(log.copies) > 0 {
		return true
	}
	violations := []string{LostWrite, OffsetConflict, RealtimeOrder, Phantom, AbortedRead}
	return slices.ContainsFunc(violations, func(kind string) bool {
		return c.found[findingKey{kind: kind, log: log}] != nil
	})
}
