package kernel

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
)

// ballast takes all the free space of the disk. It is allocated but never written, so it costs the host nothing.
type ballast struct {
	disk     *Disk
	path     string
	evidence wire.Evidence
}

func (d *Disk) fill(id int) (*ballast, error) {
	b := &ballast{disk: d, path: filepath.Join(d.root(), fmt.Sprintf("ballast-%d", id))}
	return b, d.WhileThawed(func() error {
		if d.loop == nil {
			return errNoDisk // never fill the host's own disk
		}
		file, err := os.Create(b.path)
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
		// Tried now: a broker that dies of the full disk gives a little room back.
		b.evidence.WriteError = d.tryWrite()
		return file.Close()
	})
}

func (b *ballast) measure() (wire.Evidence, error) { return b.evidence, nil }

func (b *ballast) undo() error {
	return b.disk.WhileThawed(func() error {
		if b.disk.dead {
			b.disk.litter = append(b.disk.litter, b.path)
		} else if err := os.Remove(b.path); !errors.Is(err, os.ErrNotExist) {
			return err
		}
		return nil
	})
}
