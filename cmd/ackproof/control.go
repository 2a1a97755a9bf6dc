package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// order is what inject and down ask of up, over a Unix socket that only its user can reach.
type order struct {
	Down  bool
	Fault [][2]string
	Topic string
	For   time.Duration
}

type answer struct {
	Summary string
	Fault   history.Fault
	Error   string
	Code    int // the exit code that goes with Error
}

func answerTo(err error) answer {
	if err == nil {
		return answer{}
	}
	return answer{Error: err.Error(), Code: codeFor(err)}
}

func nameFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "name", "default", "which lab, when several are up")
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
	if err == nil && (int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() || info.Mode() != os.ModeDir|0o700) {
		err = fmt.Errorf("%s is not this user's alone; remove it", dir)
	}
	return filepath.Join(dir, name), err
}

func listenForOrders(name string) (net.Listener, error) {
	path, err := socketPath(name)
	if err != nil {
		return nil, err
	}
	if conn, err := net.Dial("unix", path); err == nil {
		conn.Close()
		return nil, badUsage(fmt.Sprintf("a lab named %s is already up; end it with `ackproof down`, or give this one another --name", name))
	}
	_ = os.Remove(path) // a killed up leaves its socket
	return net.Listen("unix", path)
}

func sendOrder(name string, request order) (*net.UnixConn, error) {
	path, err := socketPath(name)
	if err != nil {
		return nil, err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
	if err != nil {
		return nil, badUsage(fmt.Sprintf("no lab named %s is up; start one with `ackproof up`", name))
	}
	if err := wire.Send(conn, request); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func receiveAnswer(conn net.Conn) (answer, error) {
	reply, err := wire.Receive[answer](conn)
	if err != nil {
		return reply, fmt.Errorf("the lab went away: %w", err)
	}
	if reply.Error != "" {
		fmt.Fprintln(os.Stderr, "ackproof:", printable(reply.Error))
	}
	return reply, exitWith(reply.Code)
}
