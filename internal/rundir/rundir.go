// Package rundir opens the directory of a run that has just ended.
package rundir

import (
	"cmp"
	"errors"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// Open opens a run directory. unsaved is the error that saving the run gave, as on a full disk, or nil.
// What did reach the disk may still show a loss, so it is opened with a doubt that keeps it from passing.
func Open(dir string, unsaved error) (*history.History, error) {
	h, err := history.Open(dir)
	if err != nil || unsaved == nil {
		return h, cmp.Or(unsaved, err)
	}
	if h.Run.Skipped != "" { // A skipped run takes no doubt, and has found nothing.
		return nil, errors.Join(unsaved, h.Close())
	}
	doubt := "the run could not be saved whole: " + unsaved.Error()
	h.Events = append(h.Events, history.Event{Code: reason.HistoryPartial, Doubt: doubt})
	return h, nil
}
