package kernel

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
)

// Linux fixes these device numbers.
const (
	loopMajor        = 7
	loopControlMajor = 10
	loopControlMinor = 237
)

//go:embed blank.ext4.gz
var blankDisk []byte

// writeBlank unpacks what mkblank saved into a sparse file.
func writeBlank(image *os.File) error {
	packed, err := gzip.NewReader(bytes.NewReader(blankDisk))
	if err != nil {
		return err
	}
	saved, err := io.ReadAll(packed)
	if err != nil {
		return err
	}
	const offsetSize, blockSize = 8, 4096
	for record := range slices.Chunk(saved[offsetSize:], offsetSize+blockSize) {
		offset := int64(binary.BigEndian.Uint64(record))
		if _, err := image.WriteAt(record[offsetSize:], offset); err != nil {
			return err
		}
	}
	return image.Truncate(int64(binary.BigEndian.Uint64(saved)))
}

// openDevice opens a device by number. A container's /dev has no loop devices, so the node is made first.
func openDevice(path string, kind, major, minor uint32) (*os.File, error) {
	err := unix.Mknod(path, kind|0o600, int(unix.Mkdev(major, minor)))
	if err != nil && !errors.Is(err, unix.EEXIST) {
		return nil, fmt.Errorf("make %s: %w", path, err)
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

// openLoop asks sysfs for the minor number, which is not the device's index where loops can have partitions.
func openLoop(name string) (*os.File, error) {
	numbers, err := os.ReadFile(filepath.Join("/sys/block", name, "dev"))
	if err != nil {
		return nil, err
	}
	minor, err := strconv.ParseUint(strings.TrimSpace(strings.TrimPrefix(string(numbers), "7:")), 10, 32)
	if err != nil {
		return nil, err
	}
	return openDevice("/dev/"+name, unix.S_IFBLK, loopMajor, uint32(minor))
}

// attachLoop puts image on a free loop device, which the kernel frees when its last user has gone.
func attachLoop(image *os.File) (*os.File, error) {
	control, err := openDevice("/dev/loop-control", unix.S_IFCHR, loopControlMajor, loopControlMinor)
	if err != nil {
		return nil, err
	}
	defer control.Close() //nolint:errcheck // Nothing was written.
	for range 100 {
		free, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
		if err != nil {
			return nil, fmt.Errorf("find a free loop device: %w", err)
		}
		loop, err := openLoop(fmt.Sprintf("loop%d", free))
		if err != nil {
			return nil, err
		}
		config := unix.LoopConfig{Fd: uint32(image.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}}
		err = unix.IoctlLoopConfigure(int(loop.Fd()), &config)
		if err == nil {
			return loop, nil
		}
		_ = loop.Close()
		if !errors.Is(err, unix.EBUSY) { // EBUSY means that another node took the device first.
			return nil, fmt.Errorf("attach %s: %w", loop.Name(), err)
		}
	}
	return nil, errors.New("every free loop device was taken by another process first")
}

// Rescue thaws the disks that a dead lab left frozen, which lets its processes die and its loop devices go.
// It must run in a mount namespace of its own.
func Rescue(lab, mountPoint string) (err error) {
	for name, owner := range wire.LabDisks() {
		if owner == lab {
			err = errors.Join(err, thawDevice(name, mountPoint))
		}
	}
	return err
}

func thawDevice(name, mountPoint string) error {
	loop, err := openLoop(name)
	if err != nil {
		return err
	}
	defer loop.Close() //nolint:errcheck // Nothing was written.
	// A second mount shares the frozen superblock, and so gives a handle on it.
	if err := unix.Mount(loop.Name(), mountPoint, "ext4", 0, ""); err != nil {
		return fmt.Errorf("mount %s: %w", loop.Name(), err)
	}
	err = ioctl(mountPoint, fiThaw, 0)
	if errors.Is(err, unix.EINVAL) { // EINVAL means that the disk was not frozen.
		err = nil
	}
	return errors.Join(err, unix.Unmount(mountPoint, 0))
}
