package app

import (
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// descendants lists the children of a process, their children, and so on.
func descendants(pid int) []*process.Process {
	all, _ := process.Pids() // With no list, no process is signalled, and the caller's proof fails.
	children := map[int32][]*process.Process{}
	for _, other := range all {
		p := &process.Process{Pid: other}
		if parent, err := p.Ppid(); err == nil {
			children[parent] = append(children[parent], p)
		}
	}
	found := children[int32(pid)]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].Pid]...)
	}
	return found
}

// killSession kills the processes of the session that leader began. The kernel gives the leader's ID to no other
// process while any of them is left.
func killSession(leader int) {
	all, _ := process.Pids() // With no list, nothing more can be done.
	for _, pid := range all {
		if session, err := unix.Getsid(int(pid)); err == nil && session == leader {
			_ = syscall.Kill(int(pid), syscall.SIGKILL) // It may have exited since.
		}
	}
}

func signalDescendants(pid int, signals ...syscall.Signal) {
	for _, p := range descendants(pid) {
		for _, signal := range signals {
			_ = syscall.Kill(int(p.Pid), signal) // It may have exited since.
		}
	}
}
