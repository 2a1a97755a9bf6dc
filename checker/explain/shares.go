package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// Share is the part of an outage that one fault caused. It includes the recovery from that fault.
type Share struct {
	// Fault is the fault's ID, which counts from 1. It is zero for time that no fault explains.
	Fault   int     `json:"fault"`
	Kind    string  `json:"kind,omitempty"`
	Summary string  `json:"summary,omitempty"`
	Start   float64 `json:"start_seconds"`
	Seconds float64 `json:"seconds"`
	// PausedSeconds is time within this share in which the harness did not run. Seconds leaves it out.
	PausedSeconds float64 `json:"harness_paused_seconds,omitempty"`
	// UntilHealed says that writes resumed only once the fault was undone, so Seconds is no time of Kafka's own.
	UntilHealed bool `json:"until_healed,omitempty"`
}

// Shares splits a gap among the faults that caused it, in order of time.
// It is empty if neither a fault nor a pause of the harness explains any of the gap.
func Shares(h *history.History, gap Gap) []Share {
	if h.Run == nil {
		return nil
	}
	tl := &timeline{History: h, partition: gap.Partition, faults: h.Faults(), pauses: pausesOf(h)}
	tl.readStates()
	o := &outage{Gap: gap, timeline: tl}
	return o.shares(o.parts())
}

// part is a stretch of an outage with one cause. If no fault caused it, the fault's ID is zero.
type part struct {
	from, to time.Duration
	fault    history.Fault
}

// These rank how directly a fault blocks a partition. Of two faults in force, the higher takes the blame.
const (
	blocksNothing = iota
	blocksIndirectly
	blocksLeader
	// endsLeader starts a failover, which no longer depends on what else is wrong with that leader.
	endsLeader
	// stopsApplication leaves no client that the cluster could serve.
	stopsApplication
)

// blockage ranks how directly a fault blocks the partition at a time.
func (o *outage) blockage(f history.Fault, at time.Duration) int {
	if !f.Proven || at < f.Start || (f.End != 0 && f.End <= at) {
		return blocksNothing
	}
	targets := func(node int32) bool { return slices.Contains(f.Nodes, o.name(node)) }
	silences := f.Has(history.StopsProcess, history.PausesProcess, history.CutsController, history.FailsDisk)
	stalls := f.Has(history.StallsDisk, history.CutsReplication)
	leader := o.lastLeader(at)
	state := o.stateAt(at)
	awaited := state.PartitionState != nil && o.waitsForISR() && slices.ContainsFunc(state.ISR, targets)
	switch {
	case f.Has(history.KillsApplication, history.PausesApplication):
		return stopsApplication
	case targets(leader) && silences:
		return endsLeader
	case targets(leader) && (stalls || f.Has(history.CutsClients)):
		return blocksLeader
	case awaited && (silences || stalls):
		return blocksIndirectly
	}
	return blocksNothing
}

// lastLeader returns the last broker that was seen to lead by a time, or None.
func (tl *timeline) lastLeader(at time.Duration) int32 {
	last := int32(history.None)
	for _, st := range tl.states {
		if st.at <= at && st.Leader != history.None {
			last = st.Leader
		}
	}
	return last
}

// parts splits the outage by cause. It looks at every moment at which a fault or the partition changed.
// A fault keeps the blame until another blocks the partition more directly.
func (o *outage) parts() []part {
	parts := []part{{from: o.From, to: o.To}}
	if o.mostlyPaused() {
		return parts
	}
	faults := o.faultsDuring(o.From, o.To)
	moments := []time.Duration{o.From}
	for _, f := range faults {
		moments = append(moments, f.Start, f.End)
	}
	for _, st := range o.states {
		moments = append(moments, st.at)
	}
	moments = slices.DeleteFunc(moments, func(at time.Duration) bool { return at < o.From || at >= o.To })
	slices.Sort(moments)

	for _, at := range moments {
		last := &parts[len(parts)-1]
		blamed := last.fault
		for _, f := range faults {
			if o.blockage(f, at) > o.blockage(blamed, at) {
				blamed = f
			}
		}
		switch {
		case blamed.ID == last.fault.ID:
		case at-last.from < observerLag: // This is too short to measure, as when two faults start together.
			last.fault = blamed
		case o.To-at >= observerLag:
			last.to = at
			parts = append(parts, part{from: at, to: o.To, fault: blamed})
		}
	}
	return parts
}

// isSplit says that more than one fault caused the outage.
func isSplit(parts []part) bool {
	return len(parts) > 2 || (len(parts) == 2 && parts[0].fault.ID != 0)
}

func (o *outage) shares(parts []part) []Share {
	if parts[len(parts)-1].fault.ID == 0 && o.timePaused(o.From, o.To) == 0 {
		return nil
	}
	var shares []Share
	for _, p := range parts {
		paused := o.timePaused(p.from, p.to)
		shares = append(shares, Share{
			Fault: p.fault.ID, Kind: p.fault.Kind, Summary: p.fault.Summary,
			Start: text.InSeconds(p.from), Seconds: text.InSeconds(p.to - p.from - paused),
			PausedSeconds: text.InSeconds(paused),
			UntilHealed:   o.untilHealed(p),
		})
	}
	return shares
}

