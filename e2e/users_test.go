//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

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
		cmd.Dir = home
		cmd.Env = []string{"HOME=" + home, "PATH=/usr/local/bin:/usr/bin:/bin"}
		credential := &syscall.Credential{Uid: nobody, Gid: nobody, Groups: groups}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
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
		namesBothWays := strings.Contains(screen, "start Docker") && strings.Contains(screen, "sudo")
		if strings.Count(screen, "\n") > 24 || !namesBothWays {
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

func TestKcatAcrossALeaderKill(t *testing.T) {
	needProgram(t, "kcat")
	onRuntimes(t, "namespace", func(t *testing.T, runtime string) {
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
		must(t, inject.Process.Signal(syscall.SIGINT)) // The fault ends with the command.
		if printed := inject.wantExit(130).stdout.String(); strings.Count(printed, "yes") != 2 {
			t.Errorf("the fault is not proven and healed:\n%s", printed)
		}
		produce("after\n")
		consume := exec.Command("kcat", "-C", "-b", bootstrap, "-t", "ackproof", "-c", "3")
		read := start(t, consume).wantExit(0).stdout.String()
		if read != "before\nduring\nafter\n" {
			t.Errorf("kcat read %q", read)
		}
		start(t, ackproof("down", "--name", name)).wantExit(0)
		up.wantExit(0)
		must(t, leftovers(t, runtime, up.Process.Pid))
	})
}
