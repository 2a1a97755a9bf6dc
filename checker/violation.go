package checker

import (
	"errors"
	"io"

	"github.com/anishathalye/porcupine"

	"github.com/ackproof/ackproof/history"
)

// Violation is a few appends to one partition that no log could have answered as they were answered.
type Violation struct {
	Partition history.Partition `json:"partition"`
	// The offsets are None if none of the appends has a known one.
	FirstOffset int64 `json:"first_offset"`
	LastOffset  int64 `json:"last_offset"`

	window *window
}

// newViolation halves an illegal window until it is small enough to take in at a glance.
// The halves are windows too, so one of them is illegal.
func newViolation(p history.Partition, w *window) *Violation {
	const drawnAppends = 8
	for len(w.appends) > drawnAppends {
		head, tail := w.split(len(w.appends) / 2)
		w = head
		if porcupine.CheckOperations(logModel, head.operations(nil)) {
			w = tail
		}
	}
	v := &Violation{Partition: p, window: w}
	v.FirstOffset, v.LastOffset = w.offsets()
	return v
}

// WriteHTML writes Porcupine's own drawing of the violation, as a page that needs no other file.
func (v *Violation) WriteHTML(w io.Writer) error {
	if v.window == nil {
		return errors.New("only a violation that comes straight from Check can be drawn")
	}
	ops := v.window.operations(nil)
	for i := range ops {
		// Each gets a row of its own, since a client's appends overlap.
		ops[i].ClientId = i
	}
	_, info := porcupine.CheckOperationsVerbose(logModel, ops, windowTimeout)
	return porcupine.Visualize(logModel, info, w)
}
