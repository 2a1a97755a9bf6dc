package explain

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// observerLag is how late the news of a change may be recorded: three rounds of the observer.
const observerLag = 150 * time.Millisecond

// acks are the writes of some evidence that one broker acknowledged.
type acks struct {
	broker      int32
	count       int64
	first, last time.Duration
	// The offsets are the lowest and highest that the evidence shows, or None.
	firstOffset, lastOffset int64
	// whole says that these are all of the evidence's findings.
	whole bool
}

// acknowledgements groups the evidence by broker, and keeps the first few.
func acknowledgements(e checker.Evidence) []acks {
	const shown = 3
	var groups []acks
	for _, r := range e.Ranges {
		if !r.Acked {
			continue
		}
		i := slices.IndexFunc(groups, func(a acks) bool { return a.broker == r.Broker })
		if i < 0 {
			i, groups = len(groups), append(groups, acks{broker: r.Broker, first: r.FirstAck, firstOffset: r.FirstOffset})
		}
		g := &groups[i]
		g.count, g.first, g.last, g.lastOffset = g.count+r.Count, min(g.first, r.FirstAck), max(g.last, r.LastAck), r.LastOffset
	}
	// The ranges may cover only a part of the evidence, whose own figures are exact.
	if len(groups) == 1 && len(e.Brokers) <= 1 {
		g := &groups[0]
		g.count, g.first, g.last, g.whole = e.Acked, e.FirstAck, e.LastAck, e.Acked == e.Count
	}
	return groups[:min(len(groups), shown)]
}

// termsOf returns the terms in which a broker gave acknowledgements. A deposed leader gives them in its old term.
func (s *scene) termsOf(a acks) []term {
	var terms []term
	for i, t := range s.terms {
		// A new leader may acknowledge just before it is seen to lead.
		if s.handover(i) || i == 0 {
			t.at -= observerLag
		}
		switch {
		case t.node != a.broker || t.at > a.last:
		case t.at <= a.first:
			terms = []term{t}
		case t.logEnd == history.None || a.lastOffset == history.None || t.logEnd <= a.lastOffset:
			terms = append(terms, t)
		}
	}
	return terms
}

// isrDuring returns the ISR of a term at a time. It is not a later term's, which a deposed leader has not heard of.
func (s *scene) isrDuring(t term, at time.Duration) []int32 {
	isr := t.isr
	for _, st := range s.states {
		if st.Epoch == t.epoch && st.at <= at {
			isr = st.ISR
		}
	}
	return isr
}

// tellAcks returns the terms that it named.
func (s *scene) tellAcks(story *Story, a acks) []term {
	what := number(a.count) + " of them"
	if a.whole && a.count == 1 {
		what = "it"
	} else if a.whole {
		what = "them"
	}
	if from, until := lasting(a.first), lasting(a.last); until != from {
		what += " from " + from + " to " + until
	}
	// A fault also catches the writes of the moment before it. The step reads better after that fault.
	at := a.first
	for _, f := range s.faults {
		if a.first <= f.Start && f.Start < min(a.first+observerLag, a.last) {
			at = max(at, f.Start+time.Millisecond)
		}
	}
	if a.broker == history.None {
		story.tell(at, ClientStep, "Kafka acknowledged "+what+".", "")
		story.lacks("The client did not report which broker acknowledged.")
		return nil
	}
	text, terms := s.name(a.broker)+" acknowledged "+what, s.termsOf(a)
	if len(terms) == 0 {
		story.tell(at, ClientStep, text+".", "")
		story.Acknowledged = append(story.Acknowledged, Term{Node: s.name(a.broker), Epoch: history.None})
		story.lacks("Neither the observer nor its own log shows %s leading then, so the epoch and the ISR are not known.", s.name(a.broker))
		return nil
	}
	var epochs []string
	for _, t := range terms {
		epochs = append(epochs, strconv.Itoa(int(t.epoch)))
		story.Acknowledged = append(story.Acknowledged, Term{Node: s.name(t.node), Epoch: t.epoch, ISR: s.names(s.isrDuring(t, a.first))})
	}
	word := "epoch"
	if len(epochs) > 1 {
		word = "epochs"
	}
	story.tell(at, ClientStep, fmt.Sprintf("%s, as leader in %s %s. The in-sync replicas (ISR) were %s.",
		text, word, listed(epochs), s.members(s.isrDuring(terms[0], a.first))), "")
	return terms
}
