package kernel

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
)

// These ioctl requests and the flags of fsShutdown are from linux/fs.h and ext4.h.
const (
	fiFreeze        = 0xc0045877
	fiThaw          = 0xc0045878
	fsShutdown      = 0x8004587d
	shutdownFlush   = 0
	shutdownNoFlush = 2
)

var (
	errNoDisk = errors.New("this node has no disk of its own")
	// canary is written without a sync just before a power loss. That it is gone afterwards proves the fault.
	canary = bytes.Repeat([]byte("ackproof"), 1024)
)

// Disk is where Kafka's data lies: a plain folder, or after wire.Mount an ext4 file system of its own.
type Disk struct {
	dir, lab string

	mu   sync.Mutex
	loop *os.File
	// stalls counts the faults that need the disk frozen.
	stalls int
	frozen bool
	// failed is set while the disk fails all I/O, which it does until it is mounted again.
	failed bool
	// closed is set by Thaw, after which the disk is never frozen again.
	closed bool
	// removeOnRemount lists the files that could not be removed because the disk had failed.
	removeOnRemount []string
}

// NewDisk returns the disk of the node whose folder is dir.
func NewDisk(dir, lab string) *Disk { return &Disk{dir: dir, lab: lab} }

func (d *Disk) data() string       { return filepath.Join(d.dir, wire.DataDir) }
func (d *Disk) root() string       { return filepath.Dir(d.data()) }
func (d *Disk) canaryPath() string { return filepath.Join(d.root(), "canary") }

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
			_ = os.WriteFile(d.canaryPath(), canary, 0o600) // If the disk is full or has failed, it is lost too.
			return d.shutDown(shutdownNoFlush)
		case wire.Break:
			err = d.shutDown(shutdownFlush)
		case wire.Remount:
			report.CanaryLost, err = d.remountAndCheckCanary()
		case wire.Wipe:
			err = d.wipe()
		}
		report.LogBytes = d.logBytes()
		report.WriteError = d.tryWrite()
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
	frozen = frozen && !d.failed && !d.closed
	if frozen == d.frozen {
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
	defer image.Close() //nolint:errcheck // The loop device has its own reference.
	if err := errors.Join(writeBlank(image), os.MkdirAll(d.root(), 0o755)); err != nil {
		return err
	}
	loop, err := attachLoop(image)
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
	if d.failed {
		return nil
	}
	if err := ioctl(d.root(), fsShutdown, how); err != nil {
		return fmt.Errorf("shut the file system down: %w", err)
	}
	d.failed = true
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
	for _, path := range d.removeOnRemount {
		err = errors.Join(err, os.RemoveAll(path))
	}
	d.failed = false
	d.removeOnRemount = nil
	return err
}

func (d *Disk) remountAndCheckCanary() (lost bool, err error) {
	if err := d.remount(); err != nil {
		return false, err
	}
	kept, _ := os.ReadFile(d.canaryPath())
	return !bytes.Equal(kept, canary), os.RemoveAll(d.canaryPath())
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
	// Files come and go under a live broker, and a failed disk lists none, so errors are ignored.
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
	_ = d.shutDown(shutdownNoFlush) // This only saves writing back data that nobody will read.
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
