package harness

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/ackproof/ackproof/history"
)

// takeAllSteps takes the steps once or, in a soak, again and again. Each round starts on a healthy cluster, as the
// first does, and the round that is under way when the time is up is finished.
func (r *run) takeAllSteps(ctx context.Context) error {
	r.journal.Event(history.Event{Phase: "steps"})
	if r.soakStarted.IsZero() {
		return r.takeSteps(ctx)
	}
	for round := 1; time.Since(r.soakStarted) < r.scenario.Overrides.Soak || round == 1; round++ {
		r.progress.Note(fmt.Sprintf("== round %d: %s", round, r.writeCounts()))
		err := r.takeSteps(ctx)
		if err == nil {
			err = r.withTimeout(ctx, func(ctx context.Context) error {
				return cmp.Or(r.nemesis.Heal(ctx, ""), r.cluster.AwaitHealthy(ctx), r.awaitWrites(ctx))
			})
		}
		if err := cmp.Or(err, r.journal.unprovenFault()); err != nil {
			return fmt.Errorf("round %d: %w", round, err)
		}
	}
	return nil
}

// soakProgress is the end of a status line. It is empty outside a soak.
func (r *run) soakProgress() string {
	if r.soakStarted.IsZero() {
		return ""
	}
	return fmt.Sprintf(" (%s of %s)", time.Since(r.soakStarted).Round(time.Second), r.scenario.Overrides.Soak)
}
