package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/host"
)

// Janitor is the detached process that removes a lab if its owner dies.
func Janitor(pipe io.Reader, runtime, lab string) error {
	return broker.Janitor(pipe, lab, func(ctx context.Context) (broker.Runtime, error) {
		return openRuntime(ctx, runtime)
	})
}

// mentionLeftovers tells the user of what dead runs left, which takes memory and CPU from this one.
func mentionLeftovers(ctx context.Context, runtime broker.Runtime, progress Progress) {
	labs, _ := runtime.Leftovers(ctx) // A runtime that cannot list them fails again when the lab starts.
	for _, lab := range slices.Sorted(maps.Keys(labs)) {
		if host.OwnerOf(lab) == host.OwnerDead {
			progress.Note(fmt.Sprintf("a dead run left lab %s behind; `ackproof clean` removes it", lab))
		}
	}
}

// Clean removes what dead runs left, and leaves live ones alone. It says what it does.
func Clean(ctx context.Context, say func(string)) error {
	var runtimes []broker.Runtime
	for _, name := range Runtimes() {
		runtime, err := openRuntime(ctx, name)
		if err != nil {
			say("not looked at: " + withoutCannotRun(err))
			continue
		}
		runtimes = append(runtimes, runtime)
	}
	return cleanRuntimes(ctx, runtimes, say)
}

// cleanRuntimes looks for leftovers only after every runtime has had its turn. All of them see a lab's loop devices,
// and one may free what another could not.
func cleanRuntimes(ctx context.Context, runtimes []broker.Runtime, say func(string)) error {
	for _, runtime := range runtimes {
		removeDeadLabs(ctx, runtime, say)
	}
	var err error
	for _, runtime := range runtimes {
		err = errors.Join(err, verifyNoDeadLabs(ctx, runtime))
	}
	return err
}

func removeDeadLabs(ctx context.Context, runtime broker.Runtime, say func(string)) {
	labs, _ := runtime.Leftovers(ctx) // verifyNoDeadLabs reports this error.
	for _, lab := range slices.Sorted(maps.Keys(labs)) {
		switch host.OwnerOf(lab) {
		case host.OwnerAlive:
			say(fmt.Sprintf("left alone: lab %s, whose run is alive", lab))
		case host.OwnerElsewhere:
			say(fmt.Sprintf("left alone: lab %s, which was started from another machine; run clean there", lab))
		case host.OwnerDead:
			say(fmt.Sprintf("removing lab %s: %s", lab, strings.Join(labs[lab], ", ")))
			if err := runtime.Remove(ctx, lab); err != nil {
				say(err.Error())
			}
		}
	}
}

func verifyNoDeadLabs(ctx context.Context, runtime broker.Runtime) error {
	labs, err := runtime.Leftovers(ctx)
	for lab := range labs {
		if host.OwnerOf(lab) != host.OwnerDead {
			continue
		}
		left, removal := broker.Sweep(runtime, lab)
		if len(left) > 0 {
			stillThere := fmt.Errorf("%w: still there: %s", broker.ErrLeftovers, strings.Join(left, ", "))
			err = errors.Join(err, stillThere, removal)
		}
	}
	return err
}
