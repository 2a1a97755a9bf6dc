package measure

import (
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/text"
)

// Recovery is how the cluster and the clients came through one fault, in seconds.
// A nil figure did not occur, or was not seen.
type Recovery struct {
	// Failover runs from the fault's start until the last partition that changed leader had its new one.
	Failover *float64 `json:"failover_seconds,omitempty"`
	// ControllerSwitch runs from the fault's start until another controller was active.
	ControllerSwitch *float64 `json:"controller_switch_seconds,omitempty"`
	// FullISR runs from the fault's end until every partition had a leader and a full ISR.
	FullISR *float64 `json:"recovery_seconds,omitempty"`
	// Outage is the longest time in the fault's window in which one partition acknowledged nothing.
	Outage *float64 `json:"outage_seconds,omitempty"`
	// OutageShare is the part of that outage that this fault caused. It is set only if other faults caused the rest.
	OutageShare *float64 `json:"outage_share_seconds,omitempty"`
	// UntilHealed says that the outage ended only because a fault was undone, so it is as long as that was held.
	UntilHealed bool `json:"until_healed,omitempty"`
}

// faultWindows ends each window at the next fault that starts after its own has ended, or at the end of the run.
func faultWindows(h *history.History, end time.Duration) []checkpoint.Window {
	faults := h.Faults()
	windows := make([]checkpoint.Window, len(faults))
	for i, f := range faults {
		windows[i] = checkpoint.Window{Fault: f, Until: end}
		for _, next := range faults {
			if f.End != 0 && next.Start >= f.End && next.ID != f.ID {
				windows[i].Until = min(windows[i].Until, next.Start)
			}
		}
	}
	return windows
}

func (o *observed) recovery(w checkpoint.Window) Recovery {
	if w.Has(history.KillsApplication, history.PausesApplication) {
		return Recovery{} // Whatever the cluster did meanwhile was due to something else.
	}
	return Recovery{Failover: o.failover(w), ControllerSwitch: o.controllerSwitch(w), FullISR: o.fullISR(w)}
}

// failover counts only partitions that were led from one of the fault's nodes, if it names any.
// Otherwise a long fault on a follower would be given the failover of a later fault.
func (o *observed) failover(w checkpoint.Window) *float64 {
	var slowest *float64
	for _, states := range o.states {
		i := slices.IndexFunc(states, func(s state) bool { return s.at > w.Start })
		if i < 1 {
			continue
		}
		old := states[i-1].Leader
		if old == history.None || !o.targets(w.Fault, old) || o.awaitedTurn(w, old) {
			continue
		}
		elected := slices.IndexFunc(states[i:], func(s state) bool {
			return s.at <= w.Until && s.Leader != old && s.Leader != history.None
		})
		if elected < 0 {
			continue
		}
		if at := states[i+elected].at; !o.overtaken(w.Fault, old, at) {
			slowest = judge.Longest(slowest, new(text.InSeconds(at-w.Start)))
		}
	}
	return slowest
}

// overtaken says that a fault left a leader's heartbeat alone, and that another fault had ended it before the
// election. The failover is then that of the other fault.
func (o *observed) overtaken(f history.Fault, leader int32, elected time.Duration) bool {
	silencing := []history.Effect{
		history.StopsProcess, history.PausesProcess, history.CutsController, history.FailsDisk,
	}
	if f.Has(silencing...) || f.Has(history.MovesLeader) {
		return false
	}
	return slices.ContainsFunc(o.faults, func(other history.Fault) bool {
		inForce := other.Start <= elected && (other.End == 0 || other.End >= f.Start)
		return inForce && other.Proven && other.Has(silencing...) && slices.Contains(other.Nodes, o.name(leader))
	})
}

// targets reports whether a fault can take the lead from a node.
func (o *observed) targets(f history.Fault, node int32) bool {
	return len(f.Nodes) == 0 || f.Has(history.MovesLeader) || slices.Contains(f.Nodes, o.name(node))
}

// awaitedTurn says that a fault restarted another of its nodes before it stopped this one, as a rolling restart does.
// The time from the fault's start then says nothing about this node's failover.
func (o *observed) awaitedTurn(w checkpoint.Window, node int32) bool {
	anotherRestarted := false
	for _, e := range o.events {
		n := e.Node
		switch {
		case n == nil || e.Time < w.Start || e.Time > w.Until:
		case n.ID == node && n.Status == history.Exited:
			return anotherRestarted
		case n.Status == history.Started && slices.Contains(w.Nodes, o.name(n.ID)):
			anotherRestarted = true
		}
	}
	return false
}

func (o *observed) controllerSwitch(w checkpoint.Window) *float64 {
	old := int32(history.None)
	for _, e := range o.events {
		c := e.Controller
		switch {
		case c == nil || c.ID == history.None:
		case e.Time <= w.Start:
			old = c.ID
		case e.Time > w.Until || old == history.None || c.ID == old:
		case slices.Contains(w.Nodes, o.name(old)) && !o.awaitedTurn(w, old):
			return new(text.InSeconds(e.Time - w.Start))
		}
	}
	return nil
}

// fullISR takes the last degraded period that began in the window, since an ISR may shrink only after
// the fault ends.
func (o *observed) fullISR(w checkpoint.Window) *float64 {
	if w.End == 0 || len(o.states) == 0 {
		return nil
	}
	healthy := w.End
	for _, s := range o.degraded {
		if s.from <= w.Until && s.to > w.End {
			if s.open {
				return nil
			}
			healthy = s.to
		}
	}
	return new(text.InSeconds(healthy - w.End))
}
