package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/ackproof/ackproof/internal/capture"
	"github.com/ackproof/ackproof/internal/text"
)

const (
	// stopGrace is how long the application has between SIGTERM and SIGKILL.
	stopGrace = 15 * time.Second
	// killGrace bounds the wait for a process that SIGKILL cannot end, such as one that sudo started.
	killGrace  = 30 * time.Second
	killedCode = 128 + int(syscall.SIGKILL)
)

var errNotRunning = errors.New("the application is not running")

// Env is what a running application is connected to.
type Env struct {
	// Supervisor is an ackproof executable, whose supervise command calls Supervise.
	Supervisor string
	Bootstrap  []string
	Topic      string
	// Login holds the variables that say how to log in to the lab.
	Login []string

	Now     func() time.Duration
	Observe func(capture.Observation)
	Log     func(at time.Duration, line string)
	// OnExit is called if the application exits without being asked to.
	OnExit func(error)
}

// Process is the application with all its children. It can be killed and started again.
type Process struct {
	spec   *Spec
	env    Env
	output *output

	mu      sync.Mutex
	current *instance
}

// instance is the application from one start to the next exit.
type instance struct {
	supervisor *exec.Cmd
	// lease is closed in order to kill it.
	lease io.Closer
	// asked is set before it is made to exit.
	asked atomic.Bool
	// exited is closed when all its processes are gone and all its output is read.
	exited chan struct{}
}

// NewProcess returns an application that has not started. The spec must have been checked.
func NewProcess(spec *Spec, env Env) *Process {
	return &Process{spec: spec, env: env, output: newOutput(spec, env)}
}

// Start starts the application, unless it is running.
//
// Its output goes to a terminal, because most languages hold back what they write to a pipe. A kill would then lose
// the lines of finished work, and that work would be called unprocessed.
func (p *Process) Start() error {
	if p.running() != nil {
		return nil
	}
	terminal, device, err := pty.Open()
	if err != nil {
		return fmt.Errorf("no terminal could be opened for the application's output: %w", err)
	}
	defer device.Close() //nolint:errcheck // The supervisor has its own copy.
	started := &instance{supervisor: p.supervisorCommand(device), exited: make(chan struct{})}
	if started.lease, err = started.supervisor.StdinPipe(); err == nil {
		err = started.supervisor.Start()
	}
	if err != nil {
		return errors.Join(err, terminal.Close())
	}
	p.mu.Lock()
	p.current = started
	p.mu.Unlock()
	go p.follow(started, terminal)
	return nil
}

func (p *Process) supervisorCommand(device *os.File) *exec.Cmd {
	bootstrap := strings.Join(p.env.Bootstrap, ",")
	fill := strings.NewReplacer(bootstrapMark, bootstrap, topicMark, p.env.Topic)
	args := []string{"supervise", "--"}
	for _, arg := range p.spec.Command {
		args = append(args, fill.Replace(arg))
	}
	cmd := exec.Command(p.env.Supervisor, args...)
	cmd.Env = append(append(os.Environ(), p.env.Login...),
		"ACKPROOF_BOOTSTRAP="+bootstrap, "ACKPROOF_TOPIC="+p.env.Topic, "TERM=dumb", "NO_COLOR=1", "PYTHONUNBUFFERED=1")
	cmd.Stdout, cmd.Stderr = device, device
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C is for ackproof, which then ends the application.
	return cmd
}

func (p *Process) follow(started *instance, terminal *os.File) {
	defer close(started.exited)
	read := make(chan struct{})
	go func() {
		defer close(read)
		p.output.read(terminal)
	}()
	_ = started.supervisor.Wait() // The error adds nothing to the exit code.
	if !started.supervisor.ProcessState.Exited() {
		killSession(started.supervisor.Process.Pid) // The supervisor was itself killed, and so ended nothing.
	}
	select {
	case <-read:
	case <-time.After(5 * time.Second): // Only a process that escaped the supervisor can hold the terminal open.
	}
	terminal.Close() //nolint:errcheck // It is only read from.
	if !started.asked.Load() {
		code := started.supervisor.ProcessState.ExitCode()
		p.env.OnExit(fmt.Errorf("the application exited with code %d, and must run until it is stopped; %s",
			code, p.output.ending()))
	}
}

// running returns nil if the application has exited.
func (p *Process) running() *instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		return nil
	}
	select {
	case <-p.current.exited:
		return nil
	default:
		return p.current
	}
}

// OutputEnding quotes the end of the application's output, for a message.
func (p *Process) OutputEnding() string { return p.output.ending() }

// Kill sends SIGKILL to all the application's processes, and says what shows that it ended them.
func (p *Process) Kill() (proof string, err error) {
	current := p.running()
	if current == nil {
		return "", errNotRunning
	}
	current.asked.Store(true)
	current.lease.Close()
	select {
	case <-current.exited:
	case <-time.After(killGrace):
		return "", fmt.Errorf("some of the application's processes still run %s after SIGKILL", killGrace)
	}
	if code := current.supervisor.ProcessState.ExitCode(); code != killedCode {
		return "", fmt.Errorf("the application exited with code %d before it could be killed", code)
	}
	return "the application ended by SIGKILL, and none of its processes was left", nil
}

// Stop sends SIGTERM, and kills the application if it outlasts its grace period or ctx.
func (p *Process) Stop(ctx context.Context) {
	current := p.running()
	if current == nil {
		return
	}
	current.asked.Store(true)
	_ = current.supervisor.Process.Signal(syscall.SIGTERM) // If this fails, the kill follows.
	select {
	case <-current.exited:
	case <-ctx.Done():
	case <-time.After(stopGrace):
	}
	_, _ = p.Kill() // It may have exited by now.
}

// Pause stops all the application's processes, and says what shows that they are stopped.
// A child may start while they are being stopped, so call it until it returns no error.
func (p *Process) Pause() (proof string, err error) {
	current := p.running()
	if current == nil {
		return "", errNotRunning
	}
	signalDescendants(current.supervisor.Process.Pid, syscall.SIGSTOP)
	all := descendants(current.supervisor.Process.Pid)
	isActive := func(child *process.Process) bool {
		states, err := child.Status()
		return err != nil || !slices.Contains([]string{process.Stop, process.Zombie}, states[0])
	}
	if len(all) == 0 || slices.ContainsFunc(all, isActive) {
		return "", errors.New("not all of the application's processes are stopped")
	}
	return "the kernel showed each of the application's processes as stopped, " + text.Number(int64(len(all))) +
		" in all", nil
}

// Resume undoes Pause.
func (p *Process) Resume() {
	if current := p.running(); current != nil {
		signalDescendants(current.supervisor.Process.Pid, syscall.SIGCONT)
	}
}
