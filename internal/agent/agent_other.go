//go:build !linux

package agent

import (
	"errors"
	"io"
)

var errNotLinux = errors.New("the agent runs only on Linux")

// Run fails, because nodes are always Linux.
func Run(Options, io.ReadWriteCloser) error { return errNotLinux }

// Watchdog fails, because attached hosts are always Linux.
func Watchdog(_, _ string, _ io.Reader, _ io.Writer) error { return errNotLinux }
