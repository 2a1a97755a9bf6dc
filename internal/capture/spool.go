package capture

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"math"
	"os"
	"sync"
)

// Spool keeps observations on disk, so that recording takes the same memory however long a run is.
// Its file has no name, and so goes away with this process.
type Spool struct {
	mu      sync.Mutex
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
	err     error
}

// NewSpool creates an empty spool. Close it.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "ackproof-capture-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	buffer := bufio.NewWriterSize(file, 256<<10)
	return &Spool{file: file, buffer: buffer, encoder: gob.NewEncoder(buffer)}, nil
}

// Add is safe for concurrent use. Its first error is returned by Scan.
func (s *Spool) Add(o Observation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = s.encoder.Encode(&o)
	}
}

// Scan passes every observation so far to visit, in order.
func (s *Spool) Scan(visit func(Observation)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.err, s.buffer.Flush()); err != nil {
		return err
	}
	decoder := gob.NewDecoder(io.NewSectionReader(s.file, 0, math.MaxInt64))
	for {
		var o Observation
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		visit(o)
	}
}

// Close frees the spool's disk space.
func (s *Spool) Close() error { return s.file.Close() }
