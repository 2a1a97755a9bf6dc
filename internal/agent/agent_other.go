//go:build !linux

package agent

import (
	"errors"
	"io"
)

var errNotLinux = errors.New("the agent runs only on Linux")

// Run refuses: nodes are always Linux.
func Run(Options, io.ReadWriteCloser) error { return errNotLinux }

// Watchdog refuses too.
func Watchdog(_, _ string, _ io.Reader, _ io.Writer) error { return errNotLinux }
