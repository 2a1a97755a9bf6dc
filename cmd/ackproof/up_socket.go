package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// labRequest is what the inject and down commands send to a running up command, over a Unix socket that only
// its user can reach.
type labRequest struct {
	Down  bool
	Fault [][2]string
	Topic string
	For   time.Duration
}

type labReply struct {
	Summary string
	Fault   history.Fault
	Error   string
	// Code is the exit code that goes with Error.
	Code int
}

func replyFor(err error) labReply {
	if err == nil {
		return labReply{}
	}
	if code, isVerdict := errors.AsType[exitCode](err); isVerdict {
		return labReply{Error: "the application did not pass; see what `ackproof up` printed", Code: int(code)}
	}
	return labReply{Error: err.Error(), Code: codeFor(err)}
}

func nameFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "name", "default", "the lab's name, to tell several labs apart")
}

var labName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,20}$`)

func socketPath(name string) (string, error) {
	if !labName.MatchString(name) {
		return "", badUsage("--name takes up to 20 letters, digits, dashes and underscores")
	}
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("ackproof-up-%d", os.Getuid()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	if owner != os.Getuid() || info.Mode() != os.ModeDir|0o700 {
		return "", fmt.Errorf("%s is not private to this user; remove it", dir)
	}
	return filepath.Join(dir, name), nil
}

func listenForRequests(name string) (net.Listener, error) {
	path, err := socketPath(name)
	if err != nil {
		return nil, err
	}
	if conn, err := net.Dial("unix", path); err == nil {
		conn.Close()
		return nil, badUsage("a lab named %s is already up; end it with `ackproof down`, "+
			"or give this one another --name", name)
	}
	_ = os.Remove(path) // An up command that was killed leaves its socket behind.
	return net.Listen("unix", path)
}

func sendRequest(name string, request labRequest) (*net.UnixConn, error) {
	path, err := socketPath(name)
	if err != nil {
		return nil, err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
	if err != nil {
		return nil, badUsage("no lab named %s is up; start one with `ackproof up`", name)
	}
	if err := wire.Send(conn, request); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func (c *cli) receiveReply(conn net.Conn) (labReply, error) {
	reply, err := wire.Receive[labReply](conn)
	if err != nil {
		return reply, errors.New("the lab went away before it replied; see what `ackproof up` printed")
	}
	if reply.Error != "" {
		c.printError(reply.Error)
	}
	return reply, exitWith(reply.Code)
}

// downRequest holds the connections of the down commands that wait for the lab to go.
type downRequest []net.Conn

func (d downRequest) reply(outcome error) {
	for _, conn := range d {
		_ = wire.Send(conn, replyFor(outcome))
		conn.Close()
	}
}

// serveUntilDown serves inject commands until the context ends, the lab fails or a down command arrives.
func serveUntilDown(ctx context.Context, listener net.Listener, session *harness.Session) (down downRequest) {
	ctx, stop := session.UntilFailure(ctx)
	defer stop()
	var serving sync.WaitGroup
	var mu sync.Mutex
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		if err != nil {
			break
		}
		serving.Go(func() {
			stopWatching := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
			defer stopWatching()
			request, err := wire.Receive[labRequest](conn)
			if request.Down {
				mu.Lock()
				defer mu.Unlock()
				down = append(down, conn)
				stop()
				return
			}
			defer conn.Close()
			if err == nil {
				serveFault(ctx, conn, session, request)
			}
		})
	}
	serving.Wait()
	return down
}

// serveFault holds a fault for the requested time, or until the inject command disconnects.
func serveFault(ctx context.Context, conn net.Conn, session *harness.Session, request labRequest) {
	fault, err := session.Inject(ctx, request.Topic, request.Fault)
	if err != nil {
		_ = wire.Send(conn, replyFor(err))
		return
	}
	_ = wire.Send(conn, labReply{Summary: fault.Summary})
	if !fault.Instant {
		_ = conn.SetReadDeadline(time.Now().Add(request.For))
		if ctx.Err() == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	record, err := fault.Heal(ctx)
	outcome := replyFor(err)
	outcome.Fault = record
	_ = wire.Send(conn, outcome)
}
