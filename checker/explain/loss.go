package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// tellLoss follows acknowledged writes from their leader, through the election of one that lacked them, to their truncation.
func (s *scene) tellLoss(story *Story, e checker.Evidence) {
	began, decided, end := e.FirstAck, e.LastAck, e.LastAck
	for _, a := range acknowledgements(e) {
		if successor, found := s.successor(a, s.tellAcks(story, a)); found {
			s.tellSuccession(story, a, successor)
			// A leader that wakes up deposed acknowledges after the election, when its fault is over.
			began, decided = min(began, successor.at), max(decided, successor.at)
		} else {
			story.lacks("Neither the observer nor the logs show the election of a leader that lacked these writes.")
			decided = max(decided, s.lastFaultStart())
		}
		end = max(end, decided, s.tellTruncation(story, a))
	}
	faults := s.faultsDuring(began, decided)
	if len(faults) == 0 {
		story.lacks("No injected fault was in force then.")
	}
	s.tellFaults(story, faults, end)
	s.tellChanges(story, e.FirstAck, decided)
}

func (s *scene) lastFaultStart() (last time.Duration) {
	for _, f := range s.faults {
		last = max(last, f.Start)
	}
	return last
}

// successor returns the first later leader that may have lacked the writes. One whose own log shows that it had them did not.
func (s *scene) successor(a acks, acknowledged []term) (term, bool) {
	for i, t := range s.terms {
		later := t.at > a.first
		if len(acknowledged) > 0 {
			later = t.epoch > acknowledged[0].epoch
		}
		hadThem := t.logEnd != history.None && a.lastOffset != history.None && t.logEnd > a.lastOffset
		if later && s.handover(i) && !hadThem {
			return t, true
		}
	}
	return term{}, false
}

func (s *scene) tellSuccession(story *Story, a acks, t term) {
	text := s.election(t) + "."
	switch {
	case s.struck(t.node, a.first, t.at, history.LosesDisk):
		text += " Its disk had been wiped."
	case s.struck(t.node, a.first, t.at, history.LosesUnsynced):
		text += " It had lost its unsynced data."
	}
	switch t.logEnd {
	case history.None:
		story.lacks("%s did not log where its log ended when it was elected.", s.name(t.node))
	case 0:
		text += " Its log was empty."
	default:
		text += fmt.Sprintf(" Its log had nothing from offset %d on.", t.logEnd)
	}
	if overlap := a.last - t.at; a.broker != history.None && a.broker != t.node && overlap > observerLag {
		text += fmt.Sprintf(" %s went on acknowledging for %s.", s.name(a.broker), lasting(overlap))
	}
	story.tell(t.at, ClusterStep, text, "")
	if story.Elected == nil {
		story.Elected = &Term{Node: s.name(t.node), Epoch: t.epoch, ISR: s.names(t.isr)}
	}
}

// tellTruncation quotes the acknowledging broker if it can, and returns the time of the line.
func (s *scene) tellTruncation(story *Story, a acks) time.Duration {
	// A truncation that keeps the first of the writes is another one's.
	cuts := slices.DeleteFunc(slices.Clone(s.truncations), func(t truncation) bool {
		return t.at < a.first || a.firstOffset != history.None && t.offset > a.firstOffset
	})
	if len(cuts) == 0 {
		if s.struck(a.broker, a.first, s.lastFaultStart(), history.LosesDisk, history.LosesUnsynced) {
			story.lacks("No broker logged a truncation. None is needed where a fault itself destroys every copy.")
		} else {
			story.lacks("No broker logged a truncation of %s that would have removed these writes.", s.partition)
		}
		return 0
	}
	cut := cuts[max(slices.IndexFunc(cuts, func(t truncation) bool { return t.node == a.broker }), 0)]
	var nodes []int32
	for _, other := range cuts {
		if other.offset == cut.offset && other.node == cut.node && other.belowWatermark && !cut.belowWatermark {
			cut = other
		}
		if other.offset == cut.offset && other.node != cut.node && !slices.Contains(nodes, other.node) {
			nodes = append(nodes, other.node)
		}
	}
	text := fmt.Sprintf("%s dropped its records from offset %d on, to match the leader", s.name(cut.node), cut.offset)
	if len(nodes) > 0 {
		text += ", as did " + listed(s.names(nodes))
	}
	story.tell(cut.at, LogStep, text+":", cut.line)
	return cut.at
}
