package history

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestRunDirectoryKeepsEverything(t *testing.T) {
	fresh := t.TempDir()
	recordSample(t, fresh)
	for dir, version := range map[string]int{fresh: 2, "testdata/run-v1": 1} {
		h := open(t, dir)
		wantSample(t, h)
		want := sampleRun
		want.Version = version
		wantEqual(t, *h.Run, want)

		var lines []string
		for _, node := range []string{"broker-1", "silent"} {
			must(t, h.ScanLog(node, func(at time.Duration, line string) {
				lines = append(lines, at.String()+" "+line)
			}))
		}
		wantEqual(t, lines, []string{"1.5s ERROR boom", "1.5s \tat Kafka.main"})

		var ends []FinalEnd
		must(t, h.Scan(t.Context(), Visitor{FinalEnd: into(&ends)}))
		wantEqual(t, ends, sample.Ends)
	}
}

// sampleFile records the sample, and returns one of its files with a way to replace it.
func sampleFile(t *testing.T, name string) (dir string, content []byte, replace func([]byte)) {
	dir = t.TempDir()
	recordSample(t, dir)
	content, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return dir, content, func(content []byte) { must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600)) }
}

func TestKilledAtAnyByteOpensAsPartial(t *testing.T) {
	dir, ops, replace := sampleFile(t, opsFile)
	events, err := os.ReadFile(filepath.Join(dir, eventsFile))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, eventsFile), events[:len(events)-9], 0o600))
	for size := len(opsMagic) + 1; size < len(ops); size++ {
		replace(ops[:size])
		h, err := Open(dir)
		must(t, err)
		sends := scanAll(t, h).Sends
		isPrefix := slices.Equal(sends, sample.Sends[:len(sends)])
		lostWholeBlock := size == len(ops)-1 && len(sends) == 0
		if !h.Partial || !isPrefix || lostWholeBlock || len(h.Events) != 2 {
			t.Fatalf("cut to %d bytes: partial %t, %d events, sends %+v", size, h.Partial, len(h.Events), sends)
		}
		if size%50 == 0 && !read(t, export(t, h)).Partial {
			t.Fatal("the export is not partial")
		}
		must(t, h.Close())
	}
}

func TestDamageIsAnError(t *testing.T) {
	for _, name := range []string{opsFile, eventsFile} {
		dir, content, replace := sampleFile(t, name)
		wantError := func(how string, at int, damaged []byte) {
			replace(damaged)
			if _, err := Open(dir); !isInputError(err, name) {
				t.Fatalf("%s with byte %d %s: %v", name, at, how, err)
			}
		}
		for i := range content {
			flipped := slices.Clone(content)
			flipped[i] ^= 1 << (i % 8)
			wantError("flipped", i, flipped)
			if closing := len(content) - len(closingBlock(0)); i < closing {
				wantError("and up to 40 more removed", i, slices.Concat(content[:i], content[min(i+40, closing):]))
			}
		}
		wantError("added", len(content), append(slices.Clone(content), '\n'))
	}
}

func isInputError(err error, mention string) bool {
	bad, ok := errors.AsType[*InputError](err)
	return ok && bad.Fix != "" && strings.Contains(bad.Error(), mention)
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	if _, err := Open(t.TempDir()); !isInputError(err, "name a run directory") {
		t.Errorf("an empty directory: %v", err)
	}
	dir, _, replace := sampleFile(t, runFile)
	replace([]byte(`{"version":3,"name":[]}`))
	if _, err := Open(dir); !isInputError(err, "version 3") {
		t.Errorf("a later version: %v", err)
	}
}

func TestSkippedRunNeedsOnlyItsRunFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	must(t, SaveRun(dir, Run{Skipped: "no Java"}))
	h := open(t, dir)
	wantEqual(t, h.Run.Skipped, "no Java")
	wantEqual(t, scanAll(t, h), operations{})
}

func TestRecorderFlushesByItself(t *testing.T) {
	dir := t.TempDir()
	recordSample(t, dir) // The new recorder must replace this history.
	synctest.Test(t, func(t *testing.T) {
		r := create(t, dir)
		defer func() { must(t, r.Close()) }()
		r.Send(sample.Sends[0])
		r.Log("../up", 0, "hello")
		time.Sleep(flushEvery)
		synctest.Wait()

		h := open(t, dir)
		var lines []string
		for _, node := range []string{"../up", "broker-1"} {
			must(t, h.ScanLog(node, func(_ time.Duration, line string) { lines = append(lines, line) }))
		}
		wantEqual(t, h.Partial, true)
		wantEqual(t, lines, []string{"hello"})
		wantEqual(t, scanAll(t, h).Sends, sample.Sends[:1])
	})
}

func TestConcurrentRecording(t *testing.T) {
	const clients, sends = 4, 100_000
	dir := t.TempDir()
	r := create(t, dir)
	var producers sync.WaitGroup
	for client := range int64(clients) {
		producers.Go(func() {
			for n := range int64(sends) {
				r.Send(Send{Client: client, Partition: orders, Value: client<<40 | n})
			}
			r.Event(Event{Phase: "done"})
		})
	}
	long := make([]Record, 2*maxRecords+1)
	r.Final(Final{Partition: orders, Records: long})
	long[0].Value = 1
	producers.Wait()
	must(t, r.Close())
	r.Send(Send{})
	r.Event(Event{})
	r.Log("late", 0, "")
	must(t, r.Close())

	var next [clients]int64
	var read []Record
	h := open(t, dir)
	must(t, h.Scan(t.Context(), Visitor{
		Send: func(s Send) {
			if s.Value == s.Client<<40|next[s.Client] {
				next[s.Client]++
			}
		},
		Final: func(f Final) { read = append(read, f.Records...) },
	}))
	wantEqual(t, next, [clients]int64{sends, sends, sends, sends})
	if len(h.Events) != clients || !slices.Equal(read, make([]Record, len(long))) {
		t.Errorf("%d events, %d records", len(h.Events), len(read))
	}
}

func TestFailedWriteIsReportedAndLeavesTheHistoryPartial(t *testing.T) {
	dir := t.TempDir()
	r := create(t, dir)
	must(t, r.ops.Close())
	for range 2 * spareBlocks {
		r.Send(Send{})
		r.record(r.seal)
	}
	if err := r.Close(); !errors.Is(err, os.ErrClosed) || !open(t, dir).Partial {
		t.Errorf("Close gave %v", err)
	}
}

func sendInTurn(r *Recorder, n int64) {
	at := time.Duration(n) * time.Microsecond
	client := n / 200 % 4
	r.Send(Send{
		Client: client, Partition: orders, Value: client<<40 | n, Start: at, End: at + 5*time.Millisecond,
		Outcome: Acked, Offset: n, Txn: None, Broker: 1,
	})
}

func TestSendDoesNotAllocate(t *testing.T) {
	r := create(t, t.TempDir())
	var n int64
	wantEqual(t, testing.AllocsPerRun(100, func() {
		for range 1000 {
			n++
			sendInTurn(r, n)
			r.Send(Send{Partition: standby, Key: Key{ID: n}})
		}
	}), 0)
	must(t, r.Close())
}

func BenchmarkRecorderSend(b *testing.B) {
	dir := b.TempDir()
	r := create(b, dir)
	b.ReportAllocs()
	for n := int64(0); b.Loop(); n++ {
		sendInTurn(r, n)
	}
	must(b, r.Close())
	info, err := os.Stat(filepath.Join(dir, opsFile))
	must(b, err)
	b.ReportMetric(float64(info.Size())/float64(b.N), "disk-B/op")
}
