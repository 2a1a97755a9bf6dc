//go:build linux

package e2e

import (
	"slices"
	"strconv"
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

// timeJob runs a whole job with one lab and with two. Any verdict but a pass fails the benchmark.
func timeJob(b *testing.B, report func(b *testing.B, r result, took time.Duration), args ...string) {
	for _, labs := range []int{1, 2} {
		b.Run("labs="+strconv.Itoa(labs), func(b *testing.B) {
			runtime := anyRuntime(b)
			run(b, 0, runtime) // This fills the cache.
			flags := []string{
				"--json", "--runtime", runtime, "--out", b.ArtifactDir(), "--parallel", strconv.Itoa(labs),
			}
			started := time.Now()
			p := start(b, ackproof(slices.Concat(args, flags)...))
			<-p.exited
			b.ReportMetric(0, "ns/op")
			report(b, p.wantExit(0).result(), time.Since(started))
		})
	}
}

func BenchmarkSuite(b *testing.B) {
	timeJob(b, func(b *testing.B, r result, took time.Duration) {
		b.ReportMetric(float64(len(r.Scenarios)), "runs")
		b.ReportMetric(took.Seconds(), "s")
	}, append([]string{"run"}, strings.Fields(firstSuite)...)...)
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
