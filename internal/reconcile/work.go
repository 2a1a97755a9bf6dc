package reconcile

import (
	"cmp"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// This file matches the IDs in the application's output with those of records. IDs that do not match are far more
// often a wrong flag than a loss, so they give a doubt and no anomaly.

// writtenTopic is the topic whose records the application writes.
func (r *Run) writtenTopic() string {
	return cmp.Or(r.config.Application.OutputTopic, r.config.InputTopic)
}

// checkIDs says whether each of the application's records has the ID that it should.
func (r *Run) checkIDs() bool {
	var lacking, amongFed int64
	for _, w := range r.writes.all {
		switch {
		case w.first.fed || w.id() != "":
		case r.config.Application.Fed && w.first.Partition.Topic == r.config.InputTopic:
			amongFed++
		case r.config.Application.ID != "":
			lacking++
		}
	}
	if lacking > 0 {
		r.doubt(reason.IDsNotMatched, "--id %s found no ID in %s of the application",
			r.config.Application.ID, text.Counted(lacking, "record"))
	}
	if amongFed > 0 {
		r.doubt(reason.IDsNotMatched, "the application wrote %s to the topic that --feed writes, "+
			"and ackproof cannot tell when those are processed", text.Counted(amongFed, "record"))
	}
	return lacking+amongFed == 0
}

func (r *Run) saveAccepted(recorder *history.Recorder) {
	values := map[string]int64{}
	for _, line := range r.accepted {
		if w := r.writes.withID(r.writtenTopic(), line.ID); w != nil {
			values[line.ID] = w.value
		}
	}
	switch {
	case len(r.accepted) == 0:
		r.doubt(reason.IDsNotMatched, "--accepted matched no line of the application's output")
		return
	case len(values) == 0:
		r.doubt(reason.IDsNotMatched, "--accepted found IDs such as %q, and no record has any of them; "+
			"check that --id %s names the same thing", r.accepted[0].ID, r.config.Application.ID)
		return
	}
	elsewhere := map[string]bool{}
	for _, line := range r.accepted {
		if values[line.ID] == 0 && len(r.otherTopics) > 0 {
			elsewhere[line.ID] = true
			continue
		}
		if values[line.ID] == 0 {
			values[line.ID] = r.reads.newValue()
			logID(recorder, line.Time, values[line.ID], line.ID)
		}
		recorder.Accepted(history.Accepted{Value: values[line.ID], Time: line.Time})
	}
	if len(elsewhere) > 0 {
		r.doubt(reason.AcceptedNotJudged, "the application did not send %s to %s, and also writes to topics that are "+
			"not judged; have --accepted match only the records for %[2]s",
			text.Counted(len(elsewhere), "accepted record"), r.writtenTopic())
	}
}

// doneWork says that the application finished its work on a fed record.
type doneWork struct {
	*write
	time time.Duration
}

// findWork returns the finished work, and whether that is sure to be all of it.
func (r *Run) findWork(readToEnd, allHaveIDs bool) (work []doneWork, complete bool) {
	flag, done := "--processed", r.processed
	if r.config.Application.OutputTopic != "" {
		flag, done = "--output", r.outputs(readToEnd)
	}
	var unmatched []string
	for _, line := range done {
		id, _ := r.config.FedID(line.ID)
		if w := r.writes.withID(r.config.InputTopic, id); w != nil {
			work = append(work, doneWork{w, line.Time})
		} else {
			unmatched = append(unmatched, line.ID)
		}
	}
	switch {
	case len(done) == 0:
		r.doubt(reason.IDsNotMatched, "%s showed no record as done", flag)
	case len(unmatched) > 0:
		r.doubt(reason.IDsNotMatched, "%s showed %s that ackproof did not feed, such as %q",
			flag, text.Counted(len(unmatched), "ID"), unmatched[0])
	}
	return work, allHaveIDs && len(work) > 0 && len(unmatched) == 0
}

// outputs lists the application's writes to the output topic that count as done. An acknowledged one that Kafka lost
// counts, since that is a lost write. Without a complete final read, so does any that may be in the log.
func (r *Run) outputs(readToEnd bool) []capture.Line {
	var done []capture.Line
	for _, w := range r.writes.all {
		if w.first.Partition.Topic != r.config.Application.OutputTopic || w.id() == "" {
			continue
		}
		promised := w.acked != nil && w.first.txn.committed()
		possible := w.mayBeAppended && !w.first.txn.aborted()
		if w.inFinalRead || promised || (possible && !readToEnd) {
			done = append(done, capture.Line{ID: w.id(), Time: w.send().End})
		}
	}
	return done
}

// saveWork credits the work to each of the application's groups, because its output does not say which did it.
func (r *Run) saveWork(recorder *history.Recorder, work []doneWork) {
	groups := r.Groups()
	if len(groups) == 0 {
		groups = []string{""}
	}
	for _, group := range groups {
		for _, done := range work {
			recorder.Processed(history.Processed{
				Group: group, Partition: done.first.Partition, Time: done.time, Txn: history.None,
				Records: []history.Record{{Offset: done.offset, Value: done.value}},
			})
		}
	}
}
