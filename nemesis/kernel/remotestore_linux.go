package kernel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
)

// storeGate stalls or fails every attempt of this node to open a file of the remote store. With fanotify the kernel
// asks it about each. Unlike a frozen disk, that affects one node alone, and a process that waits can still be killed.
type storeGate struct {
	events *os.File
	fail   bool

	opens  atomic.Uint64
	closed chan struct{}
}

func applyStoreGate(spec wire.RemoteStore) (*storeGate, error) {
	// A mark on any other mount would stop the node from opening any file at all.
	var status unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, spec.Folder, 0, 0, &status); err != nil {
		return nil, err
	}
	if status.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0 {
		return nil, errors.New("the remote store is not a mount of its own")
	}
	const flags = unix.FAN_CLASS_CONTENT | unix.FAN_CLOEXEC | unix.FAN_NONBLOCK
	fd, err := unix.FanotifyInit(flags, unix.O_RDONLY|unix.O_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("the kernel needs CONFIG_FANOTIFY_ACCESS_PERMISSIONS: %w", err)
	}
	gate := &storeGate{events: os.NewFile(uintptr(fd), "fanotify"), fail: spec.Fail, closed: make(chan struct{})}
	err = unix.FanotifyMark(fd, unix.FAN_MARK_ADD|unix.FAN_MARK_MOUNT, unix.FAN_OPEN_PERM, unix.AT_FDCWD, spec.Folder)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("watch the remote store: %w", err), gate.events.Close())
	}
	go gate.serve()
	return gate, nil
}

func (g *storeGate) serve() {
	defer close(g.closed)
	var waiting []int32
	for {
		// A buffer for one event keeps the kernel from giving more than one at a time.
		var event unix.FanotifyEventMetadata
		if binary.Read(g.events, binary.NativeEndian, &event) != nil {
			break
		}
		g.opens.Add(1)
		if !g.fail {
			waiting = append(waiting, event.Fd)
			continue
		}
		// This fails only if the process has died, and then nobody waits for the answer.
		_ = binary.Write(g.events, binary.NativeEndian, unix.FanotifyResponse{Fd: event.Fd, Response: unix.FAN_DENY})
		_ = unix.Close(int(event.Fd))
	}
	for _, fd := range waiting {
		_ = unix.Close(int(fd))
	}
}

func (g *storeGate) measure() (wire.Evidence, error) {
	return wire.Evidence{Opens: g.opens.Load()}, nil
}

// undo lets every waiting attempt go on, as the kernel does when nobody is left to ask.
func (g *storeGate) undo() error {
	err := g.events.Close()
	<-g.closed
	return err
}
