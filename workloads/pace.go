package workloads

import (
	"context"
	"time"

	"github.com/ackproof/ackproof/internal/clock"
)

// Under a rate limit, the schedule takes at most four fifths of it, and catching up nine tenths.
// The rest is left for the writes that are in flight, so that the load stays even and a backlog does shrink.
const (
	scheduleShare = 0.8
	catchUpShare  = 0.9
	// timerSlack is how far a timer may overshoot without slowing a producer that is catching up.
	timerSlack = 10 * time.Millisecond
)

// pace is one producer's share of the rate, as a fixed schedule. After a stall the producer catches up.
type pace struct {
	w        *Workload
	interval time.Duration
	due      time.Duration

	// Under a rate limit, catchUp is the interval of overdue writes, and earliest is when the next one may start.
	catchUp  time.Duration
	earliest time.Duration
}

func (w *Workload) newPace() *pace {
	p := &pace{w: w, due: w.now()}
	if w.spec.Rate > 0 {
		p.interval = time.Second * time.Duration(w.spec.Producers) / time.Duration(w.spec.Rate)
	}
	if w.limit != nil {
		atLimit := float64(time.Second) * float64(w.spec.Producers) / float64(w.env.MaxRate)
		p.interval = max(p.interval, time.Duration(atLimit/scheduleShare))
		p.catchUp = time.Duration(atLimit / catchUpShare)
	}
	return p
}

// next waits for the next write's turn, and says how long ago that write was due.
// more is false once the producers are asked to finish.
func (p *pace) next() (now, late time.Duration, more bool) {
	finishing := p.w.producers.finishing
	if p.interval == 0 {
		return p.w.now(), 0, finishing.Err() == nil
	}
	start := max(p.due, p.earliest, p.w.limit.acquire(finishing))
	now = p.w.now()
	if now < start {
		clock.Sleep(finishing, start-now)
		now = p.w.now()
	}
	late = max(0, now-p.due)
	p.due += p.interval
	p.earliest = max(p.earliest, now-timerSlack) + p.catchUp
	return now, late, finishing.Err() == nil
}

// rateLimit bounds the writes that reach the cluster in any second, over all producers. Pacing their starts is not
// enough, because a client buffers writes during an outage and sends them all when it ends. So each write holds
// a slot from its start until one second after its outcome. A nil rateLimit limits nothing.
type rateLimit struct {
	// free has, for each slot that no open write holds, the time from which it can be used.
	free chan time.Duration
}

func newRateLimit(perSecond int) *rateLimit {
	l := &rateLimit{free: make(chan time.Duration, perSecond)}
	for range perSecond {
		l.free <- 0
	}
	return l
}

// acquire takes a slot, and returns the time before which its write must not start. If ctx ends, it takes none.
func (l *rateLimit) acquire(ctx context.Context) time.Duration {
	if l == nil {
		return 0
	}
	select {
	case from := <-l.free:
		return from
	case <-ctx.Done():
		return 0
	}
}

// release gives back the slot of a write that ended at that time.
func (l *rateLimit) release(ended time.Duration) {
	if l != nil {
		l.free <- ended + time.Second
	}
}

// coolDown keeps the final read's own writes out of the second in which the workload ended.
func (l *rateLimit) coolDown(ctx context.Context) {
	if l != nil {
		clock.Sleep(ctx, time.Second)
	}
}
