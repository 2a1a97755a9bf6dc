package reports_test

import (
	"os"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

// longRun lasts an hour, in which a follower drops out of the ISR five times a second and one write in 5,000 is lost.
func longRun(t testing.TB, writes int64) string {
	dir, run := t.TempDir(), named("long").with(losing).Run
	r, err := history.Create(dir, run)
	must(t, err)
	for at := time.Duration(0); at < time.Hour; at += 200 * ms {
		r.Event(state(at, 1, 0, 1, 2, 3))
		r.Event(state(at+100*ms, 1, 0, 1, 2))
	}
	var kept []history.Record
	count := int64(0)
	for i := range writes {
		start := time.Second + time.Duration(i)*(time.Hour/time.Duration(writes))
		end := start + 3*ms + time.Duration(i%97)*time.Microsecond
		r.Send(history.Send{
			Partition: orders, Value: i, Start: start, End: end, Outcome: history.Acked, Offset: i, Txn: history.None,
			Broker: 1,
		})
		if i%5000 != 0 {
			kept, count = append(kept, history.Record{Offset: i, Value: i}), count+1
		}
		if len(kept) == 1000 || i == writes-1 {
			r.Poll(history.Poll{Partition: orders, Start: end, End: end, Records: kept})
			r.Final(history.Final{Partition: orders, Records: kept})
			kept = kept[:0]
		}
	}
	r.FinalEnd(history.FinalEnd{Partition: orders, Count: count})
	must(t, r.Close())
	return dir
}

func reportBytes(t testing.TB, entries []reports.Entry) int64 {
	t.Helper()
	info, err := os.Stat(saved(t, reports.Merge(entries), "report.html"))
	must(t, err)
	if info.Size() > 5_000_000 {
		t.Errorf("report.html has %d bytes", info.Size())
	}
	return info.Size()
}

func TestAReportDoesNotGrowWithTheWrites(t *testing.T) {
	t.Parallel()
	few, many := reportBytes(t, load(t, longRun(t, 10_000))), reportBytes(t, load(t, longRun(t, 500_000)))
	if many > few+20_000 {
		t.Errorf("%d bytes for 10,000 writes, and %d for 500,000", few, many)
	}
}

func TestASuiteOfSixtyRealLossesStaysSmall(t *testing.T) {
	t.Parallel()
	var entries []reports.Entry
	for three := load(t, realRuns); len(entries) < 60; {
		entries = append(entries, three...)
	}
	t.Log(reportBytes(t, entries), "bytes")
}

// BenchmarkTenMillionWrites judges a run and writes its reports. It fails if report.html is over 5 MB.
func BenchmarkTenMillionWrites(b *testing.B) {
	dir := longRun(b, 10_000_000)
	for b.Loop() {
		b.ReportMetric(float64(reportBytes(b, load(b, dir))), "html-bytes")
	}
}
