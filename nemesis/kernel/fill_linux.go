package kernel

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
)

// filler is a file that takes all the free space of the disk. It is allocated but never written, so it costs the
// host nothing.
type filler struct {
	disk     *Disk
	path     string
	evidence wire.Evidence
}

func (d *Disk) fill(id int) (*filler, error) {
	f := &filler{disk: d, path: filepath.Join(d.root(), fmt.Sprintf("filler-%d", id))}
	return f, d.WhileThawed(func() error {
		if d.loop == nil {
			return errNoDisk // The host's own disk must never be filled.
		}
		file, err := os.Create(f.path)
		if err != nil {
			return err
		}
		var size int64
		for chunk := int64(1 << 30); chunk >= 4096; {
			if unix.Fallocate(int(file.Fd()), 0, size, chunk) == nil {
				size += chunk
			} else {
				chunk /= 2
			}
		}
		// The test write comes at once, because a broker that dies of the full disk frees a little space.
		f.evidence.WriteError = d.tryWrite()
		return file.Close()
	})
}

func (f *filler) measure() (wire.Evidence, error) { return f.evidence, nil }

func (f *filler) undo() error {
	return f.disk.WhileThawed(func() error {
		if f.disk.failed {
			f.disk.removeOnRemount = append(f.disk.removeOnRemount, f.path)
			return nil
		}
		if err := os.Remove(f.path); !errors.Is(err, os.ErrNotExist) {
			return err
		}
		return nil
	})
}
