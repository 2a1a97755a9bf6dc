package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// describeLoss follows acknowledged writes from their leader, through the election of a leader that lacked them,
// to their truncation.
func (tl *timeline) describeLoss(story *Story, e checker.Evidence) {
	// A fault between began and decided may have caused the loss.
	began, decided := e.FirstAck, e.LastAck
	end := e.LastAck
	for _, a := range acknowledgements(e) {
		terms := tl.describeAcks(story, a)
		if successor, found := tl.successor(a, terms); found {
			tl.describeSuccession(story, a, successor)
			// A leader that wakes up deposed acknowledges after the election, when its fault is over.
			began = min(began, successor.at)
			decided = max(decided, successor.at)
		} else {
			story.addMissing("Neither the observer nor the logs show the election " +
				"of a leader that lacked these writes.")
			decided = max(decided, tl.lastFaultStart())
		}
		truncated := tl.describeTruncation(story, a)
		end = max(end, decided, truncated)
	}
	faults := tl.faultsDuring(began, decided)
	if len(faults) == 0 {
		story.addMissing("No injected fault was in force then.")
	}
	tl.describeFaults(story, faults, end)
	tl.describeChanges(story, e.FirstAck, decided)
}

func (tl *timeline) lastFaultStart() (last time.Duration) {
	for _, f := range tl.faults {
		last = max(last, f.Start)
	}
	return last
}

// successor returns the first later leader that may have lacked the writes.
// It passes over a leader whose own log shows that it had them.
func (tl *timeline) successor(a acks, acknowledged []term) (term, bool) {
	for i, t := range tl.terms {
		later := t.at > a.first
		if len(acknowledged) > 0 {
			later = t.epoch > acknowledged[0].epoch
		}
		hadThem := t.logEnd != history.None && a.lastOffset != history.None && t.logEnd > a.lastOffset
		if later && tl.beganWithElection(i) && !hadThem {
			return t, true
		}
	}
	return term{}, false
}

func (tl *timeline) describeSuccession(story *Story, a acks, t term) {
	text := tl.election(t) + "."
	switch {
	case tl.hadFault(t.node, a.first, t.at, history.LosesDisk):
		text += " Its disk had been wiped."
	case tl.hadFault(t.node, a.first, t.at, history.LosesUnsynced):
		text += " It had lost its unsynced data."
	}
	switch t.logEnd {
	case history.None:
		story.addMissing("%s did not log where its log ended when it was elected.", tl.name(t.node))
	case 0:
		text += " Its log was empty."
	default:
		text += fmt.Sprintf(" Its log had nothing from offset %d on.", t.logEnd)
	}
	overlap := a.last - t.at
	if a.broker != history.None && a.broker != t.node && overlap > observerLag {
		text += fmt.Sprintf(" %s went on acknowledging for %s.", tl.name(a.broker), formatDuration(overlap))
	}
	story.addStep(t.at, ClusterStep, text, "")
	if story.Elected == nil {
		story.Elected = &Term{Node: tl.name(t.node), Epoch: t.epoch, ISR: tl.names(t.isr)}
	}
}

// describeTruncation quotes the acknowledging broker if it can, and returns the time of the line.
func (tl *timeline) describeTruncation(story *Story, a acks) time.Duration {
	// A truncation that keeps the first of these writes did not cause this loss.
	candidates := slices.DeleteFunc(slices.Clone(tl.truncations), func(t truncation) bool {
		return t.at < a.first || (a.firstOffset != history.None && t.offset > a.firstOffset)
	})
	if len(candidates) == 0 {
		if tl.hadFault(a.broker, a.first, tl.lastFaultStart(), history.LosesDisk, history.LosesUnsynced) {
			story.addMissing("No broker logged a truncation. None is needed where a fault itself destroys every copy.")
		} else {
			story.addMissing("No broker logged a truncation of %s that would have removed these writes.", tl.partition)
		}
		return 0
	}
	chosen := candidates[0]
	if i := slices.IndexFunc(candidates, func(t truncation) bool { return t.node == a.broker }); i >= 0 {
		chosen = candidates[i]
	}
	var nodes []int32
	for _, other := range candidates {
		if other.offset == chosen.offset && other.node == chosen.node &&
			other.belowWatermark && !chosen.belowWatermark {
			chosen = other
		}
		if other.offset == chosen.offset && other.node != chosen.node && !slices.Contains(nodes, other.node) {
			nodes = append(nodes, other.node)
		}
	}
	text := fmt.Sprintf("%s dropped its records from offset %d on, to match the leader", tl.name(chosen.node),
		chosen.offset)
	if len(nodes) > 0 {
		text += ", as did " + listed(tl.names(nodes))
	}
	story.addStep(chosen.at, LogStep, text+":", chosen.line)
	return chosen.at
}
