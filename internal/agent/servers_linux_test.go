package agent

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// TestMain lets this binary stand in for Kafka, in a PID namespace that a test has made.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "am-i-main" {
		fmt.Println(isMain(os.Getpid()))
		return
	}
	m.Run()
}

func TestAContainersMainProcess(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for entrypoint, want := range map[string]string{
		`exec "$1" am-i-main`:                        "true",
		`"$1" am-i-main; true`:                       "true",
		`sleep 9 & sleep 0.1; "$1" am-i-main; true`:  "true",
		`sleep 9 & sleep 0.1; setsid "$1" am-i-main`: "false", // a daemon beside the main process
		`exec flock "$0" "$1" am-i-main`:             "false", // under a supervisor
	} {
		dir := t.TempDir()
		script := filepath.Join(dir, "docker-entrypoint.sh")
		if err := os.WriteFile(script, []byte("#!/bin/sh\nmount -t proc proc /proc || exit\n"+entrypoint+"\ntrue\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(script, self)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS}
		output, err := cmd.Output()
		if err != nil && os.Getenv("ACKPROOF_NO_SKIP") != "1" {
			t.Skip("it needs root, for a PID namespace: ", err)
		}
		if got := strings.TrimSpace(string(output)); got != want {
			t.Errorf("%s: got %q (%v), want %s", entrypoint, got, err, want)
		}
	}
}
