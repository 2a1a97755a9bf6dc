package agent

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var errOverdue = errors.New("it did not return in time, and was killed; " +
	"if it handed the stop to a supervisor, see that Kafka stays up")

// runCommand runs a stop or start command in a session of its own, so that what it starts outlives the agent.
// A start command may become Kafka and never return, so succeeded says when to stop waiting for it. If succeeded is
// nil, the command is killed at the deadline, since it could otherwise stop Kafka after the journal is gone.
func runCommand(tempDir, command string, deadline time.Time, succeeded func() bool) error {
	stderr, err := os.CreateTemp(tempDir, "output-*")
	if err != nil {
		return err
	}
	defer stderr.Close() //nolint:errcheck // This process only reads it.
	cmd := exec.Command("sh", "-c", command)
	cmd.Stderr = stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(os.Remove(stderr.Name()), cmd.Start()); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	inTime := waitUntil(deadline, func() bool { return len(exited) > 0 || (succeeded != nil && succeeded()) })
	switch {
	case !inTime && succeeded == nil:
		return errors.Join(errOverdue, unix.Kill(-cmd.Process.Pid, unix.SIGKILL))
	case !inTime:
		return errors.New("it did not return in time")
	case len(exited) == 0:
		return nil
	}
	if err := <-exited; err != nil {
		message, _ := io.ReadAll(io.NewSectionReader(stderr, 0, 500))
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(message)))
	}
	return nil
}

// waitUntil polls a condition, and returns false if the deadline passes before it holds.
func waitUntil(deadline time.Time, holds func() bool) bool {
	for !holds() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(100 * time.Millisecond)
	}
	return true
}
