package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
)

// succession is who was the active controller when a fault started, and who led next.
type succession struct {
	old int32
	// next is nil if no controller was seen to start leading in the fault's window. It may be the old one again.
	next *history.Event
}

func (s succession) switched() bool { return s.next != nil && s.next.Controller.ID != s.old }

// controller is a step's controller-switch checkpoint, if the step concerned the controller.
func (j drillJudge) controller(step history.DrillStep) (c Checkpoint, concerned bool) {
	c = Checkpoint{Name: controllerSwitch, Step: step.Name, Budget: seconds(step.ControllerSwitch), Resolution: seconds(j.Run.Drill.ObserveEvery)}
	if step.Skipped != "" {
		return c.leftOut("The step was skipped: " + step.Skipped), step.AtController
	}
	faults := j.faultsOf(step)
	var each []Checkpoint
	for _, f := range faults {
		if s := j.succession(f); j.hit(step, f, s) {
			each = append(each, j.timeSwitch(c, step, f, s))
		}
	}
	switch why := obstacle(c, faults); {
	case why != "":
		return c.unmeasured(why), step.AtController || len(each) > 0
	case len(each) == 0:
		return c.unmeasured("The step's fault was not seen to hit the active controller."), step.AtController
	}
	return worstOf(each), true
}

func (j drillJudge) succession(f stepFault) succession {
	s := succession{old: history.None}
	for _, e := range j.Events {
		switch c := e.Controller; {
		case c == nil || e.Time > f.Until:
		case c.ID == history.None:
			s.next = nil
		case e.Time <= f.Start:
			s.old = c.ID
		default:
			// While the fault holds, the old one may be seen again before it goes for good.
			if s.next = &e; s.switched() || f.End != 0 && e.Time >= f.End {
				return s
			}
		}
	}
	return s
}

// hit is false for a fault that only keeps clients from the controller's node: it goes on leading, and needs no successor.
func (j drillJudge) hit(step history.DrillStep, f stepFault, s succession) bool {
	if s.old == history.None {
		return false
	}
	if !slices.Contains(f.Nodes, j.nodeName(s.old)) {
		return j.manual() && step.AtController && s.switched() // an operator may stop a node that ackproof cannot name
	}
	return f.disables() || s.switched() || step.AtController && len(f.Effects) == 0
}

func (j drillJudge) timeSwitch(c Checkpoint, step history.DrillStep, f stepFault, s succession) Checkpoint {
	took := f.Until - f.Start
	switch {
	case s.next == nil && f.End != 0 && !j.leaderless(f):
		took = f.End - f.Start // it claimed to lead throughout, and could again once the fault ended
	case s.next == nil:
	case s.next.Controller.Gap != 0 && (f.Kind == "stop" || j.manual() || len(f.Nodes) > 1 && f.ControllerSwitch == nil):
		// It went on leading for a time after the fault's start: while it shut down, or until its turn or its operator came.
		took = s.next.Controller.Gap
	default:
		took = s.next.Time - f.Start
	}
	old := j.nodeName(s.old)
	switch c = c.timed(took); {
	case s.switched():
		remedy := explain.ControllerRemedy(j.Run, step.ControllerSwitch)
		if c.Cause = fmt.Sprintf("%s took over from %s.", j.nodeName(s.next.Controller.ID), old); c.notable() {
			c.Cause, c.Fix = c.Cause+" "+remedy.Why, remedy.Fix
		}
	case c.Verdict == checker.Pass || s.next == nil && j.manual() && !j.leaderless(f):
		return c.unmeasured("No other controller took over from " + old + ", which was not seen to be away for as long as the budget.")
	default:
		remedy := explain.ControllerRemedy(j.Run, step.ControllerSwitch)
		c.Cause = fmt.Sprintf("No other controller took over from %s, and the time is until it could lead again.", old)
		c.UntilHealed = f.End != 0 && f.End <= f.Start+took
		if s.next == nil && j.leaderless(f) {
			c.UntilHealed = false
			c.Cause = fmt.Sprintf("No controller was seen to lead after %s, so the true time is longer still.", old)
		}
		c.Cause += " " + remedy.Why
		c.Fix = "First make sure that another node can take over, as in a quorum of three. " + remedy.Fix
	}
	return c
}

// leaderless says that no controller claimed to lead at some time in a fault's window.
func (j drillJudge) leaderless(f stepFault) bool {
	return slices.ContainsFunc(j.Events, func(e history.Event) bool {
		return e.Controller != nil && e.Controller.ID == history.None && f.Start <= e.Time && e.Time <= f.Until
	})
}

func (j drillJudge) nodeName(id int32) string {
	var name string
	if i := slices.IndexFunc(j.Run.Nodes, func(n history.Node) bool { return n.ID == id && !n.ZooKeeper }); i >= 0 {
		name = j.Run.Nodes[i].Name
	}
	return cmp.Or(name, fmt.Sprint("node ", id))
}
