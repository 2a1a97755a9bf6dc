//go:build linux

// Package e2e tests the ackproof binary on real Kafka. The build tag nightly adds the long tests.
// With ACKPROOF_NO_SKIP=1, a test that cannot run fails.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/testcontainers/testcontainers-go/log"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/broker/docker"
	"github.com/ackproof/ackproof/broker/namespace"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/proc"
)

var (
	binary  string
	skipped []string
	// everyVariant is set by the build tag nightly. Tests then run on both runtimes, with all of their cases.
	everyVariant bool
	openers      = map[string]func(context.Context) (broker.Runtime, error){
		"docker":    docker.Open,
		"namespace": namespace.Open,
	}
)

func TestMain(m *testing.M) {
	var err error
	binary, err = host.Self(context.Background())
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	log.SetDefault(log.NewNoopLogger())
	_ = os.Unsetenv("GITHUB_STEP_SUMMARY") // These runs are not the CI job's own results.
	// Under nohup, ackproof would inherit an ignored SIGHUP and rightly go on. A signal that is handled here
	// has its default action in a child.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	code := m.Run()
	for _, line := range skipped {
		fmt.Println("SKIPPED", line)
	}
	os.Exit(code)
}

func skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("ACKPROOF_NO_SKIP") == "1" {
		t.Fatal("no test may be skipped, and this one cannot run: " + reason)
	}
	skipped = append(skipped, t.Name()+": "+reason)
	t.Skip(reason)
}

func needRuntime(t testing.TB, name string) broker.Runtime {
	t.Helper()
	runtime, err := openers[name](t.Context())
	if err != nil {
		skip(t, fmt.Sprintf("the %s runtime: %v", name, err))
	}
	return runtime
}

func needProgram(t testing.TB, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		skip(t, name+" is not on the PATH")
	}
}

// onRuntimes runs a test on the usual runtime, and with the build tag nightly on the other too.
func onRuntimes(t *testing.T, usual string, test func(t *testing.T, runtime string)) {
	for _, name := range []string{"docker", "namespace"} {
		if name != usual && !everyVariant {
			continue
		}
		t.Run(name, func(t *testing.T) {
			needRuntime(t, name)
			test(t, name)
		})
	}
}

// anyRuntime is for tests that do not depend on the runtime. It prefers the one that starts sooner.
func anyRuntime(t testing.TB) string {
	t.Helper()
	if _, err := namespace.Open(t.Context()); err == nil {
		return "namespace"
	}
	return needRuntime(t, "docker").Name()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, limit time.Duration, check func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	must(t, broker.Await(ctx, check))
}

func awaitThat(t testing.TB, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	eventually(t, limit, func() error {
		if !holds() {
			return errors.New("still waiting until " + what)
		}
		return nil
	})
}

// liveOutput is a process's output, which can be read while it runs.
type liveOutput struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *liveOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *liveOutput) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

type process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr liveOutput
	exited         chan struct{}
}

func ackproof(args ...string) *exec.Cmd { return exec.Command(binary, args...) }

func start(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{Cmd: cmd, t: t, exited: make(chan struct{})}
	cmd.Stdout = &p.stdout
	cmd.Stderr = &p.stderr
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		<-p.exited
	})
	return p
}

func (p *process) output() string { return p.stderr.String() + p.stdout.String() }

func (p *process) awaitOutput(wanted string) {
	p.t.Helper()
	eventually(p.t, 5*time.Minute, func() error {
		select {
		case <-p.exited:
			if !strings.Contains(p.output(), wanted) {
				code := p.ProcessState.ExitCode()
				p.t.Fatalf("it exited with %d, without printing %q:\n%s", code, wanted, p.output())
			}
		default:
		}
		if !strings.Contains(p.output(), wanted) {
			return fmt.Errorf("no %q in:\n%s", wanted, p.output())
		}
		return nil
	})
}

// verdictLine matches a headline with the lines onto which it wraps.
var verdictLine = regexp.MustCompile(`(?m)^[A-Z-]{4,}  .*(\n {6,}.*){0,2}`)

func (p *process) wantExit(code int) *process {
	p.t.Helper()
	<-p.exited
	if got := p.ProcessState.ExitCode(); got != code {
		// The verdicts are repeated at the end, since a CI system may show only the last lines.
		verdicts := strings.Join(verdictLine.FindAllString(p.stderr.String(), -1), "\n")
		p.t.Fatalf("%s\n%v exited with %d, want %d:\n%s", p.stderr.String(), p.Args, got, code, verdicts)
	}
	return p
}

// result is result.json as a user's script sees it.
type result struct {
	Version     int
	Verdict     string
	Cleanup     string
	Scenarios   []entry
	Checkpoints []checkpoint
}

