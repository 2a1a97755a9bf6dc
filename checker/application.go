package checker

import (
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// An application is seen on the wire, and beyond that only as far as its user asked. This file says what that leaves
// open.

// application is nil unless the workload was the user's own application.
func (x *index) application() *history.Application { return x.history.Workload.Application }

func (x *index) fed() bool { return x.application() != nil && x.application().Fed }

func hasDoubt(h *history.History, code reason.Code) bool {
	return slices.ContainsFunc(h.Events, func(e history.Event) bool { return e.Doubt != "" && e.Code == code })
}

// idsUnmatched says that the application's output cannot be trusted to name the records that were seen on the wire.
func (x *index) idsUnmatched() bool { return hasDoubt(x.history, reason.IDsNotMatched) }

// showsAllWork says that a record of the partition is unprocessed if no Processed operation names it.
func (x *index) showsAllWork(log *partitionLog) bool {
	app := x.application()
	if app == nil {
		return true
	}
	// No work at all more likely means a wrong --processed than an application that does nothing.
	if !app.ReportsProcessed || !x.anyProcessed || x.idsUnmatched() {
		return false
	}
	topics := x.history.Topics
	return !app.Fed || len(topics) == 0 || log.id.Topic == topics[0].Name
}

func (c *check) doubtApplication() {
	app := c.application()
	switch {
	case app == nil:
	case app.ReportsProcessed && !c.anyProcessed:
		c.doubt(reason.GroupNotJudged, "Nothing shows that the application processed a record, "+
			"so unprocessed cannot be judged. Check --processed or --output, and --id.")
	case app.Fed && !c.anyProcessed && !c.applicationPolled && len(c.groups) == 0:
		c.doubt(reason.GroupNotJudged, "The application read none of the records that it was fed.")
	}
}

// doubtUncommittedWork stands in for findUnprocessed where an application commits no offsets. Nothing then shows
// that it will not come back to a record that it passed over.
func (c *check) doubtUncommittedWork(tables map[string]workTable) {
	var passedOver int
	for _, g := range c.sortedGroups() {
		if !c.commitsNothing(g) || !c.showsAllWork(g.log) || c.compactsKeys(g.log) {
			continue
		}
		pending := 0
		for _, e := range g.log.final.all() {
			if c.processed(tables[g.name], e.write) {
				passedOver += pending
				pending = 0
			} else if !c.writes.at(e.write).is(sentinel) {
				pending++
			}
		}
	}
	if passedOver > 0 {
		c.doubt(reason.GroupNotJudged, "The application passed over %s without processing, "+
			"and commits no offsets that would show whether it will come back.", text.Counted(passedOver, "record"))
	}
}

// commitsNothing says that the group only stands for an application that has none.
func (x *index) commitsNothing(g *groupLog) bool {
	return x.application() != nil && g.name == "" && len(g.commits) == 0
}

func (c *check) noteApplicationLimits() {
	app := c.application()
	if app == nil {
		return
	}
	if !app.ReportsAccepted && c.applicationWrote() {
		c.notChecked("dropped-write: the wire does not show a record that the application gave up on. " +
			"Use --accepted with --id to name the records that it takes on.")
	}
	if !app.ReportsProcessed {
		c.notChecked("unprocessed: the wire does not show when the application has finished with a record. " +
			"Use --feed with --processed or --output.")
	} else if slices.ContainsFunc(c.sortedGroups(), c.commitsNothing) {
		c.notChecked("unprocessed and lost-commit: the application commits no offsets.")
	}
	if app.Indistinct > 0 {
		c.notChecked("duplicate, and reorder in part, for %s with the same content as an earlier one: "+
			"such records were counted by number. Use --id to say what names a record.",
			text.Counted(app.Indistinct, "write"))
	}
	if len(app.OtherTopics) > 0 {
		c.notChecked("The application's writes to %s: only the run's own topics are judged.",
			text.Listed(app.OtherTopics))
	}
}

func (x *index) applicationWrote() bool {
	for _, w := range x.writes.all() {
		if !w.is(sentinel|unsent) && !x.history.Clients[x.originOf(w).client].Harness {
			return true
		}
	}
	return false
}
