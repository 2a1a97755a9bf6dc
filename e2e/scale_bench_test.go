//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// firstSuite is `--suite all` as the first release had it, so that the time of every release can be compared.
const firstSuite = `
	leader-kill leader-isolate iptables-drop acks1-isolated-leader group-rebalance transaction-coordinator-kill
	below-min-isr isr-flap slow-follower follower-rejoin preferred-election rolling-restart disk-stall disk-full
	controller-kill quorum-loss create-topic-failover reassign-under-load acks1-isolated-leader-safe
	retry-duplicates retry-duplicates-safe auto-commit-loss auto-commit-loss-safe restart-duplicates
	restart-duplicates-safe skipped-marker skipped-marker-safe unclean-election unclean-election-safe
	min-isr1-disk-loss min-isr1-disk-loss-safe last-replica-standing last-replica-standing-safe power-loss-all
	power-loss-all-safe late-end-txn late-end-txn-safe late-produce late-produce-safe rack-loss rack-loss-safe
	forgotten-partition forgotten-partition-safe demo disk-faults election-order follower-eviction forced-election
	high-watermark java-client-leader-kill network-faults new-leader-keeps-tail rack-outage rolling-upgrade
	throughput zookeeper-isolate`

// job is a whole command of ackproof that is timed.
type job struct {
	args []string
	// newFlags are those that the first release does not know.
	newFlags []string
	report   func(b *testing.B, r result, took time.Duration)
}

// compare times the job with one lab and with two. If ACKPROOF_BASELINE names an earlier build, it times that too.
func (j job) compare(b *testing.B) {
	for _, labs := range []string{"1", "2"} {
		b.Run("labs="+labs, func(b *testing.B) {
			j.time(b, binary, slices.Concat(j.newFlags, []string{"--parallel", labs})...).wantExit(0)
		})
	}
	if baseline := os.Getenv("ACKPROOF_BASELINE"); baseline != "" {
		b.Setenv("ACKPROOF_AGENT", baseline)
		// Any verdict will do, since the first release cannot allow a known defect.
		b.Run("baseline", func(b *testing.B) { j.time(b, baseline) })
	}
}

func (j job) time(b *testing.B, program string, flags ...string) *process {
	runtime := anyRuntime(b)
	command := func(out string, args ...string) *exec.Cmd {
		return exec.Command(program, slices.Concat(args, []string{"--json", "--runtime", runtime, "--out", out})...)
	}
	start(b, command(b.TempDir(), "run")).wantExit(0) // This fills the cache.

	started := time.Now()
	p := start(b, command(b.ArtifactDir(), slices.Concat(j.args, flags)...))
	<-p.exited
	b.ReportMetric(0, "ns/op")
	j.report(b, p.result(), time.Since(started))
	return p
}

func BenchmarkSuite(b *testing.B) {
	job{
		args: append([]string{"run"}, strings.Fields(firstSuite)...),
		report: func(b *testing.B, r result, took time.Duration) {
			b.ReportMetric(float64(len(r.Scenarios)), "runs")
			b.ReportMetric(took.Seconds(), "s")
		},
	}.compare(b)
}

func BenchmarkExplore(b *testing.B) {
	job{
		args:     []string{"explore", "--budget", "10m", "--seed", "1"},
		newFlags: []string{"--allow-known"},
		report: func(b *testing.B, r result, took time.Duration) {
			faults := 0
			for _, e := range r.Scenarios {
				faults += len(e.Faults)
			}
			b.ReportMetric(float64(len(r.Scenarios))/took.Hours(), "schedules/h")
			b.ReportMetric(float64(faults)/float64(len(r.Scenarios)), "faults/schedule")
		},
	}.compare(b)
}
