package agent

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
)

// watchdog is a detached process that replays a journal when the agent dies, or stops renewing its lease.
// Each byte on its standard input is a renewal.
type watchdog struct{ renewals io.WriteCloser }

func startWatchdog(journalPath, owner string) (*watchdog, error) {
	cmd := exec.Command("/proc/self/exe", "watchdog", journalPath, owner)
	cmd.Args[0] = "ackproof"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	renewals, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	ready, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	_, err = io.ReadFull(ready, make([]byte, 1))
	go cmd.Wait() //nolint:errcheck // The process only needs to be reaped.
	return &watchdog{renewals}, err
}

func (w *watchdog) renew() error {
	_, err := w.renewals.Write([]byte{0})
	return err
}

// release makes the watchdog replay the journal, if it is still there, and exit.
func (w *watchdog) release() { _ = w.renewals.Close() }

// Watchdog is the body of the watchdog process. It writes a byte to ready once it is watching.
func Watchdog(journalPath, owner string, renewals io.Reader, ready io.Writer) error {
	// A session that ends may signal all that it started. That is a reason to undo, not to exit.
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	lease := time.NewTimer(wire.LeaseTerm)
	go func() {
		renewal := make([]byte, 1)
		for {
			if _, err := renewals.Read(renewal); err != nil {
				lease.Reset(0)
				return
			}
			lease.Reset(wire.LeaseTerm)
		}
	}()
	if _, err := ready.Write([]byte{0}); err != nil {
		return err
	}
	select {
	case <-stop:
	case <-lease.C:
	}
	return replayWithRetries(journalPath, owner)
}

func replayWithRetries(journalPath, owner string) error {
	const maxAttempts = 10
	dir := filepath.Dir(journalPath)
	for attempt := 1; ; attempt++ {
		entry, err := readEntry(journalPath)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil {
			j := &journal{dir, entry.Service}
			_, err = j.replay(owner)
		}
		if errors.Is(err, errStillStopping) {
			attempt = 1 // A slow shutdown is waited for without limit.
		}
		if err == nil || attempt == maxAttempts {
			_ = os.Remove(dir) // The folder stays while it holds a journal.
			return err
		}
		time.Sleep(time.Duration(attempt) * 5 * time.Second)
	}
}
