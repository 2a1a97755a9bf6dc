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

	_ struct{}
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
	s, err := scenario.Load(nameOrFile, scenario.Overrides{Kafka: where.Kafka})
	must(t, err)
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
