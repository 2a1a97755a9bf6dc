// Package attached starts an agent on a host that ackproof did not make, through a command prefix such as `ssh HOST sudo -n`.
package attached

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/wire"
)

const (
	// DefaultDir is on a disk, and not mounted noexec as /run and /tmp often are.
	DefaultDir   = "/var/lib/ackproof"
	openPatience = 3 * time.Minute
)

// Route says how to reach one host.
type Route struct {
	// Prefix is a command line for sh. With one more word, it runs that program on the host.
	Prefix string
	// Agent is a preinstalled ackproof there. Without it, one of this version on the PATH is used, or one is uploaded.
	Agent string
	Dir   string
}

// Line is an agent whose lease is being renewed.
type Line struct {
	*wire.Client
	// Alive ends, with the reason, when the agent is lost or the line is closed.
	Alive context.Context

	end    context.CancelCauseFunc
	cmd    *exec.Cmd
	exited chan struct{}
}

// Open starts an agent for one service. Close the line.
func Open(ctx context.Context, route Route, service wire.Service) (*Line, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, openPatience, fmt.Errorf("no answer in %s", openPatience))
	defer cancel()
	// The host's shell gets its commands on standard input, because ssh would split arguments again and docker would not.
	// A session of its own keeps Ctrl-C from cutting the line before the faults are healed.
	l := &Line{cmd: exec.Command("sh", "-c", route.Prefix+" sh"), exited: make(chan struct{})}
	l.Alive, l.end = context.WithCancelCause(context.Background())
	var complaints wire.Stderr
	l.cmd.Stderr, l.cmd.SysProcAttr, l.cmd.WaitDelay = &complaints, &syscall.SysProcAttr{Setsid: true}, time.Second
	input, inErr := l.cmd.StdinPipe()
	output, outErr := l.cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, l.cmd.Start()); err != nil {
		return nil, err
	}
	go func() {
		_ = l.cmd.Wait()
		close(l.exited)
	}()
	defer context.AfterFunc(ctx, l.kill)()
	err := l.greet(ctx, shell{input, bufio.NewReader(output)}, route, service)
	if err != nil {
		input.Close()
		l.Close()
		return nil, fmt.Errorf("no agent could be started through `%s`: %s", route.Prefix, cmp.Or(complaints.LastWords(), cmp.Or(context.Cause(ctx), err).Error()))
	}
	go l.renew()
	return l, nil
}

func (l *Line) greet(ctx context.Context, remote shell, route Route, service wire.Service) (err error) {
	if err := remote.startAgent(ctx, route); err != nil {
		return err
	}
	if l.Client, err = wire.NewClient(wire.Pipes{ReadCloser: io.NopCloser(remote.output), WriteCloser: remote.input}); err != nil {
		return err
	}
	if _, err := l.Greet(ctx); err != nil {
		return err
	}
	_, err = wire.Attach.Call(ctx, l.Client, service)
	return err
}

func (l *Line) renew() {
	l.end(l.KeepLease(l.Alive))
	l.Close()
}

// Close ends the agent's input, upon which it undoes its fault.
func (l *Line) Close() {
	l.end(errors.New("the line is closed"))
	if l.Client != nil {
		go l.Client.Close() //nolint:errcheck // it waits for the output to end, which the kill below ensures
	}
	select {
	case <-l.exited:
	case <-time.After(2 * time.Second):
		l.kill()
		<-l.exited
	}
}

// kill ends the prefix. The agent's watchdog is in another session, even when the prefix is a local command.
func (l *Line) kill() {
	select {
	case <-l.exited:
	default:
		_ = syscall.Kill(-l.cmd.Process.Pid, syscall.SIGKILL)
	}
}

// shell is sh on the host. Nothing is sent until it has answered the last line, since it may read ahead.
type shell struct {
	input  io.WriteCloser
	output *bufio.Reader
}

const mark = "ackproof-says"

// ask passes over whatever a login prints.
func (s shell) ask(line string) (answer []string, err error) {
	_, _ = io.WriteString(s.input, line) // if the command has ended, the read says so
	for {
		said, err := s.output.ReadString('\n')
		if _, rest, found := strings.Cut(said, mark); found && err == nil {
			return strings.Fields(rest), nil
		} else if err != nil {
			return nil, errors.New("the command ended")
		}
	}
}

func (s shell) startAgent(ctx context.Context, route Route) error {
	about, err := s.ask("echo " + mark + " $(uname -s) $(uname -m) $(ackproof version 2>/dev/null </dev/null)\n")
	if err != nil {
		return err
	}
	about = append(about, "", "", "", "")
	arch := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}[about[1]]
	if about[0] != "Linux" || arch == "" {
		return fmt.Errorf("the host is %s %s, and an agent needs Linux on amd64 or arm64", about[0], about[1])
	}
	dir, version := cmp.Or(route.Dir, DefaultDir), host.Version()
	if route.Agent == "" && about[3] == version && version != "devel" && !strings.HasSuffix(version, "dirty") {
		route.Agent = "ackproof"
	}
	if route.Agent != "" {
		_, err := s.ask(fmt.Sprintf("echo %s; exec %s\n", mark, text.Shell(route.Agent, "agent", "--attached", "--dir", dir)))
		return err
	}
	local, err := host.Agent(ctx, arch)
	if err != nil {
		return err
	}
	program, err := os.ReadFile(local)
	if err != nil {
		return err
	}
	path := dir + "/ackproof-" + strings.ToLower(rand.Text()[:8])
	// The umask stays in a subshell, or a Kafka that the agent starts would inherit it.
	upload := fmt.Sprintf(`(umask 077 && mkdir -p %[1]s && : >%[2]s && echo %[3]s && head -c %[4]d >%[2]s && chmod 700 %[2]s && %[2]s version >/dev/null </dev/null)`+
		` && echo %[3]s && exec %[2]s agent --attached --uploaded --dir %[1]s; rm -f %[2]s; exit 1`+"\n", text.Shell(dir), text.Shell(path), mark, len(program))
	if _, err := s.ask(upload); err != nil {
		return err
	}
	_, err = s.ask(string(program))
	return err
}
