package checker

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"go.uber.org/goleak"

	"github.com/ackproof/ackproof/history"
)

// A benchmark checks in a process of its own, so that the peak memory is that of the check alone.
const (
	benchDirVariable   = "ACKPROOF_BENCH_DIR"
	benchWholeVariable = "ACKPROOF_BENCH_WHOLE"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(benchDirVariable); dir != "" {
		if err := measureCheck(dir, os.Getenv(benchWholeVariable) != ""); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

func BenchmarkCheck(b *testing.B) {
	for _, size := range []struct {
		name              string
		sends, partitions int
	}{
		{"100k", 100_000, 1},
		{"1M", 1_000_000, 8},
		{"10M", 10_000_000, 8},
		{"100M", 100_000_000, 8},
		{"1M-one-partition", 1_000_000, 1},
		{"10M-one-partition", 10_000_000, 1},
	} {
		b.Run(size.name, func(b *testing.B) { benchmark(b, size.sends, size.partitions) })
	}
}

// BenchmarkCheckWholeHistoryPorcupine is BenchmarkCheck/100k without windows.
func BenchmarkCheckWholeHistoryPorcupine(b *testing.B) {
	b.Run("100k", func(b *testing.B) { benchmark(b, 100_000, 1, benchWholeVariable+"=1") })
}

func benchmark(b *testing.B, sends, partitions int, env ...string) {
	dir := b.TempDir()
	recordLargeRun(b, dir, sends, partitions)
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	var seconds, peakMiB float64
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), self)
		cmd.Env = slices.Concat(os.Environ(), env, []string{benchDirVariable + "=" + dir})
		out, err := cmd.CombinedOutput()
		var took, peak float64
		var checked int
		_, scanErr := fmt.Sscan(string(out), &took, &peak, &checked)
		if err != nil || scanErr != nil || checked != sends {
			b.Fatalf("want %d appends checked: %v: %s", sends, err, out)
		}
		seconds += took
		peakMiB = max(peakMiB, peak)
	}
	b.ReportMetric(seconds/float64(b.N), "seconds")
	if peakMiB > 0 {
		b.ReportMetric(peakMiB, "peak-RSS-MiB")
	}
}

func measureCheck(dir string, whole bool) error {
	start := time.Now()
	h, err := history.Open(dir)
	if err != nil {
		return err
	}
	var checked int64
	if whole {
		c := newCheck(h)
		if err := c.findAnomalies(context.Background()); err != nil {
			return err
		}
		for w := range windows(c.steps(c.logs[0]), true, math.MaxInt) {
			if porcupine.CheckOperations(logModel, w.operations(nil)) {
				checked += int64(len(w.appends))
			}
		}
	} else {
		r, err := Check(context.Background(), h)
		if err != nil {
			return err
		}
		if r.Verdict != Pass {
			return fmt.Errorf("%s: %q", r.Verdict, r.Reasons)
		}
		checked = r.Linearizability.Checked
	}
	fmt.Println(time.Since(start).Seconds(), peakResidentMiB(), checked)
	return h.Close()
}

// peakResidentMiB is zero except on Linux. Getrusage would include the parent's peak.
func peakResidentMiB() float64 {
	status, _ := os.ReadFile("/proc/self/status")
	if match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); match != nil {
		kB, _ := strconv.ParseFloat(string(match[1]), 64)
		return kB / 1024
	}
	return 0
}

// recordLargeRun has four producers write a million records a second in batches of 200, with 50,000 in flight.
// One batch in a hundred has an unknown outcome. A consumer polls every record, and the final read has them all.
func recordLargeRun(t testing.TB, dir string, sends, partitions int) {
	const producers, batch, inFlight = 4, 200, 50_000
	r, err := history.Create(dir, newScript().run)
	if err != nil {
		t.Fatal(err)
	}
	batches := func(fn func(n int, p history.Partition, records []history.Record)) {
		records, next := make([]history.Record, batch), make([]int64, partitions)
		for n := range sends / batch {
			p := n / producers % partitions
			for i := range records {
				records[i] = history.Record{Offset: next[p], Value: int64(n%producers)<<40 | int64(n/producers*batch+i)}
				next[p]++
			}
			fn(n, history.Partition{Topic: "bench", Index: int32(p)}, records)
		}
	}
	batches(func(n int, p history.Partition, records []history.Record) {
		end := time.Duration(n*batch+inFlight) * time.Microsecond
		for i, record := range records {
			start := time.Duration(n/producers*producers*batch+i*producers) * time.Microsecond
			s := history.Send{
				Client: int64(n % producers), Partition: p, Value: record.Value,
				Start: start, End: end + time.Duration(i*100),
				Outcome: history.Acked, Offset: record.Offset, Txn: history.None, Broker: p.Index % 3,
			}
			if n%100 == 99 {
				s.Outcome = history.Unknown
				s.Offset = history.None
				s.Broker = history.None
				s.Error = "REQUEST_TIMED_OUT"
			}
			r.Send(s)
		}
		r.Poll(history.Poll{Client: producers, Partition: p, Start: end, End: end, Records: records})
	})
	read := map[history.Partition]int64{}
	batches(func(_ int, p history.Partition, records []history.Record) {
		r.Final(history.Final{Partition: p, Records: records})
		read[p] += batch
	})
	for p, count := range read {
		r.FinalEnd(history.FinalEnd{Partition: p, Count: count})
	}
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
}
