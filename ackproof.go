// Package ackproof runs chaos scenarios against real Kafka from Go tests, or starts a lab in which a test
// causes faults around its own clients. Everything is removed when the test ends, however it ends.
//
// This package is the supported Go API. The module's other packages serve the ackproof command.
package ackproof

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/internal/outdir"
	"github.com/ackproof/ackproof/reports"
)

// Kafka says which Kafka runs, and on what. The zero value is the default version on the first runtime that works.
// Set at most one of Version, Home and Image.
type Kafka struct {
	// Version is a release, such as "4.4.0".
	Version string
	// Home is the folder of an unpacked release.
	Home string
	// Image is a container image that is laid out like apache/kafka or cp-kafka.
	Image string
	// Runtime is "docker" or "namespace".
	Runtime string
	// Required fails the test where this machine cannot run Kafka. Otherwise the test is skipped.
	Required bool

	_ struct{}
}

func (k Kafka) where(t testing.TB) harness.Where {
	t.Helper()
	where := harness.Where{
		Runtime: cmp.Or(k.Runtime, "auto"),
		Kafka:   dist.Source{Version: k.Version, Home: k.Home, Image: k.Image},
	}
	must(t, where.Validate())
	return where
}

func (k Kafka) cannotRun(t testing.TB, reason string) {
	t.Helper()
	if k.Required {
		t.Fatal("ackproof:", reason)
	}
	t.Skip("ackproof:", reason)
}

// Options are the settings of Run.
type Options struct {
	Kafka Kafka
	// Out is the folder for the runs and the reports. By default they are kept, in a temporary folder,
	// only if the scenario does not pass.
	Out string
	// Application, unless it is nil, takes the place of the scenario's workload.
	Application *Application

	_ struct{}
}

// Application is a program of yours that speaks to Kafka. It is recorded on the wire, and needs no changes.
// Each field but Command is the flag of that name of `ackproof run`.
type Application struct {
	// Command is the program and its arguments, in which {bootstrap} and {topic} are replaced.
	// It must run until it gets SIGTERM.
	Command []string
	// Topic and Port are for an application that has them built in. Port is the first broker's, on 127.0.0.1.
	Topic string
	Port  int
	// ID says what names a record: "value", "key", "header:NAME" or "json:FIELD".
	ID string
	// Accepted matches a line of its output that says it has taken on a record. The one group is the ID.
	Accepted string
	// Feed has ackproof write the topic's records from this template, with {id} replaced by a number.
	Feed string
	// Processed matches a line of its output that says it is done with a fed record. The one group is the ID.
	Processed string
	// Output is the topic in which a fed record shows as done.
	Output string

	_ struct{}
}

func (a *Application) spec(t testing.TB) *app.Spec {
	t.Helper()
	if a == nil {
		return nil
	}
	spec := &app.Spec{
		Command: a.Command, Topic: a.Topic, Port: a.Port, ID: a.ID,
		Accepted: a.Accepted, Feed: a.Feed, Processed: a.Processed, Output: a.Output,
	}
	must(t, spec.Check())
	return spec
}

// Result is what was found on one of a scenario's topics.
type Result struct {
	Name string
	// Acked is the number of acknowledged writes.
	Acked int64
	// Anomalies counts each kind, such as "lost-write". A pass has only those that the scenario expects or allows.
	Anomalies map[string]int64

	_ struct{}
}

// Run runs a built-in scenario or a scenario file, and stops the test unless the verdict is a pass.
// An inconclusive run fails the test too, and says why.
func Run(t testing.TB, nameOrFile string, options Options) []Result {
	t.Helper()
	where := options.Kafka.where(t)
	overrides := scenario.Overrides{Kafka: where.Kafka, Application: options.Application.spec(t)}
	s, err := scenario.Load(nameOrFile, overrides)
	must(t, err)
	if s.LacksApplication() {
		t.Fatalf("ackproof: %s acts on your application; set Options.Application", nameOrFile)
	}
	job := suite.Job{
		Runtime: where.Runtime, Scenarios: []*scenario.Scenario{s}, Out: options.Out,
		Shard: 1, Shards: 1, Repeat: 1, Seed: rand.Int64N(1_000_000),
	}
	if job.Out == "" {
		job.Out = tempDirKeptOnFailure(t)
	}
	unlock, err := outdir.Lock(job.Out)
	must(t, err)
	defer unlock()
	result, err := job.Run(t.Context(), testLog{t})
	must(t, err)
	must(t, reports.Save(job.Out, result))
	var results []Result
	for _, entry := range result.Scenarios {
		if entry.Verdict == checker.Skipped && result.Cleanup != history.CleanupUnverified {
			options.Kafka.cannotRun(t, strings.Join(entry.Reasons, "; "))
		}
		results = append(results, Result{Name: entry.Name, Acked: entry.Writes.Acked, Anomalies: entry.Anomalies})
	}
	if result.ExitCode() != 0 {
		var screen strings.Builder
		result.Print(&screen, false)
		must(t, errors.New("\n"+screen.String()+"Saved in "+job.Out))
	}
	return results
}

func tempDirKeptOnFailure(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "ackproof-out-")
	must(t, err)
	t.Cleanup(func() {
		if !t.Failed() {
			must(t, os.RemoveAll(dir))
		}
	})
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal("ackproof:", err)
	}
}

// testLog writes a run's progress to the test's output.
type testLog struct{ t testing.TB }

func (l testLog) Doing(what string, _ func() string) { l.Note(what) }

func (l testLog) Note(line string) { _, _ = l.t.Output().Write([]byte("ackproof: " + line + "\n")) }
