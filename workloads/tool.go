package workloads

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/ackproof/ackproof/history"
)

// signalTimeout is how long sending a signal to a tool may take.
const signalTimeout = 5 * time.Second

// Tool is a running program.
type Tool interface {
	// Signal sends "TERM" or "KILL".
	Signal(ctx context.Context, signal string) error
	// Wait returns the program's exit code.
	Wait(ctx context.Context) (int, error)
}

// superviseTool asks a producing tool to finish when the producers do, and kills it when they are aborted.
func (w *Workload) superviseTool(tool Tool) error {
	code, err := tool.Wait(w.producers.finishing)
	if w.producers.finishing.Err() == nil {
		return errors.Join(fmt.Errorf("it exited by itself with code %d", code), err)
	}
	_ = signalTool(tool, "TERM") // If this fails, so does the wait.
	if _, err := tool.Wait(w.producers.aborted); err == nil {
		return nil
	}
	return errors.Join(errors.New("it had to be killed"), signalTool(tool, "KILL"))
}

func signalTool(tool Tool, signal string) error {
	ctx, cancel := context.WithTimeout(context.Background(), signalTimeout)
	defer cancel()
	return tool.Signal(ctx, signal)
}

// markUnrecorded tells the checker that a tool which failed may have written more than it reported. It returns err.
func (w *Workload) markUnrecorded(err error) error {
	if err != nil {
		const why = "a producer ended without reporting on every write"
		w.env.Recorder.Event(history.Event{Time: w.now(), Unrecorded: why})
	}
	return err
}

// localTool is a process group on this machine.
type localTool struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// newLocalTool takes over a command that has started as the leader of a process group.
func newLocalTool(cmd *exec.Cmd) *localTool {
	t := &localTool{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // The error adds nothing to the exit code.
		close(t.exited)
	}()
	return t
}

func (t *localTool) Signal(_ context.Context, signal string) error {
	number := syscall.SIGTERM
	if signal == "KILL" {
		number = syscall.SIGKILL
	}
	return syscall.Kill(-t.cmd.Process.Pid, number)
}

func (t *localTool) Wait(ctx context.Context) (int, error) {
	select {
	case <-t.exited:
		return t.cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
		return history.None, ctx.Err()
	}
}

// startWatchdog starts a shell that kills a process group when its pipe closes, which happens when kill is called
// or when this process dies. Nothing else would clean up the user's command.
func startWatchdog(group int) (kill func()) {
	watchdog := exec.Command("/bin/sh", "-c", `read -r _; kill -s KILL -- "-$0"`, strconv.Itoa(group))
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return func() { _ = syscall.Kill(-group, syscall.SIGKILL) }
	}
	return func() {
		pipe.Close()
		_ = watchdog.Wait() // It fails if the group is already empty.
	}
}
