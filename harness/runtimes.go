package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/broker/docker"
	"github.com/ackproof/ackproof/broker/namespace"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/workloads"
)

// Runtimes lists the lab runtimes, the preferred one first.
func Runtimes() []string { return []string{"docker", "namespace"} }

// Where says which Kafka is to run, and on what.
type Where struct {
	// Runtime is "auto", or one of Runtimes.
	Runtime string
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

// openRuntime takes a runtime's name, or "auto" for the first that works.
func openRuntime(ctx context.Context, name string) (broker.Runtime, error) {
	var problems []string
	for _, candidate := range Runtimes() {
		if name != candidate && name != "auto" {
			continue
		}
		open := docker.Open
		if candidate == "namespace" {
			open = namespace.Open
		}
		runtime, err := open(ctx)
		if err == nil {
			return runtime, nil
		}
		problems = append(problems, fmt.Sprintf("%s runtime: %v", candidate, err))
	}
	return nil, cannotRun(reason.NoRuntime, errors.New(strings.Join(problems, "; ")))
}

// realTestbed starts real Kafka and real clients.
type realTestbed struct{ progress Progress }

func (t realTestbed) OpenLab(ctx context.Context, name string, kafka dist.Source, next string) (testbed.Lab, error) {
	if kafka.Image != "" {
		name = "docker"
	}
	runtime, err := openRuntime(ctx, name)
	if err != nil {
		return nil, err
	}
	mentionLeftovers(ctx, runtime, t.progress)
	say := func(what string) { t.progress.Doing(what, nil) }
	say("getting Kafka ready for the " + runtime.Name() + " runtime")
	lab, err := broker.NewLab(ctx, runtime, kafka, say)
	if err == nil && next != "" {
		err = lab.AddNext(ctx, next, say)
	}
	if errors.Is(err, dist.ErrNoToolchain) {
		err = fmt.Errorf("%w; install Java and Maven, or start a container engine", err)
		return nil, cannotRun(reason.NoRuntime, err)
	}
	if err != nil {
		return nil, err
	}
	return lab, nil
}

func (realTestbed) StartWorkload(spec workloads.Spec, env workloads.Env) testbed.Workload {
	return workloads.Start(spec, env)
}

func (realTestbed) StartApplication(
	ctx context.Context, spec workloads.Spec, env workloads.Env,
) (testbed.Application, error) {
	return workloads.StartApplication(ctx, spec, env)
}
