// Package harness is the life of one run: start a cluster, load it, go through a scenario's steps,
// read the log, and leave a run directory and nothing else behind.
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
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/broker/docker"
	"github.com/ackproof/ackproof/broker/namespace"
	"github.com/ackproof/ackproof/internal/host"
)

// Runtimes lists the lab runtimes, the preferred one first.
func Runtimes() []string { return []string{"docker", "namespace"} }

// ErrCannotRun means that this machine lacks something. A scenario is then skipped, never passed.
var ErrCannotRun = errors.New("cannot run here")

// openRuntime takes a runtime's name, or "auto" for the first that works.
func openRuntime(ctx context.Context, name string) (broker.Runtime, error) {
	open := map[string]func(context.Context) (broker.Runtime, error){"docker": docker.Open, "namespace": namespace.Open}
	var reasons []string
	for _, candidate := range Runtimes() {
		if name != candidate && name != "auto" {
			continue
		}
		runtime, err := open[candidate](ctx)
		if err == nil {
			return runtime, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s runtime: %v", candidate, err))
	}
	return nil, fmt.Errorf("%w: %s", ErrCannotRun, strings.Join(reasons, "; "))
}

// Where says which Kafka is to run, and on what.
type Where struct {
	Runtime string // "auto", or one of Runtimes
	Kafka   dist.Source
}

// Validate refuses what can never work.
func (w Where) Validate() error {
	if w.Runtime != "auto" && !slices.Contains(Runtimes(), w.Runtime) {
		return fmt.Errorf("--runtime %q is unknown; use auto, docker or namespace", w.Runtime)
	}
	if w.Runtime == "namespace" && w.Kafka.Image != "" {
		return errors.New("--image needs a container engine, so it cannot go with --runtime namespace")
	}
	return w.Kafka.Validate()
}

// open installs Kafka and, unless it is empty, the version to upgrade to.
func (w Where) open(ctx context.Context, next string, progress Progress) (*broker.Lab, error) {
	if w.Kafka.Image != "" {
		w.Runtime = "docker"
	}
	runtime, err := openRuntime(ctx, w.Runtime)
	if err != nil {
		return nil, err
	}
	mentionLeftovers(ctx, runtime, progress)
	progress.Doing("getting Kafka ready for the "+runtime.Name()+" runtime", nil)
	say := func(what string) { progress.Doing(what, nil) }
	lab, err := broker.NewLab(ctx, runtime, w.Kafka, say)
	if err == nil && next != "" {
		err = lab.AddNext(ctx, next, say)
	}
	if errors.Is(err, dist.ErrNoToolchain) {
		err = fmt.Errorf("%w: %w; install Java and Maven, or start a container engine", ErrCannotRun, err)
	}
	return lab, err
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

// Janitor is the detached process that removes a lab if its owner dies.
func Janitor(pipe io.Reader, runtime, lab string) error {
	return broker.Janitor(pipe, lab, func(ctx context.Context) (broker.Runtime, error) { return openRuntime(ctx, runtime) })
}

// Clean removes what dead runs left, and leaves live ones alone. It says what it does.
func Clean(ctx context.Context, say func(string)) (err error) {
	var runtimes []broker.Runtime
	for _, name := range Runtimes() {
		if runtime, err := openRuntime(ctx, name); err == nil {
			runtimes = append(runtimes, runtime)
		} else {
			say("not looked at: " + strings.TrimPrefix(err.Error(), ErrCannotRun.Error()+": "))
		}
	}
	// Both runtimes see a lab's loop devices, and what one cannot free the other may. So judge at the end.
	for _, runtime := range runtimes {
		labs, _ := runtime.Leftovers(ctx)
		for _, lab := range slices.Sorted(maps.Keys(labs)) {
			switch host.OwnerOf(lab) {
			case host.OwnerAlive:
				say(fmt.Sprintf("left alone: lab %s, whose run is alive", lab))
			case host.OwnerElsewhere:
				say(fmt.Sprintf("left alone: lab %s, which was started from another machine; run clean there", lab))
			case host.OwnerDead:
				say(fmt.Sprintf("removing lab %s: %s", lab, strings.Join(labs[lab], ", ")))
				if removal := runtime.Remove(ctx, lab); removal != nil {
					say(removal.Error())
				}
			}
		}
	}
	for _, runtime := range runtimes {
		labs, listing := runtime.Leftovers(ctx)
		err = errors.Join(err, listing)
		for lab := range labs {
			if host.OwnerOf(lab) != host.OwnerDead {
				continue
			}
			if left, removal := broker.Sweep(runtime, lab); len(left) > 0 {
				err = errors.Join(err, fmt.Errorf("%w: still there: %s", broker.ErrLeftovers, strings.Join(left, ", ")), removal)
			}
		}
	}
	return err
}
