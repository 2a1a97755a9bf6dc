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

// Owner is the state of the process that made a lab.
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
	if len(parts) != 4 {
		return OwnerElsewhere
	}
	ownerMachine, ownerPID, ownerStarted := parts[0], parts[1], parts[2]
	pid, err := strconv.Atoi(ownerPID)
	if err != nil || ownerMachine != machine() {
		return OwnerElsewhere
	}
	started, running := startTime(pid)
	if running && (started == ownerStarted || started == unknownStartTime) {
		return OwnerAlive
	}
	return OwnerDead
}

// unknownStartTime stands for the start time of a process that is gone, or that this user may not look at.
const unknownStartTime = "0"

// machine identifies this host and PID namespace, within which a PID means one process.
func machine() string {
	name, _ := os.Hostname()
	pidNamespace, _ := os.Readlink("/proc/self/ns/pid")
	return Key(name, pidNamespace)[:6]
}
