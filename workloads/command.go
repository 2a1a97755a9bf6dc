package workloads

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/ackproof/ackproof/history"
)

// superviseTool asks the tool to finish when the writers do, and kills it when they are cut off.
func (w *Workload) superviseTool(tool Tool) error {
	code, err := tool.Wait(w.writers.finishing)
	if w.writers.finishing.Err() == nil {
		return errors.Join(fmt.Errorf("it exited by itself with code %d", code), err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = tool.Signal(ctx, "TERM") // if it fails, so does the wait
	if _, err := tool.Wait(w.writers.aborted); err == nil {
		return nil
	}
	ctx, cancel = context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return errors.Join(errors.New("it had to be killed"), tool.Signal(ctx, "KILL"))
}

// produceWithCommand runs the user's producer on this machine, where its files and libraries are.
func (w *Workload) produceWithCommand() error {
	output, commandEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close() //nolint:errcheck // only read from
	cmd := exec.Command(w.spec.Command[0], w.spec.Command[1:]...)
	cmd.Env = append(os.Environ(), "ACKPROOF_BOOTSTRAP="+strings.Join(w.env.Bootstrap, ","),
		"ACKPROOF_TOPIC="+w.topic(), "ACKPROOF_ACKS="+w.spec.Acks)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = commandEnd, commandLog{w}, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that a script's children get the signals too
	if err := errors.Join(cmd.Start(), commandEnd.Close()); err != nil {
		return err
	}
	defer watchOver(cmd.Process.Pid)()
	command := &localTool{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the exit code says it all
		close(command.exited)
	}()
	supervised := make(chan error, 1)
	go func() {
		supervised <- w.superviseTool(command)
		_ = output.SetReadDeadline(time.Now().Add(5 * time.Second)) // a child of the command may hold the pipe
	}()

	zero := time.Duration(w.env.Started.UnixNano())
	err = history.ScanSends("the command's output", output, func(send history.Send) {
		send.Start, send.End = send.Start-zero, send.End-zero
		if send.Start < 0 || send.End > w.now()+time.Minute {
			w.tally.fail(errors.New("the command's start and end times must be Unix time in nanoseconds"))
		}
		w.recordSend(send)
	}, w.env.Recorder.Txn)
	if err != nil {
		w.tally.fail(err)
		_ = command.Signal(context.Background(), "KILL")
	}
	return w.unrecorded(errors.Join(err, <-supervised))
}

// unrecorded tells the checker that a producer which failed may have written more than it reported.
func (w *Workload) unrecorded(err error) error {
	if err != nil {
		w.env.Recorder.Event(history.Event{Time: w.now(), Unrecorded: "a producer ended without reporting on every write"})
	}
	return err
}

// watchOver starts a shell that kills the process group when its pipe closes: at the call of the returned
// function, or when this process dies. No agent or janitor knows of the user's command.
func watchOver(group int) (kill func()) {
	watchdog := exec.Command("/bin/sh", "-c", `read -r _; kill -s KILL -- "-$0"`, strconv.Itoa(group))
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := watchdog.StdinPipe()
	if err != nil || watchdog.Start() != nil {
		return func() { _ = syscall.Kill(-group, syscall.SIGKILL) }
	}
	return func() {
		pipe.Close()
		_ = watchdog.Wait() // it fails when the group is already empty
	}
}

type commandLog struct{ w *Workload }

func (l commandLog) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		l.w.env.Recorder.Log("command", l.w.now(), strings.TrimRight(line, "\r\n"))
	}
	return len(text), nil
}

type localTool struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

func (t *localTool) Signal(_ context.Context, signal string) error {
	return syscall.Kill(-t.cmd.Process.Pid, map[string]syscall.Signal{"TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL}[signal])
}

func (t *localTool) Wait(ctx context.Context) (int, error) {
	select {
	case <-t.exited:
		return t.cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
		return history.None, ctx.Err()
	}
}
