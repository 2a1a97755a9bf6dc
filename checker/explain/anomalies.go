package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// Anomalies tells the story of each anomaly in a result, those that fail the run first and otherwise in the result's
// order. Each story follows the partition that has the most findings.
func Anomalies(h *history.History, result checker.Result) ([]Story, error) {
	var stories []Story
	for _, a := range failingFirst(result.Anomalies) {
		story := Story{Kind: a.Kind, Title: title(a), Why: a.Cause.Text, Fix: a.Cause.Fix()}
		if len(a.Settings) > 0 {
			story.Detail = weakenedSettings(a.Settings)
		}
		if len(a.Evidence) > 0 {
			if err := story.follow(h, a, stories); err != nil {
				return nil, err
			}
		}
		stories = append(stories, story)
	}
	return stories, nil
}

func failingFirst(anomalies []checker.Anomaly) []checker.Anomaly {
	var failing, allowed []checker.Anomaly
	for _, a := range anomalies {
		if a.Allowed {
			allowed = append(allowed, a)
		} else {
			failing = append(failing, a)
		}
	}
	return append(failing, allowed...)
}

func (story *Story) follow(h *history.History, a checker.Anomaly, earlier []Story) error {
	e := slices.MaxFunc(a.Evidence, func(a, b checker.Evidence) int { return cmp.Compare(a.Count, b.Count) })
	story.Partition, story.Detail = e.Partition, detail(a, e)
	// A loss in another partition has its own leaders and log lines.
	told := func(other Story) bool {
		return other.Why == story.Why && (other.Partition == e.Partition || !droppedFromLog(a))
	}
	// Where no cause is known, two anomalies cannot be said to share one.
	if i := slices.IndexFunc(earlier, told); i >= 0 && a.Cause.Class != checker.SettingsUnknown {
		story.SameAs = earlier[i].Kind
		return nil
	}
	if h.Run == nil {
		if len(earlier) == 0 {
			story.lacks("A history file holds no faults, cluster states or broker logs, so it cannot show how this came about.")
		}
		return nil
	}
	s, err := newScene(h, e.Partition)
	if err != nil {
		return err
	}
	known, err := tellDefect(story, h, a.Cause)
	if err != nil {
		return err
	}
	if droppedFromLog(a) && e.Acked > 0 && !known {
		s.tellLoss(story, e)
	} else {
		s.tellCircumstances(story, e)
	}
	return nil
}

// droppedFromLog says that the writes of the evidence were in a log and left it. A write that a late marker
// aborted is lost to readers too, but stays in the log.
func droppedFromLog(a checker.Anomaly) bool {
	return (a.Kind == checker.LostWrite || a.Kind == checker.VanishedRead) && a.Cause.Setting != transactionVersion
}

// tellCircumstances is for anomalies whose moment is not known. It tells what happened without linking it up.
func (s *scene) tellCircumstances(story *Story, e checker.Evidence) {
	for _, acks := range acknowledgements(e) {
		s.tellAcks(story, acks)
	}
	faults := s.faults
	if near := s.faultsDuring(e.FirstAck, e.LastAck); len(faults) > maxFaults && len(near) > 0 && e.Acked > 0 {
		faults = near
	}
	s.tellFaults(story, faults, math.MaxInt64)
	if len(faults) == 0 {
		story.lacks("The run injected no fault.")
		return
	}
	s.tellElections(story, faults[0].Start, math.MaxInt64)
}
