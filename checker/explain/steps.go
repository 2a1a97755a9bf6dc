package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
)

// A story stays short, and says what it left out.
const maxFaults, maxChanges, maxElections = 6, 5, 3

// tellFaults tells when each began, and when it ended if that was by a time.
func (s *scene) tellFaults(story *Story, faults []history.Fault, until time.Duration) {
	if len(faults) > maxFaults {
		story.lacks("This story leaves out %s; the table of faults has them all.", counted(int64(len(faults)-maxFaults), "more fault"))
	}
	for _, f := range faults[:min(len(faults), maxFaults)] {
		summary := cmp.Or(f.Summary, f.Kind)
		story.tell(f.Start, FaultStep, "Fault: "+summary+".", "")
		if f.End != 0 && f.End <= until && len(faults) == 1 {
			story.tell(f.End, FaultStep, "The fault ended.", "")
		} else if f.End != 0 && f.End <= until {
			story.tell(f.End, FaultStep, "Fault ended: "+summary+".", "")
		}
		if !f.Proven {
			story.lacks("The fault \"%s\" is not proven to have taken hold.", summary)
		}
	}
}

// tellChanges tells the last few changes of the ISR and losses of the leader between two times. Elections are told apart.
func (s *scene) tellChanges(story *Story, from, to time.Duration) {
	told := 0
	for i := len(s.states) - 1; i > 0 && told < maxChanges; i-- {
		if st := s.states[i]; from < st.at && st.at < to {
			if text := s.change(s.states[i-1], st); text != "" {
				story.tell(st.at, ClusterStep, text, "")
				told++
			}
		}
	}
}

func (s *scene) change(before, now state) string {
	var text string
	switch {
	case now.Leader == history.None && before.Leader != history.None:
		text = "The partition was seen without a leader. Its ISR was " + s.members(now.ISR)
	case now.Leader != before.Leader:
		return ""
	case len(now.ISR) < len(before.ISR):
		text = "The ISR shrank to " + s.members(now.ISR)
	case len(now.ISR) > len(before.ISR):
		text = "The ISR grew to " + s.members(now.ISR)
	default:
		return ""
	}
	if len(now.ELR) > 0 {
		text += ", with " + listed(s.names(now.ELR)) + " still eligible to lead"
	}
	return text + "."
}

func (s *scene) elections(from, to time.Duration) []term {
	var elected []term
	for i, t := range s.terms {
		if s.handover(i) && from <= t.at && t.at <= to {
			elected = append(elected, t)
		}
	}
	return elected
}

func (s *scene) tellElections(story *Story, from, to time.Duration) {
	elected := s.elections(from, to)
	for _, t := range elected[:min(len(elected), maxElections)] {
		story.tell(t.at, ClusterStep, s.election(t)+".", "")
	}
}

// election says who was elected, and what is remarkable about that.
func (s *scene) election(t term) string {
	text := fmt.Sprintf("%s was elected in epoch %d", s.name(t.node), t.epoch)
	before := s.stateBefore(t)
	if before.PartitionState == nil {
		return text
	}
	if before.Leader != history.None && before.Leader != t.node && s.fenced(before.Leader, t.at-time.Second, t.at+observerLag) {
		text = fmt.Sprintf("The session of %s timed out, and %s", s.name(before.Leader), text)
	}
	if !s.outsider(t) {
		return text
	}
	if s.topicSetting("unclean.leader.election.enable") == "true" || slices.ContainsFunc(s.faultsDuring(t.at-time.Second, t.at), func(f history.Fault) bool { return f.Has(history.ElectsUnclean) }) {
		return text + ", although it was out of sync: an unclean election"
	}
	return text + ", although it was out of sync when last seen"
}

// outsider says that a leader was in neither the last ISR nor among the last eligible replicas that the observer saw.
func (s *scene) outsider(t term) bool {
	var insiders []int32
	for _, st := range s.states {
		if st.Epoch < t.epoch && len(st.ISR)+len(st.ELR) > 0 {
			insiders = slices.Concat(st.ISR, st.ELR)
		}
	}
	return insiders != nil && !slices.Contains(insiders, t.node)
}
