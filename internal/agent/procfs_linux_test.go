package agent

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"
)

// TestMain lets this binary stand in for Kafka, in a PID namespace that a test has made.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "am-i-main" {
		fmt.Println(isMain(os.Getpid()))
		return
	}
	goleak.VerifyTestMain(m)
}

func TestAContainersMainProcess(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for entrypoint, want := range map[string]string{
		`exec "$1" am-i-main`:                       "true",
		`"$1" am-i-main; true`:                      "true",
		`sleep 9 & sleep 0.1; "$1" am-i-main; true`: "true",
		// A daemon beside the main process is not the main one, nor is a process under a supervisor.
		`sleep 9 & sleep 0.1; setsid "$1" am-i-main`: "false",
		`exec flock "$0" "$1" am-i-main`:             "false",
	} {
		dir := t.TempDir()
		script := filepath.Join(dir, "docker-entrypoint.sh")
		content := "#!/bin/sh\nmount -t proc proc /proc || exit\n" + entrypoint + "\ntrue\n"
		if err := os.WriteFile(script, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(script, self)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Setsid: true, Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS,
		}
		output, err := cmd.Output()
		if err != nil && os.Getenv("ACKPROOF_NO_SKIP") != "1" {
			t.Skip("it needs root, for a PID namespace: ", err)
		}
		if got := strings.TrimSpace(string(output)); got != want {
			t.Errorf("%s: got %q (%v), want %s", entrypoint, got, err, want)
		}
	}
}
