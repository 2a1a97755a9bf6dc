//go:build linux

package e2e

import (
	"strconv"
	"testing"
	"time"
)

// timeJob runs a whole job with one lab and with two. Any verdict but a pass fails the benchmark.
func timeJob(b *testing.B, report func(b *testing.B, r result, took time.Duration), args ...string) {
	for _, labs := range []int{1, 2} {
		b.Run("labs="+strconv.Itoa(labs), func(b *testing.B) {
			runtime := anyRuntime(b)
			run(b, 0, runtime) // This fills the cache.
			started := time.Now()
			p := start(b, ackproof(append(args,
				"--json", "--runtime", runtime, "--out", b.TempDir(), "--parallel", strconv.Itoa(labs))...))
			<-p.exited
			b.ReportMetric(0, "ns/op")
			report(b, p.wantExit(0).result(), time.Since(started))
		})
	}
}

func BenchmarkNightlySuite(b *testing.B) {
	timeJob(b, func(b *testing.B, _ result, took time.Duration) { b.ReportMetric(took.Seconds(), "s") },
		"run", "--suite", "nightly", "--strict")
}

func BenchmarkExplore(b *testing.B) {
	timeJob(b, func(b *testing.B, r result, took time.Duration) {
		faults := 0
		for _, e := range r.Scenarios {
			faults += len(e.Faults)
		}
		b.ReportMetric(float64(len(r.Scenarios))/took.Hours(), "schedules/h")
		b.ReportMetric(float64(faults)/float64(len(r.Scenarios)), "faults/schedule")
	}, "explore", "--budget", "10m", "--seed", "1", "--allow-known")
}
