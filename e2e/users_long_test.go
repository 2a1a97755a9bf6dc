//go:build linux && nightly

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestLongUserInTheDockerGroup(t *testing.T) {
	newLab(t, "docker")
	removeNewImages(t)
	socket, err := os.Stat(strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://"))
	if err != nil {
		skip(t, "the engine is not on a local socket")
	}
	user := asNobody(t, socket.Sys().(*syscall.Stat_t).Gid)
	p := start(t, user("run", "demo", "disk-stall", "--json")).wantExit(0)
	r := p.result()
	wantProven(t, r)
	r.Scenarios = r.Scenarios[:2]
	wantDemo(t, r)
	must(t, leftovers(t, "docker", p.Process.Pid))
}

// One of the two dials through an agent, as on Docker Desktop.
func TestLongTwoDemosAtOnce(t *testing.T) {
	newLab(t, "docker")
	dir := t.TempDir()
	var demos []*process
	for _, dial := range []string{"direct", "agent"} {
		cmd := ackproof("run", "--json", "--runtime", "docker")
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "ACKPROOF_DIAL="+dial)
		demos = append(demos, start(t, cmd))
	}
	for i, demo := range demos {
		wantDemo(t, demo.wantExit(0).result())
		if viaAgent := strings.Contains(demo.output(), "dial through an agent"); viaAgent != (i == 1) {
			t.Errorf("demo %d dialled through an agent: %t", i, viaAgent)
		}
		must(t, leftovers(t, "docker", demo.Process.Pid))
	}
	if results, _ := filepath.Glob(filepath.Join(dir, "ackproof-out/*/result.json")); len(results) != 2 {
		t.Errorf("the demos saved %v", results)
	}
}

func TestLongKafkasOwnToolsAndLintOnALab(t *testing.T) {
	name := "test-" + strconv.Itoa(os.Getpid())
	up := start(t, ackproof("up", "--runtime", anyRuntime(t), "--name", name, "--min-isr", "1"))
	up.awaitOutput("127.0.0.1:")
	bootstrap := strings.TrimSpace(up.stdout.String())
	found := start(t, ackproof("lint", "--bootstrap", bootstrap)).wantExit(1).stdout.String()
	if !strings.Contains(found, "min.insync.replicas") {
		t.Errorf("lint missed min ISR 1:\n%s", found)
	}

	kafka := localKafka(t, "")
	tool := func(class string, args ...string) string {
		flags := []string{
			"-XX:TieredStopAtLevel=1", "-cp", strings.Join(kafka.Jars, ":"), "org.apache.kafka.tools." + class,
			"--bootstrap-server", bootstrap, "--topic", "ackproof", "--max-messages", "200",
		}
		return start(t, exec.Command(kafka.Java, append(flags, args...)...)).wantExit(0).output()
	}
	produced := writeFile(t, "producer.log", tool("VerifiableProducer"))
	consumed := tool("VerifiableConsumer", "--group-id", "g", "--verbose")
	check := func(code int, first, second string) result {
		return start(t, ackproof("check", "--json", "--format", "verifiable", first, second)).wantExit(code).result()
	}
	whole := check(0, writeFile(t, "consumer.log", consumed), produced)
	lines := strings.Split(consumed, "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, `"value":"77"`) })
	lossy := check(1, produced, writeFile(t, "one-missing.log", strings.Join(lines, "\n")))
	if whole.Scenarios[0].Writes.Acked != 200 || lossy.Scenarios[0].Anomalies["lost-write"] != 1 {
		t.Errorf("got %+v, and with one record taken out %+v", whole, lossy)
	}
}
