package drill

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/fake"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func drillFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mine.yaml")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// wantText fails unless each phrase is somewhere in the lines.
func wantText(t *testing.T, lines []string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(lines, "\n"), phrase) {
			t.Errorf("no %q in %q", phrase, lines)
		}
	}
}

// progressFunc is a Progress that passes each line to a function.
type progressFunc func(line string)

func (p progressFunc) Doing(what string, _ func() string) { p(what) }
func (p progressFunc) Note(line string)                   { p(line) }

// fixture is a drill on a fake testbed and a fake clock.
type fixture struct {
	*testing.T
	drill Drill
	bed   *fake.Testbed
	// existing is nil in a lab.
	existing *fakeExisting
	ctx      context.Context
	// interrupt does what Ctrl-C does.
	interrupt context.CancelFunc

	mu        sync.Mutex
	progress  []string
	reactions map[string]func()
}

func inLab(t *testing.T, test func(f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, bed: &fake.Testbed{}, reactions: map[string]func(){}}
		// An action takes a moment, so that its effects come after the start of its fault.
		f.bed.OnAction = func(string) { time.Sleep(time.Millisecond) }
		f.drill = Drill{Scenario: "drill", Runtime: "auto", Seed: 7, Out: t.TempDir(), Testbed: f.bed}
		f.ctx, f.interrupt = context.WithCancel(t.Context())
		test(f)
	})
}

func onExisting(t *testing.T, test func(f *fixture)) {
	t.Helper()
	inLab(t, func(f *fixture) {
		f.existing = newFakeExisting(f.T, f.bed)
		f.drill.Target = f.existing.target()
		test(f)
	})
}

// useSteps gives the drill a scenario with those steps, each in YAML.
func (f *fixture) useSteps(steps ...string) {
	f.drill.Scenario = drillFile(f.T, "patience: 20s\nsteps: ["+strings.Join(steps, ", ")+"]")
}

// when calls react the first time that a line of progress starts with the prefix.
func (f *fixture) when(prefix string, react func()) { f.reactions[prefix] = sync.OnceFunc(react) }

func (f *fixture) show(line string) {
	f.mu.Lock()
	f.progress = append(f.progress, line)
	f.mu.Unlock()
	for prefix, react := range f.reactions {
		if strings.HasPrefix(line, prefix) {
			react()
		}
	}
}

func (f *fixture) tryRun() (reports.Result, error) { return f.drill.Run(f.ctx, progressFunc(f.show)) }

// outcome is a drill's result, and what it saved in run.json.
type outcome struct {
	reports.Entry
	exitCode int
	saved    history.Run
}

// run runs the drill, and checks its verdict and that it has reasons with those codes.
func (f *fixture) run(verdict checker.Verdict, codes ...reason.Code) outcome {
	f.Helper()
	result, err := f.tryRun()
	must(f.T, err)
	entry := result.Scenarios[0]
	lacks := func(code reason.Code) bool { return !reason.Has(entry.Why, code) }
	if entry.Verdict != verdict || slices.ContainsFunc(codes, lacks) {
		f.Errorf("got %s with %+v, want %s with %v\n%s",
			entry.Verdict, entry.Why, verdict, codes, strings.Join(f.progress, "\n"))
	}
	h, err := history.Open(entry.Dir)
	must(f.T, err)
	defer h.Close() //nolint:errcheck // It is only read.
	return outcome{Entry: entry, exitCode: result.ExitCode(), saved: *h.Run}
}

// wantFaults checks every fault and heal that reached a node, in order.
func (f *fixture) wantFaults(want ...string) {
	f.Helper()
	if got := f.bed.Log("elect", "stop ", "kill ", "up ", "apply ", "undo "); !slices.Equal(got, want) {
		f.Errorf("the faults and heals were %q, want %q", got, want)
	}
}

// wantCleanedUp checks that the drill made its topic and deleted it, and left no agent running.
func (f *fixture) wantCleanedUp(got outcome) {
	f.Helper()
	if got.Cleanup != history.CleanupVerified || f.existing.creations != 1 || f.existing.hasDrillTopic {
		f.Errorf("the clean-up is %q, and the topic was created %d times; it is left: %t",
			got.Cleanup, f.existing.creations, f.existing.hasDrillTopic)
	}
	wantText(f.T, got.saved.Drill.CleanupProof, "The topic ackproof-drill was deleted")
	f.wantNoAgentRunning()
}

func (f *fixture) wantNoAgentRunning() {
	f.Helper()
	for id, h := range f.existing.hosts {
		if h.alive != nil && h.alive.Err() == nil {
			f.Errorf("the agent of node %d still runs", id)
		}
	}
}
