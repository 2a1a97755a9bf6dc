package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/ackproof/ackproof/internal/fake"
	"github.com/ackproof/ackproof/reports"
)

// asProcess is the variable that makes the test binary act as ackproof on a fake testbed.
const asProcess = "ACKPROOF_TEST_AS_PROCESS"

func TestMain(m *testing.M) {
	if os.Getenv(asProcess) != "" {
		os.Exit(runProcess(&fake.Testbed{}))
	}
	goleak.VerifyTestMain(m)
}

// fixture runs command lines in this process, on a fake testbed.
type fixture struct {
	*testing.T
	bed   *fake.Testbed
	stdin string
	// cleanErr is what the clean command meets.
	cleanErr  error
	ctx       context.Context
	interrupt context.CancelCauseFunc
}

// newFixture moves the test into an empty folder.
func newFixture(t *testing.T) *fixture {
	t.Chdir(t.TempDir())
	t.Setenv("GITHUB_STEP_SUMMARY", "")
	f := &fixture{T: t, bed: &fake.Testbed{}}
	f.ctx, f.interrupt = context.WithCancelCause(t.Context())
	return f
}

// onFakeClock runs a test in which waiting takes no time.
func onFakeClock(t *testing.T, test func(f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newFixture(t)) })
}

// usePrivateSockets keeps the test's labs apart from the user's. The path is short, as a socket's must be.
func (f *fixture) usePrivateSockets() {
	dir, err := os.MkdirTemp("/tmp", "sockets")
	must(f.T, err)
	f.Cleanup(func() { must(f.T, os.RemoveAll(dir)) })
	f.Setenv("TMPDIR", dir)
}

func (f *fixture) newCLI(stdout, stderr io.Writer) *cli {
	return &cli{
		stdin:        strings.NewReader(f.stdin),
		stdout:       stdout,
		stderr:       stderr,
		testbed:      f.bed,
		catchSignals: func() {},
		clean: func(_ context.Context, report func(string)) error {
			report("removing lab 7")
			return f.cleanErr
		},
	}
}

func (f *fixture) run(args ...string) outcome {
	return f.capture(func(c *cli) int { return c.execute(f.ctx, args) })
}

func (f *fixture) runSeeded(args ...string) outcome { return f.run(append(args, "--seed", "1")...) }

func (f *fixture) capture(command func(*cli) int) outcome {
	var stdout, stderr screen
	code := command(f.newCLI(&stdout, &stderr))
	return outcome{t: f.T, code: code, stdout: stdout.text.String(), stderr: stderr.text.String()}
}

// screen keeps what is printed. Like a file, it takes writes from several goroutines.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

// wantActions checks how many of the testbed's actions start with the prefix.
func (f *fixture) wantActions(prefix string, want int) {
	f.Helper()
	if got := f.bed.Log(prefix); len(got) != want {
		f.Errorf("want %d of %q, but the actions were %q", want, prefix, f.bed.Log())
	}
}

func (f *fixture) wantFiles(patterns ...string) {
	f.Helper()
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(pattern); len(found) == 0 {
			f.Errorf("there is no %s", pattern)
		}
	}
}

// outcome is what a command printed, and its exit code.
type outcome struct {
	t              *testing.T
	code           int
	stdout, stderr string
}

// want checks the exit code, and that each phrase was printed on one of the streams.
func (o outcome) want(code int, phrases ...string) outcome {
	o.t.Helper()
	printed := o.stderr + o.stdout
	if o.code != code {
		o.t.Fatalf("the exit code is %d, want %d, after:\n%s", o.code, code, printed)
	}
	for _, phrase := range phrases {
		if !strings.Contains(printed, phrase) {
			o.t.Errorf("no %q in:\n%s", phrase, printed)
		}
	}
	return o
}

// result decodes standard output, which must hold nothing else.
func (o outcome) result() reports.Result {
	o.t.Helper()
	var result reports.Result
	must(o.t, json.Unmarshal([]byte(o.stdout), &result))
	return result
}

var errScripted = errors.New("a scripted failure")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
