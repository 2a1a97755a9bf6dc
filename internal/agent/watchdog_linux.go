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
type watchdog struct{ leash io.WriteCloser }

func startWatchdog(journal, owner string) (*watchdog, error) {
	cmd := exec.Command("/proc/self/exe", "watchdog", journal, owner)
	cmd.Args[0], cmd.SysProcAttr = "ackproof", &syscall.SysProcAttr{Setsid: true}
	leash, err := cmd.StdinPipe()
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
	go cmd.Wait() //nolint:errcheck // it only needs reaping
	return &watchdog{leash}, err
}

func (w *watchdog) feed() error {
	_, err := w.leash.Write([]byte{0})
	return err
}

func (w *watchdog) release() { _ = w.leash.Close() }

// Watchdog is that process. It says on ready that it stands guard.
func Watchdog(path, owner string, leash io.Reader, ready io.Writer) error {
	// A session that ends may signal all that it started. That is a reason to undo, not to exit.
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	lease := time.NewTimer(wire.LeaseTerm)
	go func() {
		for fed := make([]byte, 1); ; lease.Reset(wire.LeaseTerm) {
			if _, err := leash.Read(fed); err != nil {
				lease.Reset(0)
				return
			}
		}
	}()
	if _, err := ready.Write([]byte{0}); err != nil {
		return err
	}
	select {
	case <-stop:
	case <-lease.C:
	}
	const tries = 10
	for try := 1; ; try++ {
		undo, err := readEntry(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil {
			_, err = (&journal{filepath.Dir(path), undo.Service}).replay(owner)
		}
		if errors.Is(err, errStillStopping) {
			try = 1
		}
		if err == nil || try == tries {
			_ = os.Remove(filepath.Dir(path)) // it stays while it holds a journal
			return err
		}
		time.Sleep(time.Duration(try) * 5 * time.Second)
	}
}
