package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ackproof/ackproof/internal/reason"
)

// History is a saved run or a history file. Its operations stay on disk, and Scan streams them.
type History struct {
	// Name is the run directory or the file.
	Name string
	// Run is nil for a file.
	Run *Run
	// Workload, Topics and Given, the user's own settings, are copied from the Run.
	// A file has them only if it was exported from a run.
	Workload Workload
	Topics   []Topic
	Given    []Setting
	// Clients holds the last description of each client, by ID. A client that was not described is absent.
	Clients map[int64]Client
	// Events are in the order in which they were recorded.
	Events []Event
	// Partial says that operations may be missing, because the recording was cut short.
	Partial bool
	// Untimed says that the source has no usable clock: the times keep each client's order and mean nothing else.
	Untimed bool
	// Limits are sentences on the checks that the source cannot support.
	Limits []string
	// Ignored are some of the line types that a file has and the exchange format does not. Limits names them too.
	Ignored []string

	// ops is nil for a skipped run.
	ops      *os.File
	opsBytes int64
	// temporary says that ops is a file of our own that is still to be removed.
	temporary bool
}

// Visitor receives operations from Scan. A nil field skips its kind.
// A Records or Keys slice is valid only until the function returns.
type Visitor struct {
	Send          func(Send)
	Accepted      func(Accepted)
	Resend        func(Resend)
	FailedAttempt func(FailedAttempt)
	Txn           func(Txn)
	Poll          func(Poll)
	Seek          func(Seek)
	Corrupt       func(Corrupt)
	Final         func(Final)
	FinalEnd      func(FinalEnd)
	Bounds        func(Bounds)
	Commit        func(Commit)
	Committed     func(Committed)
	Processed     func(Processed)
	ReplicaLog    func(ReplicaLog)
}

// Scan passes every operation to v, in the order of recording. Scans may be repeated, and may run side by side.
func (h *History) Scan(ctx context.Context, v Visitor) error {
	return h.decodeAll(ctx, &decoder{}, v)
}

func (h *History) decodeAll(ctx context.Context, d *decoder, v Visitor) error {
	if h.ops == nil {
		return nil
	}
	blocks, err := newBlockReader(h.ops.Name(), io.NewSectionReader(h.ops, 0, h.opsBytes))
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		payload, err := blocks.next()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF means that the file shrank.
			return nil
		}
		if err != nil {
			return err
		}
		if !d.decode(payload, &v) {
			return damaged(h.ops.Name(), fmt.Sprintf("block %d does not decode", blocks.number-1))
		}
	}
	return ctx.Err()
}

// Faults returns the last record of each fault, in the order in which the faults first appear.
func (h *History) Faults() []Fault {
	var faults []Fault
	indexByID := map[int]int{}
	for _, e := range h.Events {
		if e.Fault == nil {
			continue
		}
		if i, seen := indexByID[e.Fault.ID]; seen {
			faults[i] = *e.Fault
		} else {
			indexByID[e.Fault.ID] = len(faults)
			faults = append(faults, *e.Fault)
		}
	}
	return faults
}

// Close releases the history's files.
func (h *History) Close() error {
	if h.ops == nil {
		return nil
	}
	err := h.ops.Close()
	if h.temporary {
		err = errors.Join(err, os.Remove(h.ops.Name()))
	}
	return err
}

func (h *History) addEvent(e Event) {
	if e.Doubt != "" && e.Code == "" {
		e.Code = codeOfUncodedDoubt(e.Doubt)
	}
	h.Events = append(h.Events, e)
	h.Partial = h.Partial || e.Unrecorded != ""
}

// codeOfUncodedDoubt gives a code to a doubt from a run that was saved before doubts had codes.
func codeOfUncodedDoubt(doubt string) reason.Code {
	if strings.HasPrefix(doubt, Starved) {
		return reason.Starved
	}
	return reason.Other
}
