package history

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// spool stores a text history's operations in a temporary operations file, so that all histories scan alike.
type spool struct {
	encoder
	history *History
	blocks  *blockWriter
	err     error
}

// spooled returns the history that fill puts into a spool.
func spooled(name string, fill func(*spool) error) (*History, error) {
	file, err := os.CreateTemp("", "ackproof-history-*")
	if err != nil {
		return nil, fmt.Errorf("create a temporary file to read %s: %w", name, err)
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	removeErr := os.Remove(file.Name())
	h := &History{Name: name, ops: file, temporary: removeErr != nil}
	s := &spool{history: h}
	s.reset(nil)
	s.blocks, s.err = newBlockWriter(file)
	err = fill(s)
	if err == nil {
		s.flush()
		err = s.err
	}
	if err == nil {
		h.opsBytes, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		if closeErr := h.Close(); closeErr != nil {
			err = errors.Join(err, closeErr)
		}
		return nil, err
	}
	return h, nil
}

// visitor stores each operation that it is given.
func (s *spool) visitor() Visitor {
	return Visitor{
		Send: func(op Send) {
			s.send(&op)
			s.flushIfFull()
		},
		Accepted:      storing(s, s.accepted),
		Resend:        storing(s, s.resend),
		FailedAttempt: storing(s, s.failedAttempt),
		Txn:           storing(s, s.txn),
		Seek:          storing(s, s.seek),
		Corrupt:       storing(s, s.corrupt),
		FinalEnd:      storing(s, s.finalEnd),
		Bounds:        storing(s, s.bounds),
		Commit:        storing(s, s.commit),
		Committed:     storing(s, s.committed),
		ReplicaLog:    storing(s, s.replicaLog),
		Poll: func(op Poll) {
			inParts(op.Records, op.Keys, func(records []Record, keys []Key) {
				op.Records, op.Keys = records, keys
				s.poll(op)
				s.flushIfFull()
			})
		},
		Final: func(op Final) {
			inParts(op.Records, op.Keys, func(records []Record, keys []Key) {
				op.Records, op.Keys = records, keys
				s.final(op)
				s.flushIfFull()
			})
		},
		Processed: func(op Processed) {
			inParts(op.Records, nil, func(records []Record, _ []Key) {
				op.Records = records
				s.processed(op)
				s.flushIfFull()
			})
		},
	}
}

func storing[Op any](s *spool, encode func(Op)) func(Op) {
	return func(op Op) {
		encode(op)
		s.flushIfFull()
	}
}

func (s *spool) flushIfFull() {
	if s.full() {
		s.flush()
	}
}

func (s *spool) flush() {
	if s.err == nil && !s.empty() {
		s.err = s.blocks.write(s.block)
	}
	s.reset(s.block)
}
