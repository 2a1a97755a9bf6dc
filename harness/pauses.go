package harness

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/reason"
)

const (
	pauseCheckEvery = 100 * time.Millisecond
	// shortestPause is long enough to matter to a timed assertion or a drill's checkpoint.
	shortestPause = 250 * time.Millisecond
	// starvedAfter is long enough to expire a broker's session under the lab's timers.
	starvedAfter = 2 * time.Second
)

// pauseMeter adds up the time in which this process did not run, as when it was stopped or got no CPU.
type pauseMeter struct {
	starved atomic.Bool

	mu        sync.Mutex
	lastCheck time.Time
	total     time.Duration
}

// watchForPauses checks for pauses in the background, until stop is called.
func (j *journal) watchForPauses() (stop func()) {
	j.pauses.lastCheck = time.Now()
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		for clock.Sleep(ctx, pauseCheckEvery) {
			j.timePaused()
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// timePaused records any pause since the last check, and returns the total so far. A step calls it too,
// because after a pause the step may well run before the background check does.
func (j *journal) timePaused() time.Duration {
	meter := &j.pauses
	meter.mu.Lock()
	defer meter.mu.Unlock()
	// The wall clock goes on while a laptop sleeps, and the monotonic one does not.
	gap := max(time.Since(meter.lastCheck), time.Since(meter.lastCheck.Round(0)))
	meter.lastCheck = time.Now()
	switch {
	case gap > starvedAfter:
		meter.starved.Store(true)
		j.doubt(reason.Starved, history.Starved, pausedError(gap))
		meter.total += gap
	case gap > pauseCheckEvery+shortestPause:
		j.Event(history.Event{Paused: gap})
		meter.total += gap
	}
	return meter.total
}

func pausedError(paused time.Duration) error {
	return fmt.Errorf("the harness did not run for %s", paused.Round(100*time.Millisecond))
}
