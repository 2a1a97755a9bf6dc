package app

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// startAsReaper starts a command in a process group of its own. Its orphans become children of this process, so not
// even one that leaves the group can escape.
func startAsReaper(cmd *exec.Cmd) error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return cmd.Start()
}
