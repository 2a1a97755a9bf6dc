//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/internal/proc"
)

// examples is a folder with the example applications in it.
type examples string

// buildExamples takes the parts that examples/applications/build.sh takes.
func buildExamples(t *testing.T, parts ...string) examples {
	t.Helper()
	tools := map[string]string{"python": "python3", "java": "javac", "node": "npm", "go": "go"}
	for _, part := range parts {
		needProgram(t, tools[part])
	}
	dir := t.TempDir()
	start(t, exec.Command("../examples/applications/build.sh", append([]string{dir}, parts...)...)).wantExit(0)
	return examples(dir)
}

func (e examples) path(name string) string { return filepath.Join(string(e), name) }

// application ends a command line with an application, and tells it where Kafka is.
func application(command ...string) []string {
	return slices.Concat([]string{"--"}, command, []string{"--bootstrap", "{bootstrap}", "--topic", "{topic}"})
}

func (e examples) python(script string, args ...string) []string {
	return append(application(e.path("venv/bin/python"), e.path(script)), args...)
}

// judgement is a run of an application. It must show the first kind of anomaly, and may show the others.
// With none, it must pass.
type judgement struct {
	name        string
	args        []string
	application []string
	anomalies   []string
}

func (j judgement) check(t *testing.T, runtime string) (e entry, out string) {
	t.Helper()
	code := 0
	if j.anomalies != nil {
		code = 1
	}
	r, out := run(t, code, runtime, slices.Concat(j.args, j.application)...)
	e = r.Scenarios[0]
	unexpected := func(kind string) bool { return !slices.Contains(j.anomalies, kind) }
	isMissing := j.anomalies != nil && e.Anomalies[j.anomalies[0]] == 0
	if isMissing || slices.ContainsFunc(slices.Collect(maps.Keys(e.Anomalies)), unexpected) {
		t.Errorf("%s showed %v, want %v", j.name, e.Anomalies, j.anomalies)
	}
	return e, out
}

func (e examples) acksOne() judgement {
	anomalies := []string{"lost-write", "offset-conflict"}
	return judgement{"acks=1", []string{"leader-isolate"}, e.python("orders.py", "--acks", "1"), anomalies}
}

func (e examples) worker(commit string, anomalies ...string) judgement {
	args := []string{"app-kill", "--feed", `{"order":{id}}`, "--processed", `processed (\d+)`}
	return judgement{"commit " + commit, args, e.python("worker.py", "--commit", commit), anomalies}
}

func TestApplications(t *testing.T) {
	built := buildExamples(t, "python")
	t.Run("acks=1 loses writes", func(t *testing.T) {
		onRuntimes(t, "docker", func(t *testing.T, runtime string) {
			e, _ := built.acksOne().check(t, runtime)
			if len(e.Clients) != 1 || e.Clients[0].Acks != "1" || e.Clients[0].Version == "" {
				t.Errorf("the clients are %+v", e.Clients)
			}
		})
	})
	t.Run("a commit before the work leaves records unprocessed", func(t *testing.T) {
		built.worker("before", "unprocessed").check(t, anyRuntime(t))
	})
	t.Run("its own TLS and login are recorded", func(t *testing.T) {
		secured := judgement{
			name: "SASL_SSL", args: []string{"leader-kill", "--security", "sasl-ssl"},
			application: built.python("orders.py", "--log-in", "--compression", "zstd"),
		}
		e, out := secured.check(t, anyRuntime(t))
		wantOwnCount(t, e, out)
		wantProof(t, e, "SASL_SSL")
	})
}

// wantOwnCount compares our count of acknowledged writes with the one that an example prints when it ends.
func wantOwnCount(t *testing.T, e entry, out string) {
	t.Helper()
	output, err := os.ReadFile(filepath.Join(out, e.Dir, "logs", "application.log"))
	must(t, err)
	if !strings.Contains(string(output), fmt.Sprintf("acknowledged %d\n", e.Writes.Acked)) {
		t.Errorf("we counted %d writes, and the application ends with:\n%s",
			e.Writes.Acked, output[max(0, len(output)-200):])
	}
}

func TestAnApplicationThatExitsIsQuoted(t *testing.T) {
	r, _ := run(t, 4, anyRuntime(t), "leader-kill", "--", "sh", "-c", "echo no such module; exit 3")
	wantReason(t, r.Scenarios[0], "inconclusive", "exited with code 3")
	wantReason(t, r.Scenarios[0], "inconclusive", "no such module")
}

func TestAnApplicationsChildrenDoNotOutliveAKilledRun(t *testing.T) {
	runtime := anyRuntime(t)
	pidFile := filepath.Join(t.TempDir(), "child")
	script := writeFile(t, "daemon.sh", `setsid sh -c 'trap "" TERM; echo $$ >"$0"; exec sleep 600' "$1" & wait`)
	args := []string{"run", "leader-kill", "--runtime", runtime, "--out", t.TempDir(), "--", "sh", script, pidFile}
	p := start(t, ackproof(args...))
	var child int
	eventually(t, 5*time.Minute, func() error {
		content, _ := os.ReadFile(pidFile)
		_, err := fmt.Sscanln(string(content), &child)
		return err
	})
	must(t, p.Process.Kill())
	awaitThat(t, time.Minute, "the child is gone", func() bool { return !slices.Contains(proc.PIDs(), child) })
	eventually(t, time.Minute, func() error { return leftovers(t, runtime, p.Process.Pid) })
}
