//go:build !linux

package app

import (
	"os/exec"
	"syscall"
)

// startAsReaper starts a command in a process group of its own. Only Linux can also adopt the orphans that leave it.
func startAsReaper(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}
