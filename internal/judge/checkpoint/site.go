package checkpoint

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// These are the checkpoints of a site drill.
const (
	RecoveryPoint  = "recovery-point"
	RecoveryTime   = "recovery-time"
	ConsumerResume = "consumer-resume"
	NoMirrorGap    = "no-mirror-gap"
)

// judgeSites judges a drill that moves its clients between two clusters.
func (d drill) judgeSites(ctx context.Context) (Outcome, error) {
	var all []Checkpoint
	var stranded []Stranded
	var lags []Lag
	for _, step := range d.Run.Drill.Steps {
		if step.Skipped != "" {
			continue
		}
		m, err := readMove(ctx, d.History, step)
		if err != nil {
			return Outcome{}, err
		}
		window := Window{Fault: history.Fault{Step: step.Name, Start: m.Began}, Until: m.Ended}
		d.windows = []Window{window}
		for _, c := range []Checkpoint{d.recoveryPoint(m), d.recoveryTime(m), d.consumerResume(m)} {
			all = append(all, d.withdrawIfUnreliable(c, step))
		}
		stranded = append(stranded, m.stranded()...)
		if m.Moved > 0 {
			lags = append(lags, m.lag())
		}
	}

	all = append(all, d.noAnomaly(NoLoss, checker.LostWrite), d.noMirrorGap())
	isAllowedDuplicate := func(a checker.Anomaly) bool { return a.Kind == checker.Duplicate && a.Allowed }
	if !slices.ContainsFunc(d.checked.Anomalies, isAllowedDuplicate) {
		all = append(all, d.noAnomaly(NoDuplicates, checker.Duplicate))
	}
	outcome := d.outcome(all)
	outcome.Stranded, outcome.Lags = stranded, lags
	return outcome, nil
}

func (d drill) noMirrorGap() Checkpoint {
	c := d.noAnomaly(NoMirrorGap, checker.MirrorGap)
	if c.Verdict == checker.Pass && reason.Has(d.checked.Why, reason.MirroringNotJudged) {
		return c.unmeasured("Not every mirrored partition could be compared with its source.")
	}
	return c
}

// whyNotMoved says why nothing can be measured of a step. It is empty if the step went to its end.
func (d drill) whyNotMoved(m move) string {
	unproven := func(f history.Fault) bool { return f.Step == m.step && !f.Proven }
	switch {
	case m.Began == 0:
		return "The step was never reached."
	case m.Moved == 0:
		return "The clients were never moved."
	case slices.ContainsFunc(d.Faults(), unproven):
		return "The step's fault is not proven to have taken hold."
	}
	return ""
}

const copyNotRead = "The mirrored topic was not read to its end."

func (d drill) recoveryPoint(m move) Checkpoint {
	c := Checkpoint{Name: RecoveryPoint, Step: m.step, Budget: text.InSeconds(m.RecoveryPoint)}
	if why := d.whyNotMoved(m); why != "" {
		return c.unmeasured(why)
	}
	if !m.copyIsComplete() {
		return c.unmeasured(copyNotRead)
	}

	var lacking ackSpan
	for _, r := range m.records {
		if m.lacks(r) {
			lacking.add(r.acked)
		}
	}
	c = c.timed(lacking.length())
	c.Records = new(lacking.count)
	if lacking.count > 0 {
		c.Cause = fmt.Sprintf("The %s cluster lacked %s that the %s cluster had acknowledged.",
			m.Mirrored.Cluster, text.Counted(lacking.count, "record"), m.From.Cluster)
	}
	if c.Verdict == checker.OverBudget {
		c.Fix = "Alert on the mirror's lag, and keep it below the objective. " +
			"A mirror copies after the acknowledgement, " +
			"so only a cluster that is stretched over both sites can promise zero."
	}
	return c
}

