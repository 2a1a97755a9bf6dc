package harness

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/fake"
	"github.com/ackproof/ackproof/internal/reason"
)

// notes is a Progress that keeps what it is told.
type notes struct {
	mu    sync.Mutex
	lines []string
}

func (n *notes) Doing(what string, status func() string) {
	if status != nil {
		what += ": " + status()
	}
	n.Note(what)
}

func (n *notes) Note(line string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lines = append(n.lines, line)
}

func (n *notes) String() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.lines, "\n")
}

// fixture is a Runner on a fake testbed.
type fixture struct {
	*testing.T
	bed      *fake.Testbed
	runner   *Runner
	progress *notes
	ctx      context.Context
	// interrupt does what Ctrl-C does.
	interrupt context.CancelFunc
}

// onFake runs a test on a fake clock. It fails if the test leaves a goroutine behind.
func onFake(t *testing.T, test func(f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, bed: &fake.Testbed{}, progress: &notes{}}
		f.runner = &Runner{Runtime: "auto", Seed: 7, Progress: f.progress, Testbed: f.bed}
		f.ctx, f.interrupt = context.WithCancel(t.Context())
		test(f)
	})
}

func (f *fixture) parse(text string) *scenario.Scenario {
	f.Helper()
	s, err := scenario.Parse("test.yaml", []byte(text), scenario.Overrides{})
	if err != nil {
		f.Fatal(err)
	}
	return s
}

// start runs a scenario with one case, and returns its run directory. The runner may keep the cluster.
func (f *fixture) start(text string) string {
	f.Helper()
	dir := filepath.Join(f.TempDir(), "orders")
	if err := f.runner.Run(f.ctx, f.parse(text), []Slot{{Name: "orders", Dir: dir}}); err != nil {
		f.Fatal(err)
	}
	return dir
}

// run runs a scenario with one case, removes the cluster, and judges the run.
func (f *fixture) run(text string) judged {
	f.Helper()
	dir := f.start(text)
	f.runner.Close()
	return f.judge(dir)
}

type judged struct {
	checker.Result
	run    history.Run
	events []history.Event
}

func (f *fixture) judge(dir string) judged {
	f.Helper()
	h, err := history.Open(dir)
	if err != nil {
		f.Fatal(err)
	}
	defer h.Close() //nolint:errcheck // It is only read.
	result, err := checker.Check(f.Context(), h)
	if err != nil {
		f.Fatal(err)
	}
	return judged{result, *h.Run, h.Events}
}

func (f *fixture) wantVerdict(got judged, verdict checker.Verdict, codes ...reason.Code) {
	f.Helper()
	lacks := func(code reason.Code) bool { return !reason.Has(got.Why, code) }
	if got.Verdict != verdict || slices.ContainsFunc(codes, lacks) {
		f.Errorf("got %s with %+v, want %s with %v\n%s", got.Verdict, got.Why, verdict, codes, f.progress)
	}
}

// wantActions checks the order of the actions that start with the first word of any wanted one.
func (f *fixture) wantActions(want ...string) {
	f.Helper()
	verbs := map[string]bool{}
	for _, action := range want {
		verbs[strings.Fields(action)[0]] = true
	}
	got := slices.DeleteFunc(f.bed.Log(), func(action string) bool { return !verbs[strings.Fields(action)[0]] })
	if !slices.Equal(got, want) {
		f.Errorf("the actions were %q, want %q", got, want)
	}
}

func (f *fixture) wantNoAction(prefix string) {
	f.Helper()
	if got := f.bed.Log(prefix); len(got) > 0 {
		f.Errorf("there should have been no %s, but there was %q", prefix, got)
	}
}

// when calls do as each action with that prefix begins.
func (f *fixture) when(prefix string, do func()) {
	f.bed.OnAction = func(action string) {
		if strings.HasPrefix(action, prefix) {
			do()
		}
	}
}
