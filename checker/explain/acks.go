package explain

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// observerLag is how late a change may be recorded. It is three of the observer's polls.
const observerLag = 150 * time.Millisecond

// acks are those writes in an anomaly's evidence that one broker acknowledged.
type acks struct {
	broker      int32
	count       int64
	first, last time.Duration
	// The offsets are the lowest and highest that the evidence shows, or None.
	firstOffset, lastOffset int64
	// whole is set if the evidence holds no other findings.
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
			i = len(groups)
			groups = append(groups, acks{broker: r.Broker, first: r.FirstAck, firstOffset: r.FirstOffset})
		}
		g := &groups[i]
		g.count += r.Count
		g.first = min(g.first, r.FirstAck)
		g.last = max(g.last, r.LastAck)
		g.lastOffset = r.LastOffset
	}
	// The ranges may cover only a part of the evidence, whose own figures are exact.
	if len(groups) == 1 && len(e.Brokers) <= 1 {
		g := &groups[0]
		g.count = e.Acked
		g.first, g.last = e.FirstAck, e.LastAck
		g.whole = e.Acked == e.Count
	}
	return groups[:min(len(groups), shown)]
}

// termsOf returns the terms in which a broker gave acknowledgements. A deposed leader gives them in its old term.
func (tl *timeline) termsOf(a acks) []term {
	var terms []term
	for i, t := range tl.terms {
		// A new leader may acknowledge just before it is seen to lead.
		if tl.beganWithElection(i) || i == 0 {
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

// isrDuring returns the ISR of a term at a time. It ignores later terms, which a deposed leader has not heard of.
func (tl *timeline) isrDuring(t term, at time.Duration) []int32 {
	isr := t.isr
	for _, st := range tl.states {
		if st.Epoch == t.epoch && st.at <= at {
			isr = st.ISR
		}
	}
	return isr
}

// describeAcks adds a step on who acknowledged the writes, and returns the terms in which it did.
func (tl *timeline) describeAcks(story *Story, a acks) []term {
	what := number(a.count) + " of them"
	if a.whole && a.count == 1 {
		what = "it"
	} else if a.whole {
		what = "them"
	}
	from, until := formatDuration(a.first), formatDuration(a.last)
	if until != from {
		what += " from " + from + " to " + until
	}
	// A fault also affects the writes made just before it, so the step is placed after such a fault.
	at := a.first
	for _, f := range tl.faults {
		if a.first <= f.Start && f.Start < min(a.first+observerLag, a.last) {
			at = max(at, f.Start+time.Millisecond)
		}
	}
	if a.broker == history.None {
		story.addStep(at, ClientStep, "Kafka acknowledged "+what+".", "")
		story.addMissing("The client did not report which broker acknowledged.")
		return nil
	}
	broker := tl.name(a.broker)
	text := broker + " acknowledged " + what
	terms := tl.termsOf(a)
	if len(terms) == 0 {
		story.addStep(at, ClientStep, text+".", "")
		story.Acknowledged = append(story.Acknowledged, Term{Node: broker, Epoch: history.None})
		story.addMissing("Neither the observer nor its own log shows %s leading then, "+
			"so the epoch and the ISR are not known.", broker)
		return nil
	}
	var epochs []string
	for _, t := range terms {
		epochs = append(epochs, strconv.Itoa(int(t.epoch)))
		isr := tl.names(tl.isrDuring(t, a.first))
		story.Acknowledged = append(story.Acknowledged, Term{Node: broker, Epoch: t.epoch, ISR: isr})
	}
	noun := "epoch"
	if len(epochs) > 1 {
		noun = "epochs"
	}
	story.addStep(at, ClientStep, fmt.Sprintf("%s, as leader in %s %s. The in-sync replicas (ISR) were %s.",
		text, noun, listed(epochs), tl.formatISR(tl.isrDuring(terms[0], a.first))), "")
	return terms
}
