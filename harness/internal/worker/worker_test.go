package worker

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/fake"
	"github.com/ackproof/ackproof/reports"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type notes struct {
	mu    sync.Mutex
	lines []string
}

func (n *notes) Doing(what string, _ func() string) { n.Note(what) }

func (n *notes) Note(line string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lines = append(n.lines, line)
}

// runTimes runs one scenario that many times, and returns the entries in order.
func runTimes(t *testing.T, bed *fake.Testbed, labs, times int) (entries []reports.Entry, took time.Duration) {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte("steps: [{fault: kill, for: 10s}]"), scenario.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	out := t.TempDir()
	entries = make([]reports.Entry, times)
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		var taken atomic.Int64
		pool := NewPool(labs, harness.Runner{Progress: &notes{}, Testbed: bed})
		err := pool.Run(t.Context(), func(w *Worker) (bool, error) {
			i := int(taken.Add(1)) - 1
			if i >= times {
				return false, nil
			}
			name := fmt.Sprint("run-", i)
			judged, err := w.RunAndJudge(t.Context(), s, []harness.Slot{{Name: name, Dir: filepath.Join(out, name)}})
			copy(entries[i:], judged)
			return true, err
		})
		if err != nil {
			t.Fatal(err)
		}
		took = time.Since(started)
	})
	return entries, took
}

func TestLabsRunAtOnceAndEachKeepsItsCluster(t *testing.T) {
	bed := &fake.Testbed{}
	entries, took := runTimes(t, bed, 3, 6)
	for _, entry := range entries {
		if entry.Verdict != checker.Pass {
			t.Error(entry.Headline())
		}
	}
	if removed := len(bed.Log("close")); removed != 3 || took > 30*time.Second {
		t.Errorf("six runs of 10 s took %s, on %d clusters", took, removed)
	}
}

func TestAnErrorInOneLabEndsTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		errFull := errors.New("the disk is full")
		err := NewPool(2, harness.Runner{Progress: &notes{}}).Run(t.Context(), func(*Worker) (bool, error) {
			if calls.Add(1) == 1 {
				return true, errFull
			}
			time.Sleep(time.Second)
			return calls.Load() < 100, nil
		})
		if !errors.Is(err, errFull) || calls.Load() > 2 {
			t.Errorf("got %v after %d calls", err, calls.Load())
		}
	})
}

func TestAMachineCarriesWhatItsCoresAndItsMemoryAllow(t *testing.T) {
	for _, c := range []struct {
		machine     machine
		nodes, want int
	}{
		{machine{2, 16 << 30}, 4, 2},
		{machine{2, 16 << 30}, 14, 1},
		{machine{16, 4 << 30}, 4, 2},
		{machine{16, 0}, 4, 16},
		{machine{1, 1 << 20}, 30, 1},
	} {
		if got := c.machine.carries(c.nodes); got != c.want {
			t.Errorf("%+v carries %d labs of %d nodes, want %d", c.machine, got, c.nodes, c.want)
		}
	}
}

func TestAnOverloadedMachineGetsOneWarning(t *testing.T) {
	for labs, want := range map[int]int{1: 0, 100_000: 1} {
		shown := &notes{}
		pool := NewPool(labs, harness.Runner{Progress: shown})
		pool.WarnIfOverloaded(broker.DefaultSpec())
		pool.WarnIfOverloaded(broker.DefaultSpec())
		if len(shown.lines) != want || want > 0 && !strings.Contains(shown.lines[0], "use --parallel") {
			t.Errorf("%d labs got %q", labs, shown.lines)
		}
	}
}