func (d drill) recoveryTime(m move) Checkpoint {
	c := Checkpoint{Name: RecoveryTime, Step: m.step, Budget: text.InSeconds(m.RecoveryTime)}
	if why := d.whyNotMoved(m); why != "" {
		return c.unmeasured(why)
	}
	if len(m.servedAt) < m.partitions || m.partitions == 0 {
		return c.unmeasured("Not every partition was seen to take a write and serve it to the group.")
	}

	var last time.Duration
	for _, at := range m.servedAt {
		last = max(last, at)
	}
	c = c.timed(last - m.Stopped)
	c.Cause = fmt.Sprintf(
		"The clients moved after %s, and %s later the group had read a new write from every partition.",
		text.Seconds(text.InSeconds(m.Moved-m.Stopped)), text.Seconds(text.InSeconds(last-m.Moved)))
	return c
}

func (d drill) consumerResume(m move) Checkpoint {
	c := Checkpoint{Name: ConsumerResume, Step: m.step, Budget: text.InSeconds(m.ConsumerResume)}
	if why := d.whyNotMoved(m); why != "" {
		return c.unmeasured(why)
	}
	skipped, cause := d.skippedBy(m)
	if skipped == 0 && (m.Ended == 0 || !m.copyIsComplete()) {
		return c.unmeasured("The group was not seen to read the mirrored topic to its end.")
	}

	var again ackSpan
	for _, r := range m.records {
		switch {
		case !r.readBefore || !r.readAfter:
		case r.leftBehind:
			again.add(r.acked)
		default: // It is from before the last move, and a span back to it would hold all of the time between the two.
			again.count++
		}
	}
	c = c.timed(again.length())
	c.Records, c.Skipped = new(again.count), new(skipped)
	switch {
	case skipped > 0:
		c.Verdict, c.Cause, c.Caution = checker.Fail, cause, ""
	case c.Verdict == checker.OverBudget:
		c.Cause = "The translated offsets were behind the group's own, so it read " +
			text.Counted(again.count, "record") + " twice."
		c.Fix = "Lower MirrorMaker's emit.checkpoints.interval.seconds, sync.group.offsets.interval.seconds " +
			"and offset.lag.max."
	}
	return c
}

// skippedBy counts the records that the checker found the group to have passed over.
func (d drill) skippedBy(m move) (skipped int64, cause string) {
	for _, a := range d.checked.Anomalies {
		for _, e := range a.Evidence {
			if a.Kind == checker.Unprocessed && m.Mirrored.Holds(e.Partition) {
				skipped, cause = skipped+e.Count, a.Cause.Text
			}
		}
	}
	return skipped, cause
}

// DescribeMove says in sentences how the clients were moved. It is empty if they were not.
func DescribeMove(f history.Failover) string {
	if f.Moved == 0 {
		return ""
	}
	when := "once the mirror had copied their last records"
	switch f.Loss {
	case history.RealLoss:
		when = text.Seconds(text.InSeconds(f.Moved-f.Stopped)) + " after the loss"
	case history.SimulatedLoss:
		when = "without waiting for the mirror. What it had not yet copied when they stopped counts as lost"
	}
	offsets := "the mirror's checkpoints"
	if f.Synced {
		offsets = "the offsets that the mirror had synced"
	}
	return fmt.Sprintf("The clients moved from the %s to the %s %s. The group went on in %s from %s.",
		f.From.Cluster, f.To.Cluster, when, f.Mirrored.Topic, offsets)
}

// ackSpan counts records, and keeps the first and the last of their acknowledgements.
type ackSpan struct {
	count       int64
	first, last time.Duration
}

// add takes zero for a record that was never acknowledged.
func (s *ackSpan) add(acked time.Duration) {
	s.count++
	if acked != 0 && (s.first == 0 || acked < s.first) {
		s.first = acked
	}
	s.last = max(s.last, acked)
}

func (s ackSpan) length() time.Duration { return s.last - s.first }

// Worst returns the measured checkpoint of that name with the longest time, or nil.
func Worst(checkpoints []Checkpoint, name string) (worst *Checkpoint) {
	for _, c := range checkpoints {
		if c.Name == name && c.Seconds != nil && (worst == nil || *c.Seconds > *worst.Seconds) {
			worst = &c
		}
	}
	return worst
}
