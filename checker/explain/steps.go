package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
)

// These limits keep a story short.
const (
	maxFaults    = 6
	maxChanges   = 5
	maxElections = 3
)

// describeFaults adds a step for the start of each fault, and one for its end if that came no later than until.
func (tl *timeline) describeFaults(story *Story, faults []history.Fault, until time.Duration) {
	if len(faults) > maxFaults {
		story.addMissing("This story leaves out %s; the table of faults has them all.",
			counted(int64(len(faults)-maxFaults), "more fault"))
	}
	for _, f := range faults[:min(len(faults), maxFaults)] {
		summary := cmp.Or(f.Summary, f.Kind)
		story.addStep(f.Start, FaultStep, "Fault: "+summary+".", "")
		if f.End != 0 && f.End <= until && len(faults) == 1 {
			story.addStep(f.End, FaultStep, "The fault ended.", "")
		} else if f.End != 0 && f.End <= until {
			story.addStep(f.End, FaultStep, "Fault ended: "+summary+".", "")
		}
		if !f.Proven {
			story.addMissing("The fault \"%s\" is not proven to have taken hold.", summary)
		}
	}
}

// describeChanges adds the last few changes of the ISR and losses of the leader between two times, but no elections.
func (tl *timeline) describeChanges(story *Story, from, to time.Duration) {
	added := 0
	for i := len(tl.states) - 1; i > 0 && added < maxChanges; i-- {
		if st := tl.states[i]; from < st.at && st.at < to {
			if text := tl.change(tl.states[i-1], st); text != "" {
				story.addStep(st.at, ClusterStep, text, "")
				added++
			}
		}
	}
}

func (tl *timeline) change(before, now state) string {
	var text string
	switch {
	case now.Leader == history.None && before.Leader != history.None:
		text = "The partition was seen without a leader. Its ISR was " + tl.formatISR(now.ISR)
	case now.Leader != before.Leader:
		return ""
	case len(now.ISR) < len(before.ISR):
		text = "The ISR shrank to " + tl.formatISR(now.ISR)
	case len(now.ISR) > len(before.ISR):
		text = "The ISR grew to " + tl.formatISR(now.ISR)
	default:
		return ""
	}
	if len(now.ELR) > 0 {
		text += ", with " + listed(tl.names(now.ELR)) + " still eligible to lead"
	}
	return text + "."
}

func (tl *timeline) elections(from, to time.Duration) []term {
	var elected []term
	for i, t := range tl.terms {
		if tl.beganWithElection(i) && from <= t.at && t.at <= to {
			elected = append(elected, t)
		}
	}
	return elected
}

func (tl *timeline) describeElections(story *Story, from, to time.Duration) {
	elected := tl.elections(from, to)
	for _, t := range elected[:min(len(elected), maxElections)] {
		story.addStep(t.at, ClusterStep, tl.election(t)+".", "")
	}
}

// election says who was elected, and what is remarkable about that.
func (tl *timeline) election(t term) string {
	text := fmt.Sprintf("%s was elected in epoch %d", tl.name(t.node), t.epoch)
	before := tl.stateBefore(t)
	if before.PartitionState == nil {
		return text
	}
	replaced := before.Leader != history.None && before.Leader != t.node
	if replaced && tl.fenced(before.Leader, t.at-time.Second, t.at+observerLag) {
		text = fmt.Sprintf("The session of %s timed out, and %s", tl.name(before.Leader), text)
	}
	if !tl.wasOutOfSync(t) {
		return text
	}
	electsUnclean := func(f history.Fault) bool { return f.Has(history.ElectsUnclean) }
	forced := slices.ContainsFunc(tl.faultsDuring(t.at-time.Second, t.at), electsUnclean)
	if forced || tl.topicSetting("unclean.leader.election.enable") == "true" {
		return text + ", although it was out of sync: an unclean election"
	}
	return text + ", although it was out of sync when last seen"
}

// wasOutOfSync says that a leader was neither in the last ISR that the observer saw, nor eligible to lead.
func (tl *timeline) wasOutOfSync(t term) bool {
	var eligible []int32
	for _, st := range tl.states {
		if st.Epoch < t.epoch && len(st.ISR)+len(st.ELR) > 0 {
			eligible = slices.Concat(st.ISR, st.ELR)
		}
	}
	return eligible != nil && !slices.Contains(eligible, t.node)
}
