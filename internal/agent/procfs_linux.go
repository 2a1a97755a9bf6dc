package agent

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/internal/proc"
	"github.com/ackproof/ackproof/internal/wire"
)

// process is a PID with its start time, since the kernel reuses PIDs. It is saved in journals.
type process struct {
	PID       int
	StartTime uint64 `json:"Since"`
}

func identify(pid int) process { return process{pid, liveStat(pid).startTime} }

func (p process) gone() bool { return identify(p.PID) != p }

// shuttingDown says that the JVM is running its shutdown hooks.
func (p process) shuttingDown() bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/comm", p.PID))
	return !p.gone() && slices.ContainsFunc(threads, func(path string) bool {
		name, _ := os.ReadFile(path)
		return bytes.HasPrefix(name, []byte("kafka-shutdown")) || bytes.HasPrefix(name, []byte("SIGTERM handler"))
	})
}

// These are states in a stat file of /proc.
const (
	stateZombie  = "Z"
	stateStopped = "T"
	stateBlocked = "D"
)

// procStat is from the stat file of a process or a thread.
type procStat struct {
	name, state     string
	parent, session int
	startTime       uint64
}

// readStat returns the zero value if the process or thread is gone.
func readStat(path string) procStat {
	content, _ := os.ReadFile(path)
	// The name is in brackets and may hold anything, so the fields are counted from its end.
	nameStart, nameEnd := bytes.IndexByte(content, '('), bytes.LastIndexByte(content, ')')
	const state, parent, session, startTime = 0, 1, 3, 19
	fields := strings.Fields(string(content[nameEnd+1:]))
	if nameStart < 0 || len(fields) <= startTime {
		return procStat{}
	}
	stat := procStat{name: string(content[nameStart+1 : nameEnd]), state: fields[state]}
	stat.parent, _ = strconv.Atoi(fields[parent])
	stat.session, _ = strconv.Atoi(fields[session])
	stat.startTime, _ = strconv.ParseUint(fields[startTime], 10, 64)
	return stat
}

// liveStat returns the zero value for a process that is gone, or is only waiting to be reaped.
func liveStat(pid int) procStat {
	stat := readStat(fmt.Sprintf("/proc/%d/stat", pid))
	if stat.state == stateZombie {
		return procStat{}
	}
	return stat
}

func countThreads(pid int) (counts wire.ProcessState, err error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, path := range threads {
		switch readStat(path).state {
		case "":
			continue // The thread has ended since it was listed.
		case stateStopped:
			counts.Stopped++
		case stateBlocked:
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
	sameSession := liveStat(pid).session == liveStat(1).session
	for pid != 1 {
		stat := liveStat(pid)
		if !isWrapper(stat.parent) {
			return false
		}
		// A daemon that a wrapper has merely adopted is in another session, and is not its oldest child.
		if !sameSession && hasOlderSibling(stat) {
			return false
		}
		pid = stat.parent
	}
	return true
}

func isWrapper(pid int) bool {
	program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return slices.Contains(wrappers, filepath.Base(program)) || slices.Contains(wrappers, liveStat(pid).name)
}

func hasOlderSibling(own procStat) bool {
	return slices.ContainsFunc(proc.PIDs(), func(pid int) bool {
		other := liveStat(pid)
		return other.parent == own.parent && other.startTime < own.startTime
	})
}
