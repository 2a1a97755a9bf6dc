package host

import (
	"crypto/rand"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// NewLabID names a lab after the process that owns it, so that whatever carries the ID can be traced
// to a live or a dead run with no state kept anywhere.
func NewLabID() string {
	started, _ := startTime(os.Getpid())
	return fmt.Sprintf("%s-%d-%s-%s", machine(), os.Getpid(), started, strings.ToLower(rand.Text()[:4]))
}

// Owner is what can be told about the process that made a lab.
type Owner int

// The owner of a lab made on another machine, against a shared engine, is OwnerElsewhere.
const (
	OwnerElsewhere Owner = iota
	OwnerAlive
	OwnerDead
)

// OwnerOf says whether the process that made a lab still runs. The start time guards against a reused PID.
func OwnerOf(lab string) Owner {
	parts := strings.Split(lab, "-")
	if len(parts) != 4 || parts[0] != machine() {
		return OwnerElsewhere
	}
	pid, err := strconv.Atoi(parts[1])
	if err != nil {
		return OwnerElsewhere
	}
	if started, running := startTime(pid); running && (started == parts[2] || started == hidden) {
		return OwnerAlive
	}
	return OwnerDead
}

// hidden is the start time of a process that exists but that this user may not look at.
const hidden = "0"

// machine tells apart places where one PID means different processes.
func machine() string {
	name, _ := os.Hostname()
	pids, _ := os.Readlink("/proc/self/ns/pid")
	return Key(name, pids)[:6]
}
