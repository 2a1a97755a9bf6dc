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
			if err := story.addEvidence(h, a, stories); err != nil {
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

// addEvidence fills in the story from the partition that has the most findings.
func (story *Story) addEvidence(h *history.History, a checker.Anomaly, earlier []Story) error {
	e := slices.MaxFunc(a.Evidence, func(a, b checker.Evidence) int { return cmp.Compare(a.Count, b.Count) })
	story.Partition = e.Partition
	story.Detail = detail(a, e)
	if err := story.addRecordIDs(h, e); err != nil {
		return err
	}
	// A loss in another partition has its own leaders and log lines.
	sameCause := func(other Story) bool {
		return other.Why == story.Why && (other.Partition == e.Partition || !droppedFromLog(a))
	}
	// Where no cause is known, two anomalies cannot be said to share one.
	i := slices.IndexFunc(earlier, sameCause)
	if i >= 0 && a.Cause.Class != checker.SettingsUnknown {
		story.SameAs = earlier[i].Kind
		return nil
	}
	if h.Run == nil {
		if len(earlier) == 0 {
			story.addMissing("A history file holds no list of nodes and no broker logs, " +
				"so it cannot show how this came about.")
		}
		return nil
	}
	tl, err := newTimeline(h, e.Partition)
	if err != nil {
		return err
	}
	isKnownDefect, err := describeDefect(story, h, a.Cause)
	if err != nil {
		return err
	}
	if droppedFromLog(a) && e.Acked > 0 && !isKnownDefect {
		tl.describeLoss(story, e)
	} else {
		tl.describeCircumstances(story, e)
	}
	return nil
}

// droppedFromLog says that the writes of the evidence were in a log and left it. A write that a late marker
// aborted is lost to readers too, but stays in the log.
func droppedFromLog(a checker.Anomaly) bool {
	return (a.Kind == checker.LostWrite || a.Kind == checker.VanishedRead) && a.Cause.Setting != transactionVersion
}

// describeCircumstances lists the acknowledgements, faults and elections around an anomaly whose time is not known.
func (tl *timeline) describeCircumstances(story *Story, e checker.Evidence) {
	for _, acks := range acknowledgements(e) {
		tl.describeAcks(story, acks)
	}
	faults := tl.faults
	near := tl.faultsDuring(e.FirstAck, e.LastAck)
	if len(faults) > maxFaults && len(near) > 0 && e.Acked > 0 {
		faults = near
	}
	tl.describeFaults(story, faults, math.MaxInt64)
	if len(faults) == 0 {
		story.addMissing("The run injected no fault.")
		return
	}
	tl.describeElections(story, faults[0].Start, math.MaxInt64)
}
