package host

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/proc"
)

func startTime(pid int) (started string, running bool) {
	stat := proc.StatOf(pid)
	if stat.State == "" {
		return unknownStartTime, errors.Is(unix.Kill(pid, 0), unix.EPERM)
	}
	return strconv.FormatUint(stat.StartTime, 10), stat.State != proc.Zombie
}
