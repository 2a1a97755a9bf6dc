// Package outdir keeps two commands from writing to one output folder at once.
package outdir

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Lock creates the folder if need be, and holds it until unlock is called or the process ends.
// Without it, a second job would move the first one's runs aside, and the first would judge the second's.
func Lock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("--out must name a folder that can be written: %w", err)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("--out must name a folder that can be read: %w", err)
	}
	unlock = func() { _ = folder.Close() }
	// Any other error means that the file system has no locks on folders, as NFS has none. The job can still run.
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		unlock()
		return nil, fmt.Errorf("another ackproof is writing to %s; wait for it to end, or choose another --out", dir)
	}
	return unlock, nil
}
