package clock_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ackproof/ackproof/internal/clock"
)

func TestASleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		if !clock.Sleep(ctx, time.Second) || time.Since(start) != time.Second {
			t.Errorf("a second's sleep ended after %s", time.Since(start))
		}
		if clock.Sleep(ctx, time.Hour) || time.Since(start) != time.Minute {
			t.Errorf("a sleep in a context of a minute ended after %s", time.Since(start))
		}
	})
}
