package nemesis

import (
	"context"
	"sync/atomic"
	"time"
)

// lastID numbers faults for the agents. It never restarts, since a cluster may serve one run after another.
var lastID atomic.Int64

// search looks for evidence until it finds some or is told to give up.
type search struct {
	stop  chan struct{}
	done  chan struct{}
	found bool // valid once done
}

// startSearch calls conclude once: with the evidence, or with why there was none.
func startSearch(ctx context.Context, look evidence, conclude func(text string, found bool)) *search {
	s := &search{stop: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(s.done)
		for {
			attempt, cancel := context.WithTimeout(ctx, 3*time.Second)
			text, err := look(attempt)
			cancel()
			if s.found = err == nil; s.found {
				conclude(text, true)
				return
			}
			select {
			case <-time.After(50 * time.Millisecond):
				continue
			case <-s.stop:
			case <-ctx.Done():
			}
			conclude(err.Error(), false)
			return
		}
	}()
	return s
}

func (s *search) giveUp() {
	select {
	case s.stop <- struct{}{}:
	default:
	}
	<-s.done
}

// await gives up when ctx ends, and says whether the evidence was found.
func (s *search) await(ctx context.Context) bool {
	select {
	case <-s.done:
	case <-ctx.Done():
		s.giveUp()
	}
	return s.found
}
