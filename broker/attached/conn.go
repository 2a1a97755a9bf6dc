// Package attached starts an agent on a host that ackproof did not start, through a command prefix such as
// `ssh HOST sudo -n`.
package attached

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	"github.com/ackproof/ackproof/internal/wire"
)

const (
	// DefaultDir is on a disk, and not mounted noexec as /run and /tmp often are.
	DefaultDir  = "/var/lib/ackproof"
	openTimeout = 3 * time.Minute
)

// Route says how to reach one host.
type Route struct {
	// Prefix is a command line for sh. With one more word, it runs that program on the host.
	Prefix string
	// Agent is the path of an ackproof on the host. If it is empty, one of this version on the host's PATH is used,
	// or else one is uploaded.
	Agent string
	// Dir is the agent's folder on the host. The default is DefaultDir.
	Dir string
}

// Conn is a connection to an agent, whose lease it keeps renewing.
type Conn struct {
	*wire.Client
	// Alive ends, with the reason, when the agent is lost or the connection is closed.
	Alive context.Context

	cancel context.CancelCauseFunc
	// cmd is the route's prefix, running a shell on the host.
	cmd    *exec.Cmd
	stderr wire.Stderr
	exited chan struct{}
}

// Open starts an agent for one service. The caller must close the connection.
func Open(ctx context.Context, route Route, service wire.Service) (*Conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, openTimeout, fmt.Errorf("no answer in %s", openTimeout))
	defer cancel()
	c := &Conn{exited: make(chan struct{})}
	c.Alive, c.cancel = context.WithCancelCause(context.Background())
	remote, err := c.startShell(route.Prefix)
	if err != nil {
		return nil, err
	}
	stopWatching := context.AfterFunc(ctx, c.kill)
	defer stopWatching()
	if err := c.attach(ctx, remote, route, service); err != nil {
		remote.input.Close()
		c.Close()
		why := cmp.Or(c.stderr.String(), cmp.Or(context.Cause(ctx), err).Error())
		return nil, fmt.Errorf("no agent could be started through `%s`: %s", route.Prefix, why)
	}
	go c.keepAlive()
	return c, nil
}

// startShell starts sh on the host. It gets its commands on standard input, because ssh would split arguments again
// and docker would not.
func (c *Conn) startShell(prefix string) (shell, error) {
	c.cmd = exec.Command("sh", "-c", prefix+" sh")
	c.cmd.Stderr = &c.stderr
	// A session of its own keeps Ctrl-C from cutting the connection before the faults are healed.
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	c.cmd.WaitDelay = time.Second
	input, err := c.cmd.StdinPipe()
	if err != nil {
		return shell{}, err
	}
	output, err := c.cmd.StdoutPipe()
	if err != nil {
		return shell{}, err
	}
	if err := c.cmd.Start(); err != nil {
		return shell{}, err
	}
	go func() {
		_ = c.cmd.Wait()
		close(c.exited)
	}()
	return shell{input, bufio.NewReader(output)}, nil
}

func (c *Conn) attach(ctx context.Context, remote shell, route Route, service wire.Service) (err error) {
	if err := remote.startAgent(ctx, route); err != nil {
		return err
	}
	c.Client, err = wire.NewClient(wire.Pipes{ReadCloser: io.NopCloser(remote.output), WriteCloser: remote.input})
	if err != nil {
		return err
	}
	if _, err := c.Greet(ctx); err != nil {
		return err
	}
	_, err = wire.Attach.Call(ctx, c.Client, service)
	return err
}

func (c *Conn) keepAlive() {
	c.cancel(c.KeepLease(c.Alive))
	c.Close()
}

// Close ends the agent's input, upon which it undoes its fault.
func (c *Conn) Close() {
	c.cancel(errors.New("the agent connection is closed"))
	if c.Client != nil {
		go c.Client.Close() //nolint:errcheck // It waits for the output to end, which the kill below ensures.
	}
	select {
	case <-c.exited:
	case <-time.After(2 * time.Second):
		c.kill()
		<-c.exited
	}
}

// kill ends the prefix. The agent's watchdog is in another session, even when the prefix is a local command.
func (c *Conn) kill() {
	select {
	case <-c.exited:
	default:
		_ = syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL)
	}
}
