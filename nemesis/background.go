package nemesis

import (
	"context"
	"time"
)

// HealLastAfter undoes the fault that was injected last once that time has passed, and returns at once.
// A heal that falls due while another fault is being injected or undone waits for that to finish.
func (n *Nemesis) HealLastAfter(ctx context.Context, d time.Duration) {
	f := n.faults[len(n.faults)-1]
	ctx, f.cancelTimer = context.WithCancel(ctx)
	n.timers.Go(func() error {
		defer f.cancelTimer()
		select {
		case <-time.After(d):
		case <-ctx.Done():
			return nil // It was healed early, or Close will heal it.
		}
		n.changing.Lock()
		defer n.changing.Unlock()
		if !f.inForce() {
			return nil
		}
		return n.heal(context.WithoutCancel(ctx), f)
	})
}

// AwaitTimedHeals waits until every fault given to HealLastAfter has been undone, or its context has ended.
func (n *Nemesis) AwaitTimedHeals() error { return n.timers.Wait() }
