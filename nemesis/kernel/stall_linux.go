package kernel

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/ackproof/ackproof/internal/wire"
)

// stall freezes the disk, and proves it by timing a write of its own.
type stall struct {
	disk *Disk
	stop chan struct{}
	done chan error

	mu       sync.Mutex
	evidence wire.Evidence
	// writingSince is zero while no test write is waiting.
	writingSince time.Time
}

func (d *Disk) stall(spec wire.Stall) (*stall, error) {
	s := &stall{disk: d, stop: make(chan struct{}), done: make(chan error, 1)}
	if err := s.freeze(); err != nil {
		return nil, err
	}
	go func() { s.done <- s.cycle(spec) }()
	return s, nil
}

func (d *Disk) addStalls(n int) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.loop == nil {
		return errNoDisk
	}
	if err := d.setFrozen(d.stalls+n > 0); err != nil {
		return err
	}
	d.stalls += n
	return nil
}

func (s *stall) freeze() error {
	if err := s.disk.addStalls(1); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.evidence.Stalls++
	if s.writingSince.IsZero() {
		s.writingSince = time.Now()
		go s.timeWrite()
	}
	return nil
}

// timeWrite uses mkdir, which waits for the thaw as any write does but opens nothing that would block an unmount.
func (s *stall) timeWrite() {
	path := filepath.Join(s.disk.root(), "stalled")
	_ = os.Mkdir(path, 0o700)
	_ = os.Remove(path)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.evidence.Held = max(s.evidence.Held, time.Since(s.writingSince))
	s.writingSince = time.Time{}
}

func (s *stall) cycle(spec wire.Stall) error {
	if spec.For == 0 {
		<-s.stop
		return s.disk.addStalls(-1)
	}
	for {
		stopped := s.sleep(spec.For)
		if err := s.disk.addStalls(-1); err != nil {
			return err
		}
		if stopped || s.sleep(spec.Every-spec.For) {
			return nil
		}
		if err := s.freeze(); err != nil {
			return err
		}
	}
}

func (s *stall) sleep(d time.Duration) (stopped bool) {
	select {
	case <-s.stop:
		return true
	case <-time.After(d):
		return false
	}
}

func (s *stall) measure() (wire.Evidence, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	evidence := s.evidence
	if !s.writingSince.IsZero() {
		evidence.Held = max(evidence.Held, time.Since(s.writingSince))
	}
	return evidence, nil
}

func (s *stall) undo() error {
	close(s.stop)
	if err := <-s.done; !errors.Is(err, errNoDisk) {
		return err
	}
	return nil
}
