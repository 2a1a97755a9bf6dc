// Package measure takes a run's figures from its history, in memory that does not grow with the number of writes.
// docs/reports.md defines each figure.
package measure

import (
	"context"
	"math"
	"time"

	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/text"
)

// Figures is everything that is measured. A nil figure could not be measured.
type Figures struct {
	Seconds float64
	Latency *Latency
	// Outage is the longest gap of any partition, in seconds.
	Outage *float64
	// Gaps are the longest gaps, longest first, at most one for each fault.
	Gaps []explain.Gap
	// Recoveries has one element for each of History.Faults.
	Recoveries []Recovery
	// Windows has one element for each fault too, but only in a drill.
	Windows []checkpoint.Window
	Cluster *Cluster
	Errors  []ErrorCount
	// Series is nil without a clock or without writes.
	Series *Series
	Lanes  []Lane
}

// Take measures h.
func Take(ctx context.Context, h *history.History) (Figures, error) {
	extent, err := findExtent(ctx, h)
	if err != nil {
		return Figures{}, err
	}
	tally := newTally(h, extent)
	visitor := history.Visitor{Send: tally.send, FailedAttempt: tally.errors.attempt, Poll: tally.poll}
	switch tally.progress {
	case finishedWork:
		visitor.Processed = tally.processed
	case acknowledgements:
		visitor.Accepted = tally.acks.addAccepted
	}
	if err := h.Scan(ctx, visitor); err != nil {
		return Figures{}, err
	}
	figures := Figures{Errors: tally.errors.sorted()}
	if !h.Untimed && extent.to > extent.from {
		figures.Seconds = text.InSeconds(extent.to - extent.from)
		figures.Latency = tally.latency()
		figures.Series = tally.series()
	}
	if h.Run == nil {
		return figures, nil
	}
	cluster, windows := observe(h, extent.to), faultWindows(h, extent.to)
	figures.Cluster, figures.Lanes = cluster.figures(), cluster.lanes()
	for _, w := range windows {
		recovery := cluster.recovery(w)
		figures.Recoveries = append(figures.Recoveries, recovery)
		if h.Run.Drill != nil {
			w.FailedOver = recovery.Failover != nil
			w.ControllerSwitched = recovery.ControllerSwitch != nil
			tally.acks.addGaps(&w)
			figures.Windows = append(figures.Windows, w)
		}
	}
	// The partitions of a site drill are idle outside their own step, so their gaps are no outages.
	if h.Run.Drill == nil || h.Run.Drill.Standby == nil {
		tally.acks.measure(h, &figures, windows)
	}
	return figures, nil
}

// extent is the time that a history covers, and the partitions that were written.
type extent struct {
	from, to   time.Duration
	partitions map[history.Partition]int
}

func findExtent(ctx context.Context, h *history.History) (extent, error) {
	e := extent{from: math.MaxInt64, to: math.MinInt64, partitions: map[history.Partition]int{}}
	err := h.Scan(ctx, history.Visitor{Send: func(s history.Send) {
		e.from, e.to = min(e.from, s.Start), max(e.to, s.End)
		if _, known := e.partitions[s.Partition]; !known {
			e.partitions[s.Partition] = len(e.partitions)
		}
	}})
	// A file's clock starts anywhere, and may span more than a Duration holds.
	if e.to < e.from || e.to-e.from < 0 {
		e.from, e.to = 0, 0
	}
	if h.Run != nil {
		e.from = 0
		for _, event := range h.Events {
			e.to = max(e.to, event.Time)
		}
	}
	return e, err
}
