package harness

import (
	"context"
	"errors"
)

// Operator causes faults by hand in a run's lab, and returns when the run is to end and be judged.
// It must not close the session, because the run goes on to heal the cluster and read it.
type Operator func(ctx context.Context, session *Session) error

func (r *run) leaveToOperator(ctx context.Context) error {
	c := r.cases[0]
	for _, note := range labNotes(r.scenario, c.description.Topics[0]) {
		r.progress.Note(note)
	}
	r.Doing("waiting for faults")
	session := &Session{Cluster: r.cluster, scenario: r.scenario, topic: c.topicNames()[0], nemesis: r.nemesis}
	if err := r.operator(ctx, session); err != nil {
		return err
	}
	if !r.journal.sawFault() {
		return errors.New("no fault was caused, so nothing was tested")
	}
	return nil
}
