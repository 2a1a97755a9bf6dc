//go:build linux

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

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/host"
)

const nobody = 65534

// asNobody returns commands that run as an unprivileged user with those groups, in a home of its own.
func asNobody(t *testing.T, groups ...uint32) func(args ...string) *exec.Cmd {
	if os.Geteuid() != 0 {
		skip(t, "becoming another user needs root")
	}
	home, err := os.MkdirTemp("", "ackproof-user-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(home)) })
	cache, err := host.CacheDir()
	must(t, err)
	// Kafka is copied with its times, so that neither Maven nor a new class archive is needed.
	start(t, exec.Command("sh", "-ec", `mkdir -p "$1/.cache/ackproof"; cp "$2" "$1/ackproof"
		cp -a "$3"/kafka-4.4.0 "$1/.cache/ackproof"; chown -R 65534 "$1"`, "sh", home, binary, cache)).wantExit(0)
	return func(args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(home, "ackproof"), args...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=/usr/local/bin:/usr/bin:/bin"}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody, Groups: groups}}
		return cmd
	}
}

func TestNeitherRootNorAnEngine(t *testing.T) {
	newLab(t, anyRuntime(t))
	user := asNobody(t)
	for _, command := range []string{"run", "doctor"} {
		cmd := user(command)
		cmd.Env = append(cmd.Env, "DOCKER_HOST=unix://"+filepath.Join(cmd.Dir, "no.sock"))
		screen := start(t, cmd).wantExit(4).output()
		if strings.Count(screen, "\n") > 24 || !strings.Contains(screen, "start Docker") || !strings.Contains(screen, "sudo") {
			t.Errorf("%s does not say in one screen what to do:\n%s", command, screen)
		}
	}
}

func TestDoctor(t *testing.T) {
	screen := start(t, ackproof("doctor", "--runtime", anyRuntime(t))).wantExit(0).stdout.String()
	for _, wanted := range []string{"ok  nftables", "ok  loop devices", "power-loss"} {
		if !strings.Contains(screen, wanted) {
			t.Errorf("no %q in:\n%s", wanted, screen)
		}
	}
}

// One of the two dials through an agent, as on Docker Desktop.
func TestTwoDemosAtOnce(t *testing.T) {
	newLab(t, "docker")
	dir := t.TempDir()
	var demos []*process
	for _, dial := range []string{"direct", "agent"} {
		cmd := ackproof("run", "--json", "--runtime", "docker")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "ACKPROOF_DIAL="+dial)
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

func TestKcatAcrossALeaderKill(t *testing.T) {
	needProgram(t, "kcat")
	onEachRuntime(t, func(t *testing.T, runtime string) {
		name := "test-" + strconv.Itoa(os.Getpid())
		up := start(t, ackproof("up", "--runtime", runtime, "--name", name))
		up.awaitOutput("127.0.0.1:")
		bootstrap := strings.TrimSpace(up.stdout.String())
		produce := func(lines string) {
			cmd := exec.Command("kcat", "-P", "-b", bootstrap, "-t", "ackproof", "-X", "enable.idempotence=true")
			cmd.Stdin = strings.NewReader(lines)
			start(t, cmd).wantExit(0)
		}
		produce("before\n")
		start(t, ackproof("inject", "--name", name, "kil")).wantExit(2)
		inject := start(t, ackproof("inject", "--name", name, "kill", "--for", "10m"))
		inject.awaitOutput("kill broker-1")
		produce("during\n")
		must(t, inject.Process.Signal(syscall.SIGINT)) // the fault ends with the command
		if said := inject.wantExit(130).stdout.String(); strings.Count(said, "yes") != 2 {
			t.Errorf("the fault is not proven and healed:\n%s", said)
		}
		produce("after\n")
		read := start(t, exec.Command("kcat", "-C", "-b", bootstrap, "-t", "ackproof", "-c", "3")).wantExit(0).stdout.String()
		if read != "before\nduring\nafter\n" {
			t.Errorf("kcat read %q", read)
		}
		start(t, ackproof("down", "--name", name)).wantExit(0)
		up.wantExit(0)
		must(t, leftovers(t, runtime, up.Process.Pid))
	})
}

func TestKafkasOwnToolsAndLintOnALab(t *testing.T) {
	name := "test-" + strconv.Itoa(os.Getpid())
	up := start(t, ackproof("up", "--runtime", anyRuntime(t), "--name", name, "--min-isr", "1"))
	up.awaitOutput("127.0.0.1:")
	bootstrap := strings.TrimSpace(up.stdout.String())
	if found := start(t, ackproof("lint", "--bootstrap", bootstrap)).wantExit(1).stdout.String(); !strings.Contains(found, "min.insync.replicas") {
		t.Errorf("lint missed min ISR 1:\n%s", found)
	}

	kafka, err := dist.Local(t.Context(), dist.Source{}, func(string) {})
	must(t, err)
	tool := func(class string, args ...string) string {
		args = append([]string{"-XX:TieredStopAtLevel=1", "-cp", strings.Join(kafka.Jars, ":"), "org.apache.kafka.tools." + class,
			"--bootstrap-server", bootstrap, "--topic", "ackproof", "--max-messages", "200"}, args...)
		return start(t, exec.Command(kafka.Java, args...)).wantExit(0).output()
	}
	produced := writeFile(t, "producer.log", tool("VerifiableProducer"))
	consumed := tool("VerifiableConsumer", "--group-id", "g", "--verbose")
	whole := start(t, ackproof("check", "--json", "--format", "verifiable", writeFile(t, "consumer.log", consumed), produced)).wantExit(0).result()
	holed := slices.DeleteFunc(strings.Split(consumed, "\n"), func(line string) bool { return strings.Contains(line, `"value":"77"`) })
	lossy := start(t, ackproof("check", "--json", "--format", "verifiable", produced, writeFile(t, "holed.log", strings.Join(holed, "\n")))).wantExit(1).result()
	if whole.Scenarios[0].Writes.Acked != 200 || lossy.Scenarios[0].Anomalies["lost-write"] != 1 {
		t.Errorf("got %+v, and with one record taken out %+v", whole, lossy)
	}
}
