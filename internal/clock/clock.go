// Package clock waits without outliving a context.
package clock

import (
	"context"
	"fmt"
	"time"
)

// Sleep waits for d, and returns false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// WithTimeout is context.WithTimeout, with a cause that says how long it waited.
func WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%s passed", timeout))
}

// Await calls check until it returns nil, and sleeps for pause() in between. If ctx ends first, the error has the cause
// and check's last error.
func Await(ctx context.Context, pause func() time.Duration, check func() error) error {
	var last error
	for {
		err := check()
		if err == nil {
			return nil
		}
		// A check that the end of ctx interrupted has a less useful error than the one before it.
		if last == nil || ctx.Err() == nil {
			last = err
		}
		if !Sleep(ctx, pause()) {
			return fmt.Errorf("%w (%w)", context.Cause(ctx), last)
		}
	}
}

// Every is a pause for Await that stays the same.
func Every(d time.Duration) func() time.Duration { return func() time.Duration { return d } }