// untilHealed says that the outage ended with this part, and only because its fault was undone.
func (o *outage) untilHealed(p part) bool {
	if p.fault.Has(history.KillsApplication, history.PausesApplication) {
		return false // The cluster had nothing to recover from.
	}
	healed := p.fault.End
	if o.Open || p.to != o.To || healed-p.from < noticeable || o.justRecovered(p.fault) {
		return false
	}
	outlasts := func(f history.Fault) bool { return healed+noticeable < f.End && f.End < o.To }
	if slices.ContainsFunc(o.faults, outlasts) { // Either heal may be the one that mattered.
		return false
	}
	changed := slices.ContainsFunc(o.states, func(st state) bool { return p.from < st.at && st.at <= o.To+observerLag })
	switch {
	case healed > o.To: // The end is recorded once the undo returns, and writes can resume just before that.
		return !changed && healed-o.To < noticeable
	case o.lastLeader(o.To+observerLag) != o.lastLeader(p.from): // A failover long after the heal took its own time.
		return o.To-healed < healed-p.from
	}
	return true
}

// clientLag is how long a client may take to notice that a partition takes writes again.
const clientLag = 2 * time.Second

// justRecovered says that Kafka got around a fault shortly before it was healed. A scenario that waits for a new
// leader and then heals does this every time, and writes would have resumed without the heal.
func (o *outage) justRecovered(f history.Fault) bool {
	lastMoment := f.End - 1
	st := o.stateAt(lastMoment)
	if st.PartitionState == nil || f.End-st.at > clientLag {
		return false
	}
	return st.Leader != history.None && len(st.ISR) >= o.minISR() && o.blockage(f, lastMoment) == blocksNothing
}

// during returns a part as an outage of its own, which knows only of that part's fault.
func (o *outage) during(p part) *outage {
	tl := *o.timeline
	tl.faults = []history.Fault{p.fault}
	if p.to != o.To {
		tl.terms = slices.DeleteFunc(slices.Clone(tl.terms), func(t term) bool { return t.at > p.to })
	}
	// A part that is not the last is open, because no acknowledgement ended it.
	gap := Gap{Partition: o.Partition, From: p.from, To: p.to, Open: o.Open || p.to != o.To}
	return &outage{Gap: gap, timeline: &tl}
}

// withoutDelays returns an outage that is not split, less the faults that only slow the network if another fault
// blocked the partition. A slow node would otherwise be named as the reason, in place of one that was down.
func (o *outage) withoutDelays(parts []part) *outage {
	if parts[len(parts)-1].fault.ID == 0 {
		return o
	}
	tl := *o.timeline
	tl.faults = slices.DeleteFunc(slices.Clone(tl.faults), func(f history.Fault) bool {
		return slices.Equal(f.Effects, []history.Effect{history.SlowsNetwork})
	})
	return &outage{Gap: o.Gap, timeline: &tl}
}

// mainPart returns the longest part of a split outage, and otherwise the whole.
func (o *outage) mainPart() *outage {
	parts := o.parts()
	if !isSplit(parts) {
		return o.withoutDelays(parts)
	}
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.fault.ID == 0 })
	return o.during(slices.MaxFunc(parts, func(a, b part) int { return cmp.Compare(a.to-a.from, b.to-b.from) }))
}

// why gives the reasons for an outage, part by part if several faults caused it.
func (o *outage) why(parts []part) string {
	if o.mostlyPaused() {
		return o.pauseSentence()
	}
	var sentences []string
	if isSplit(parts) {
		for i, p := range parts {
			sentences = append(sentences, p.sentence(i, o.timePaused(p.from, p.to)))
			if p.fault.ID != 0 {
				sentences = append(sentences, o.during(p).reasons()...)
			}
		}
	} else {
		sentences = o.withoutDelays(parts).reasons()
	}
	sentences = slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" })
	why := cmp.Or(strings.Join(sentences, " "), "The recorded evidence does not show why.")
	if last := parts[len(parts)-1]; o.untilHealed(last) {
		why += " The partition did not recover until healed: writes resumed only when the fault was undone, after " +
			formatDuration(last.fault.End-last.fault.Start) + "."
	}
	return strings.TrimSpace(why + " " + o.pauseSentence())
}

func (p part) sentence(index int, paused time.Duration) string {
	length := formatDuration(p.to - p.from - paused)
	name := cmp.Or(p.fault.Summary, p.fault.Kind)
	switch {
	case p.fault.ID == 0:
		return fmt.Sprintf("The first %s came before any fault that blocks writes.", length)
	case index == 0:
		return fmt.Sprintf("The first %s came from the fault \"%s\".", length, name)
	}
	return fmt.Sprintf("The next %s came from the fault \"%s\".", length, name)
}
