//go:build !linux

package agent

import (
	"errors"
	"io"
)

// Run refuses: nodes are always Linux.
func Run(Options, io.ReadWriteCloser) error { return errors.New("the agent runs only on Linux") }