type entry struct {
	Name, Verdict, Dir, Kafka, Runtime string
	Reasons, Known, Proofs             []string
	Given                              []struct{ Key, Status, Why string }
	Clients                            []struct{ Software, Version, Acks string }
	Effective                          map[string]string
	Writes                             struct{ Acked, Refused, Unknown int64 }
	Anomalies                          map[string]int64
	Linearizability                    struct {
		Verdict string
		Checked int64
	}
	Faults []struct {
		Kind           string
		Nodes          []string
		Proven, Healed bool
	}
}

func (p *process) result() (r result) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), &r); err != nil || len(r.Scenarios) == 0 {
		p.t.Fatalf("standard output is not a result (%v):\n%s", err, p.output())
	}
	return r
}

// run runs ackproof run, and returns its result and its output directory.
func run(t testing.TB, code int, runtime string, args ...string) (result, string) {
	t.Helper()
	out := t.TempDir()
	args = append([]string{"run", "--json", "--runtime", runtime, "--out", out}, args...)
	p := start(t, ackproof(args...)).wantExit(code)
	must(t, leftovers(t, runtime, p.Process.Pid))
	return p.result(), out
}

// localKafka returns a release on this machine. An empty version is the default one.
func localKafka(t testing.TB, version string) dist.Kafka {
	t.Helper()
	kafka, err := dist.Local(t.Context(), dist.Source{Version: version}, func(string) {})
	must(t, err)
	return kafka
}

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func wantDemo(t testing.TB, r result) {
	t.Helper()
	if len(r.Scenarios) != 2 || r.Verdict != "pass" {
		t.Fatalf("got %+v, want a pass with two entries", r)
	}
	control, safe := r.Scenarios[0], r.Scenarios[1]
	if control.Effective["acks"] != "1" || control.Anomalies["lost-write"] == 0 ||
		control.Linearizability.Verdict != "violated" {
		t.Errorf("the control did not lose writes: %+v", control)
	}
	if safe.Effective["acks"] != "all" || safe.Effective["min.insync.replicas"] != "2" || len(safe.Anomalies) > 0 ||
		safe.Linearizability.Verdict != "ok" || safe.Linearizability.Checked < safe.Writes.Acked {
		t.Errorf("acks=all was not cleared: %+v", safe)
	}
}

func wantReason(t testing.TB, e entry, verdict, wanted string) {
	t.Helper()
	if e.Verdict != verdict || !strings.Contains(strings.Join(e.Reasons, "\n"), wanted) {
		t.Errorf("%s is %s because of %q, want %s because of %q", e.Name, e.Verdict, e.Reasons, verdict, wanted)
	}
}

// labPrefix starts the ID of every lab that the process made, and so is in the names of all that belongs to them.
func labPrefix(pid int) string {
	return fmt.Sprintf("%s-%d-", strings.Split(host.NewLabID(), "-")[0], pid)
}

// processesOf finds the agents, JVMs and janitors of a process's labs by their command lines.
// A JVM that is blocked on a frozen disk has no readable command line, and is known by its working folder.
func processesOf(pid int) map[int]string {
	found := map[int]string{}
	for _, id := range proc.PIDs() {
		args, err := proc.CommandLine(id)
		description := strings.Join(args, " ")
		if errors.Is(err, proc.ErrBlocked) {
			description, _ = os.Readlink(fmt.Sprintf("/proc/%d/cwd", id))
		}
		if strings.Contains(description, labPrefix(pid)) {
			found[id] = description
		}
	}
	return found
}

// leftovers does not trust ackproof: it looks in /proc and /sys, and asks the docker command.
// A namespace or a container's JVM lasts only as long as its agent.
func leftovers(t testing.TB, runtime string, pid int) (err error) {
	prefix := labPrefix(pid)
	for id, line := range processesOf(pid) {
		err = errors.Join(err, fmt.Errorf("process %d is left: %.100s", id, line))
	}
	for _, pattern := range []string{"/sys/block/loop*/loop/backing_file", "/proc/self/mountinfo"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(prefix)) {
				err = errors.Join(err, fmt.Errorf("%s names the lab", path))
			}
		}
	}
	if folders, _ := filepath.Glob(filepath.Join(os.TempDir(), "*"+prefix+"*")); folders != nil {
		err = errors.Join(err, fmt.Errorf("%v is left", folders))
	}
	if runtime == "docker" {
		needProgram(t, "docker")
		for _, list := range [][]string{{"ps", "--all"}, {"network", "ls"}, {"volume", "ls"}} {
			labels, listErr := exec.Command("docker", append(list, "--format", "{{.Labels}}")...).Output()
			err = errors.Join(err, listErr)
			if bytes.Contains(labels, []byte(prefix)) {
				err = errors.Join(err, fmt.Errorf("docker %s shows the lab", list[0]))
			}
		}
	}
	return err
}
