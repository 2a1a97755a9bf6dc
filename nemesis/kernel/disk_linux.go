package kernel

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
)

// From linux/fs.h and ext4.h.
const (
	fiFreeze      = 0xc0045877
	fiThaw        = 0xc0045878
	fsShutdown    = 0x8004587d
	shutdownFlush = 0
	shutdownDrop  = 2
)

var (
	errNoDisk = errors.New("this node has no disk of its own")
	canary    = bytes.Repeat([]byte("ackproof"), 1024)
)

// Disk is where Kafka's data lies: a plain folder, or after wire.Mount an ext4 file system of its own.
type Disk struct {
	dir, lab string

	mu     sync.Mutex
	loop   *os.File
	stalls int // how many faults want it frozen
	frozen bool
	dead   bool // it fails all I/O until it is mounted again
	closed bool
	litter []string // files to remove once it is mounted again
}

// NewDisk returns the disk of the node whose folder is dir.
func NewDisk(dir, lab string) *Disk { return &Disk{dir: dir, lab: lab} }

func (d *Disk) data() string { return filepath.Join(d.dir, wire.DataDir) }
func (d *Disk) root() string { return filepath.Dir(d.data()) }

// Do carries out an operation and reports on the disk afterwards.
func (d *Disk) Do(op wire.DiskOp) (report wire.DiskReport, err error) {
	if op == wire.Try {
		return d.try(), nil
	}
	err = d.WhileThawed(func() error {
		if d.loop == nil && op != wire.Mount && op != wire.Wipe {
			return errNoDisk
		}
		var err error
		switch op {
		case wire.Mount:
			err = d.create()
		case wire.PowerOff:
			report.LogBytes = d.logBytes()
			_ = os.WriteFile(filepath.Join(d.root(), "canary"), canary, 0o600) // a full or dead disk loses it too
			return d.shutDown(shutdownDrop)
		case wire.Break:
			err = d.shutDown(shutdownFlush)
		case wire.Remount:
			if err = d.remount(); err == nil {
				kept, _ := os.ReadFile(filepath.Join(d.root(), "canary"))
				report.CanaryLost = !bytes.Equal(kept, canary)
				err = os.RemoveAll(filepath.Join(d.root(), "canary"))
			}
		case wire.Wipe:
			err = d.wipe()
		}
		report.LogBytes, report.WriteError = d.logBytes(), d.tryWrite()
		return err
	})
	return report, err
}

// try must neither wait for a stall nor lift one.
func (d *Disk) try() wire.DiskReport {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.frozen {
		return wire.DiskReport{LogBytes: d.logBytes(), WriteError: "the disk is frozen"}
	}
	return wire.DiskReport{LogBytes: d.logBytes(), WriteError: d.tryWrite()}
}

// WhileThawed lifts any stall while fn runs. A process that is blocked on a frozen disk outlives SIGKILL.
func (d *Disk) WhileThawed(fn func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.setFrozen(false); err != nil {
		return err
	}
	return errors.Join(fn(), d.setFrozen(d.stalls > 0))
}

func (d *Disk) setFrozen(frozen bool) error {
	if frozen = frozen && !d.dead && !d.closed; frozen == d.frozen {
		return nil
	}
	request := uint(fiThaw)
	if frozen {
		request = fiFreeze
	}
	if err := ioctl(d.root(), request, 0); err != nil {
		return fmt.Errorf("freeze or thaw the disk: %w", err)
	}
	d.frozen = frozen
	return nil
}

func (d *Disk) create() error {
	image, err := os.OpenFile(filepath.Join(d.dir, wire.DiskImage(d.lab)), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer image.Close() //nolint:errcheck // the loop device has its own reference
	if err := errors.Join(writeBlank(image), os.MkdirAll(d.root(), 0o755)); err != nil {
		return err
	}
	loop, err := attach(image)
	if err != nil {
		return err
	}
	if err := unix.Mount(loop.Name(), d.root(), "ext4", unix.MS_NOATIME, ""); err != nil {
		return errors.Join(fmt.Errorf("mount %s: %w", loop.Name(), err), loop.Close())
	}
	d.loop = loop
	return nil
}

func (d *Disk) shutDown(how int) error {
	if d.dead {
		return nil
	}
	if err := ioctl(d.root(), fsShutdown, how); err != nil {
		return fmt.Errorf("shut the file system down: %w", err)
	}
	d.dead = true
	return nil
}

func (d *Disk) remount() error {
	if err := unix.Unmount(d.root(), 0); err != nil {
		return fmt.Errorf("unmount the disk: %w", err)
	}
	if err := unix.Mount(d.loop.Name(), d.root(), "ext4", unix.MS_NOATIME, ""); err != nil {
		return fmt.Errorf("mount the disk again: %w", err)
	}
	var err error
	for _, path := range d.litter {
		err = errors.Join(err, os.RemoveAll(path))
	}
	d.dead, d.litter = false, nil
	return err
}

// formatted are the files that formatting writes. Newer versions of Kafka keep the bootstrap checkpoint in the
// folder of the metadata log.
var formatted = []string{
	"meta.properties",
	"bootstrap.checkpoint",
	"__cluster_metadata-0/00000000000000000000-0000000000.checkpoint",
}

// wipe keeps what formatting wrote, so that the node comes back under its old identity and feature levels.
func (d *Disk) wipe() error {
	return errors.Join(removeAllBut(d.data(), formatted), d.Sync())
}

// removeAllBut empties a folder, apart from the files at the kept paths below it.
func removeAllBut(dir string, kept []string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		var keptInside []string
		for _, name := range kept {
			inside, found := strings.CutPrefix(name, entry.Name()+"/")
			if _, missing := os.Stat(filepath.Join(path, inside)); found && missing == nil {
				keptInside = append(keptInside, inside)
			}
		}
		switch {
		case keptInside != nil:
			err = errors.Join(err, removeAllBut(path, keptInside))
		case !slices.Contains(kept, entry.Name()):
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

// Sync makes what the agent wrote survive a power loss.
func (d *Disk) Sync() error {
	if d.loop == nil {
		return nil
	}
	root, err := os.Open(d.root())
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(root.Fd())), root.Close())
}

func (d *Disk) logBytes() (total int64) {
	// Files come and go under a live broker, and a dead disk lists none: count what can be seen.
	_ = filepath.WalkDir(d.data(), func(path string, entry fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".log") {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// tryWrite returns why a small write fails, or nothing.
func (d *Disk) tryWrite() string {
	path := filepath.Join(d.root(), "trial")
	err := os.WriteFile(path, canary, 0o600)
	_ = os.Remove(path)
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return errno.Error()
	}
	return ""
}

// Thaw ends every stall for good. It is the first step of undoing, because the others can block on a frozen disk.
func (d *Disk) Thaw() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	return d.setFrozen(false)
}

// Unmount gives the loop device back. Kafka must have exited.
func (d *Disk) Unmount() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.loop == nil {
		return nil
	}
	_ = d.shutDown(shutdownDrop) // only saves writing back data that nobody will read
	err := errors.Join(unix.Unmount(d.root(), unix.MNT_DETACH), d.loop.Close())
	d.loop = nil
	return err
}

func ioctl(path string, request uint, value int) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(unix.IoctlSetPointerInt(int(dir.Fd()), request, value), dir.Close())
}
