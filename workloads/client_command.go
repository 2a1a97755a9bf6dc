package workloads

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/ackproof/ackproof/history"
)

// commandClient produces with the user's own program, which reports its writes in the exchange format.
func commandClient() producerClient {
	return producerClient{
		start:            func(w *Workload) { w.startClient(w.producers, "the command", w.produceWithCommand) },
		describe:         describeCommand,
		plainValues:      true,
		choosesClientIDs: true,
	}
}

func describeCommand(w *Workload, described *history.Workload) {
	// The arguments are left out, because they may hold secrets.
	described.Client = w.spec.Command[0]
	// The command may add any keys and headers.
	described.RecordBytes = 0
	described.UniqueKeys = false
}

// produceWithCommand runs the user's producer on this machine, where its files and libraries are.
func (w *Workload) produceWithCommand() error {
	output, stdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close() //nolint:errcheck // It is only read from.
	cmd := w.command(stdout)
	if err := errors.Join(cmd.Start(), stdout.Close()); err != nil {
		return err
	}
	kill := startWatchdog(cmd.Process.Pid)
	defer kill()
	tool := newLocalTool(cmd)
	supervised := make(chan error, 1)
	go func() {
		supervised <- w.superviseTool(tool)
		_ = output.SetReadDeadline(time.Now().Add(5 * time.Second)) // A child of the command may keep the pipe open.
	}()

	err = history.ScanSends("the command's output", output, w.recordCommandSend, w.env.Recorder.Txn)
	if err != nil {
		w.counters.fail(err)
		_ = signalTool(tool, "KILL")
	}
	return w.markUnrecorded(errors.Join(err, <-supervised))
}

func (w *Workload) command(stdout *os.File) *exec.Cmd {
	cmd := exec.Command(w.spec.Command[0], w.spec.Command[1:]...)
	cmd.Env = append(os.Environ(),
		"ACKPROOF_BOOTSTRAP="+strings.Join(w.env.Connection.Loopback, ","),
		"ACKPROOF_TOPIC="+w.topic(),
		"ACKPROOF_ACKS="+w.spec.Acks,
	)
	cmd.Stdout = stdout
	cmd.Stderr = commandLog{w}
	cmd.WaitDelay = time.Second
	// In a process group of its own, a script's children get the signals too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// recordCommandSend moves a write from Unix time to the history's clock, and records it.
func (w *Workload) recordCommandSend(send history.Send) {
	zero := time.Duration(w.env.Started.UnixNano())
	send.Start -= zero
	send.End -= zero
	if send.Start < 0 || send.End > w.now()+time.Minute {
		w.counters.fail(errors.New("the command's start and end times must be Unix time in nanoseconds"))
	}
	w.recordSend(send)
}

// commandLog saves what the command writes to its standard error.
type commandLog struct{ w *Workload }

func (l commandLog) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		l.w.env.Recorder.Log("command", l.w.now(), strings.TrimRight(line, "\r\n"))
	}
	return len(text), nil
}
