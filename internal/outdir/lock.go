// Package outdir creates output folders, and keeps two commands from writing to one at once.
package outdir

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/text"
)

// folderError words a system error for the user, and keeps it for callers that look for a full disk.
type folderError struct {
	dir   string
	cause error
}

func (e *folderError) Error() string {
	problem := text.FileProblem(e.cause)
	return fmt.Sprintf("%s cannot be the output folder: %s, or name another with --out", e.dir, problem)
}

func (e *folderError) Unwrap() error { return e.cause }

// Lock creates the folder if need be, and holds it until unlock is called or the process ends.
// Without it, a second job would move the first one's runs aside, and the first would judge the second's.
func Lock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, &folderError{dir, err}
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, &folderError{dir, err}
	}
	unlock = func() { _ = folder.Close() }
	// Any other error means that the file system has no locks on folders, as NFS has none. The job can still run.
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		unlock()
		return nil, fmt.Errorf("another ackproof is writing to %s; wait for it to end, or choose another --out", dir)
	}
	return unlock, nil
}
