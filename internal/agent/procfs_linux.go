package agent

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/proc"
	"github.com/ackproof/ackproof/internal/wire"
)

// process is a PID with its start time, since the kernel reuses PIDs. It is saved in journals.
type process struct {
	PID       int
	StartTime uint64 `json:"Since"`
}

func identify(pid int) process { return process{pid, liveStat(pid).StartTime} }

func (p process) gone() bool { return identify(p.PID) != p }

// shuttingDown says that the JVM is running its shutdown hooks.
func (p process) shuttingDown() bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/comm", p.PID))
	return !p.gone() && slices.ContainsFunc(threads, func(path string) bool {
		name, _ := os.ReadFile(path)
		return bytes.HasPrefix(name, []byte("kafka-shutdown")) || bytes.HasPrefix(name, []byte("SIGTERM handler"))
	})
}

// liveStat returns the zero value for a process that is gone, or is only waiting to be reaped.
func liveStat(pid int) proc.Stat {
	stat := proc.StatOf(pid)
	if stat.State == proc.Zombie {
		return proc.Stat{}
	}
	return stat
}

func countThreads(pid int) (counts wire.ProcessState, err error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, path := range threads {
		switch proc.ReadStat(path).State {
		case "":
			continue // The thread has ended since it was listed.
		case proc.Stopped:
			counts.Stopped++
		case proc.Blocked:
			counts.Blocked++
		}
		counts.Threads++
	}
	return counts, err
}

// networkOf identifies the network namespace of a PID, or of "self", among those of all machines.
func networkOf(pid string) string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/" + pid + "/ns/net")
	return strings.TrimSpace(string(boot)) + " " + namespace
}

// wrappers exit when the program that they started does.
var wrappers = []string{
	"tini", "docker-init", "dumb-init", "catatonit", "podman-init",
	"sh", "bash", "dash", "ash", "busybox", "su", "sudo", "runuser", "timeout",
}

// isMain says whether the end of the process would end its PID namespace. That is so if it is the first process, or
// if all its ancestors are wrappers.
func isMain(pid int) bool {
	sameSession := liveStat(pid).Session == liveStat(1).Session
	for pid != 1 {
		stat := liveStat(pid)
		if !isWrapper(stat.Parent) {
			return false
		}
		// A daemon that a wrapper has merely adopted is in another session, and is not its oldest child.
		if !sameSession && hasOlderSibling(stat) {
			return false
		}
		pid = stat.Parent
	}
	return true
}

func isWrapper(pid int) bool {
	program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return slices.Contains(wrappers, filepath.Base(program)) || slices.Contains(wrappers, liveStat(pid).Name)
}

func hasOlderSibling(own proc.Stat) bool {
	return slices.ContainsFunc(proc.PIDs(), func(pid int) bool {
		other := liveStat(pid)
		return other.Parent == own.Parent && other.StartTime < own.StartTime
	})
}
