package nemesis

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ackproof/ackproof/history"
)

// harmless is a fault that changes nothing.
type harmless struct{}

func (harmless) inject(context.Context, *Env) (injected, error) {
	return injected{prove: fixedEvidence("in force", nil), undo: func(context.Context) error { return nil }}, nil
}

func TestBackgroundFaultsOverlapAndHealOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, started := t.Context(), time.Now()
		n := New(Env{}, func() time.Duration { return time.Since(started) }, func(history.Fault) {})
		names := []string{"long", "short", "cut-short"}
		for i, hold := range []time.Duration{6 * time.Second, 2 * time.Second, time.Hour} {
			if err := n.Inject(ctx, "harmless", names[i], harmless{}); err != nil {
				t.Fatal(err)
			}
			n.HealLastAfter(ctx, hold)
			time.Sleep(time.Second)
		}
		if err := n.Heal(ctx, "cut-short"); err != nil {
			t.Fatal(err)
		}
		if err := n.AwaitTimedHeals(); err != nil || n.InForce() || time.Since(started) != 6*time.Second {
			t.Errorf("after %s: error %v, in force %t", time.Since(started), err, n.InForce())
		}
		var ends []float64
		for _, name := range names {
			ends = append(ends, n.Follow(name)(ctx).End.Seconds())
		}
		if !slices.Equal(ends, []float64{6, 3, 3}) {
			t.Errorf("the faults ended at %v", ends)
		}
		if err := n.Close(ctx); err != nil {
			t.Error(err)
		}
	})
}
