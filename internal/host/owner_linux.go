package host

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func startTime(pid int) (started string, running bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return unknownStartTime, errors.Is(unix.Kill(pid, 0), unix.EPERM)
	}
	// The fields are counted from the end of the name, which may hold spaces.
	const state, start = 0, 19
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= start {
		return unknownStartTime, false
	}
	return fields[start], fields[state] != "Z"
}
