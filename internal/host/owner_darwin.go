package host

import (
	"strconv"

	"golang.org/x/sys/unix"
)

func startTime(pid int) (started string, running bool) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return unknownStartTime, false
	}
	return strconv.FormatInt(info.Proc.P_starttime.Sec, 10), info.Proc.P_stat != zombie
}
