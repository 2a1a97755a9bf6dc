package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// These are states in a stat file.
const (
	Zombie  = "Z"
	Stopped = "T"
	Blocked = "D"
)

// Stat is from the stat file of a process or a thread.
type Stat struct {
	Name, State     string
	Parent, Session int
	StartTime       uint64
}

// StatOf returns the zero value if the process is gone, or is hidden from this user.
func StatOf(pid int) Stat { return ReadStat(fmt.Sprintf("/proc/%d/stat", pid)) }

// ReadStat returns the zero value if the file cannot be read.
func ReadStat(path string) Stat {
	content, _ := os.ReadFile(path)
	// The name is in brackets and may hold anything, so the fields are counted from its end.
	nameStart, nameEnd := bytes.IndexByte(content, '('), bytes.LastIndexByte(content, ')')
	const state, parent, session, startTime = 0, 1, 3, 19
	fields := strings.Fields(string(content[nameEnd+1:]))
	if nameStart < 0 || len(fields) <= startTime {
		return Stat{}
	}
	stat := Stat{Name: string(content[nameStart+1 : nameEnd]), State: fields[state]}
	stat.Parent, _ = strconv.Atoi(fields[parent])
	stat.Session, _ = strconv.Atoi(fields[session])
	stat.StartTime, _ = strconv.ParseUint(fields[startTime], 10, 64)
	return stat
}
