package agent

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/ackproof/ackproof/internal/wire"
	"github.com/ackproof/ackproof/nemesis/kernel"
)

// logDirs holds the disk of each of the node's log directories, with the faults that are in force on it.
// The first also holds the faults that concern no disk.
type logDirs struct {
	dir, lab string

	mu  sync.Mutex
	all []*kernel.Faults
}

func newLogDirs(dir, lab string) *logDirs {
	return &logDirs{dir: dir, lab: lab, all: []*kernel.Faults{{Disk: kernel.NewDisk(dir, lab)}}}
}

// grow adds log directories until there are that many.
func (l *logDirs) grow(count int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.all) < count {
		folder := filepath.Join(l.dir, wire.LogDirFolder(len(l.all)+1))
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		l.all = append(l.all, &kernel.Faults{Disk: kernel.NewDisk(folder, l.lab)})
	}
	return nil
}

// each calls fn for the log directory with that number, or with zero for them all.
func (l *logDirs) each(number int, fn func(*kernel.Faults) error) (err error) {
	l.mu.Lock()
	chosen := l.all
	l.mu.Unlock()
	if number < 0 || number > len(chosen) {
		return fmt.Errorf("this node has no log directory %d", number)
	}
	if number > 0 {
		chosen = chosen[number-1 : number]
	}
	for _, logDir := range chosen {
		err = errors.Join(err, fn(logDir))
	}
	return err
}

func (l *logDirs) eachDisk(fn func(*kernel.Disk) error) error {
	return l.each(0, func(logDir *kernel.Faults) error { return fn(logDir.Disk) })
}

// whileThawed lifts the stalls of all disks while fn runs.
func (l *logDirs) whileThawed(fn func() error) error {
	_ = l.eachDisk(func(disk *kernel.Disk) error {
		inner := fn
		fn = func() error { return disk.WhileThawed(inner) }
		return nil
	})
	return fn()
}

// do reports on several disks as on one: their sizes add up, and any failed write counts.
func (l *logDirs) do(request wire.DiskRequest) (wire.DiskReport, error) {
	total := wire.DiskReport{CanaryLost: true}
	err := l.each(request.LogDir, func(logDir *kernel.Faults) error {
		report, err := logDir.Disk.Do(request.Op)
		total.LogBytes += report.LogBytes
		total.WriteError = cmp.Or(total.WriteError, report.WriteError)
		total.CanaryLost = total.CanaryLost && report.CanaryLost
		return err
	})
	return total, err
}

func (l *logDirs) apply(fault wire.Fault) error {
	number := fault.LogDir
	if fault.Stall == nil && !fault.Fill {
		number = 1
	}
	return l.each(number, func(logDir *kernel.Faults) error { return logDir.Apply(fault) })
}

// measure returns the evidence of the first log directory on which the fault is in force.
func (l *logDirs) measure(id int) (wire.Evidence, error) {
	var found []wire.Evidence
	err := l.each(0, func(logDir *kernel.Faults) error {
		evidence, err := logDir.Measure(id)
		if err == nil {
			found = append(found, evidence)
		}
		return err
	})
	if len(found) == 0 {
		return wire.Evidence{}, err
	}
	return found[0], nil
}

func (l *logDirs) undo(id int) error {
	return l.each(0, func(logDir *kernel.Faults) error { return logDir.Undo(id) })
}
