// Package rundir opens the directory of a run that has just ended.
package rundir

import (
	"cmp"
	"errors"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// Open opens a run directory. saveErr is the error that saving the run gave, as on a full disk, or nil.
// What did reach the disk may still show a loss, so it is opened with a doubt that keeps it from passing.
func Open(dir string, saveErr error) (*history.History, error) {
	h, err := history.Open(dir)
	if err != nil {
		return h, cmp.Or(saveErr, err)
	}
	if saveErr == nil {
		return h, nil
	}
	// The checker ignores the doubts of a skipped run, which cannot show a loss either.
	if h.Run.Skipped != "" {
		return nil, errors.Join(saveErr, h.Close())
	}
	doubt := "the run could not be saved whole: " + saveErr.Error()
	h.Events = append(h.Events, history.Event{Code: reason.HistoryPartial, Doubt: doubt})
	return h, nil
}
