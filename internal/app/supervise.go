package app

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// cannotStart is the exit code that a shell gives for a program that it cannot run.
const cannotStart = 127

// Supervise runs the application as a child of this process, and returns its exit code once none of its processes is
// left. It kills them all when lease ends, as it does when ackproof dies, and when the application exits unasked.
// It passes SIGTERM on to them all.
func Supervise(argv []string, lease io.Reader) int {
	runtime.LockOSThread() // The application's signal on its parent's death is tied to the thread that started it.
	terminate := make(chan os.Signal, 1)
	// Any of these would otherwise end this process, and leave the application's children running.
	signal.Notify(terminate, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := startAsReaper(cmd); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return cannotStart
	}
	released := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, lease)
		close(released)
	}()
	code, allGone := make(chan int, 1), make(chan struct{})
	exited := make(chan struct{})
	go func() {
		reap(cmd.Process.Pid, func(exitCode int) {
			code <- exitCode
			close(exited)
		})
		close(allGone)
	}()

	select {
	case <-exited:
	case <-released:
	case <-terminate:
		// A wrapper script may exit at once, while its child still flushes.
		signalDescendants(os.Getpid(), syscall.SIGTERM, syscall.SIGCONT)
		select {
		case <-allGone:
		case <-released:
		}
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // This reaches the whole group at once, or finds it empty.
	for {
		signalDescendants(os.Getpid(), syscall.SIGKILL)
		select {
		case <-allGone:
			return <-code
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// reap waits for children until there are none. It reports the exit code of one, as a shell would.
func reap(pid int, onExit func(code int)) {
	for {
		var status syscall.WaitStatus
		child, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case child == pid && status.Signaled():
			onExit(128 + int(status.Signal()))
		case child == pid:
			onExit(status.ExitStatus())
		}
	}
}
