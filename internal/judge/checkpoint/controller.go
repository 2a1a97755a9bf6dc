package checkpoint

import (
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// controllerSwitch is a step's controller-switch checkpoint. It applies only if the step concerned the controller.
func (d drill) controllerSwitch(step history.DrillStep) (c Checkpoint, applies bool) {
	c = Checkpoint{
		Name:       ControllerSwitch,
		Step:       step.Name,
		Budget:     text.InSeconds(step.ControllerSwitch),
		Resolution: text.InSeconds(d.Run.Drill.ObserveEvery),
	}
	if step.Skipped != "" {
		return c.leftOut("The step was skipped: " + step.Skipped), step.AtController
	}
	windows := d.windowsOf(step)
	var perFault []Checkpoint
	for _, w := range windows {
		if e := d.electionIn(step, w); e.needed() {
			perFault = append(perFault, e.judge(c))
		}
	}
	if why := whyUnmeasurable(c, windows); why != "" {
		return c.unmeasured(why), step.AtController || len(perFault) > 0
	}
	if len(perFault) == 0 {
		return c.unmeasured("The step's fault was not seen to hit the active controller."), step.AtController
	}
	return worstOf(perFault), true
}

// election is what became of the active controller in the window of one fault.
type election struct {
	drill
	step   history.DrillStep
	window Window
	// old is the controller that was active when the fault started.
	old int32
	// next is nil if no controller was seen to start leading in the window. It may be the old one again.
	next *history.Event
}

func (d drill) electionIn(step history.DrillStep, w Window) election {
	e := election{drill: d, step: step, window: w, old: history.None}
	for _, event := range d.Events {
		if event.Controller == nil || event.Time > w.Until {
			continue
		}
		switch {
		case event.Controller.ID == history.None:
			e.next = nil
		case event.Time <= w.Start:
			e.old = event.Controller.ID
		default:
			e.next = &event
			// While the fault holds, the old controller may be seen again before it goes for good.
			if e.switched() || w.End != 0 && event.Time >= w.End {
				return e
			}
		}
	}
	return e
}

func (e election) switched() bool { return e.next != nil && e.next.Controller.ID != e.old }

// needed reports whether the fault hit the active controller. One that only keeps clients from its node did not.
func (e election) needed() bool {
	if e.old == history.None {
		return false
	}
	if !slices.Contains(e.window.Nodes, e.nodeName(e.old)) {
		// An operator may stop a node that ackproof cannot name.
		return e.manual() && e.step.AtController && e.switched()
	}
	return e.window.disables() || e.switched() || e.step.AtController && len(e.window.Effects) == 0
}

// duration is how long the cluster had no working controller.
func (e election) duration() time.Duration {
	w := e.window
	if e.next == nil && w.End != 0 && !e.leaderless() {
		// The old controller claimed to lead throughout, and could do so again once the fault ended.
		return w.End - w.Start
	}
	if e.next == nil {
		return w.Until - w.Start
	}
	// The old controller goes on leading while it shuts down, waits for its turn, or waits for the operator.
	// The first release recorded a graceful stop with a kill's effects, so its runs need the kind.
	graceful := w.Has(history.StopsGracefully) || w.Kind == "stop"
	ledOn := graceful || e.manual() || len(w.Nodes) > 1 && !w.ControllerSwitched
	if ledOn && e.next.Controller.Gap != 0 {
		return e.next.Controller.Gap
	}
	return e.next.Time - w.Start
}

func (e election) judge(c Checkpoint) Checkpoint {
	took, old := e.duration(), e.nodeName(e.old)
	remedy := explain.ControllerRemedy(e.Run, e.step.ControllerSwitch)
	c = c.timed(took)
	switch {
	case e.switched():
		c.Cause = fmt.Sprintf("%s took over from %s.", e.nodeName(e.next.Controller.ID), old)
		if c.Notable() {
			c.Cause += " " + remedy.Why
			c.Fix = remedy.Fix
		}
		return c
	case c.Verdict == checker.Pass || e.next == nil && e.manual() && !e.leaderless():
		return c.unmeasured("No other controller took over from " + old +
			", which was not seen to be away for as long as the budget.")
	case e.next == nil && e.leaderless():
		c.Cause = fmt.Sprintf("No controller was seen to lead after %s, so the true time is longer still.", old)
	default:
		c.Cause = fmt.Sprintf("No other controller took over from %s, and the time is until it could lead again.", old)
		c.UntilHealed = e.window.End != 0 && e.window.End <= e.window.Start+took
	}
	c.Cause += " " + remedy.Why
	c.Fix = "First make sure that another node can take over, as in a quorum of three. " + remedy.Fix
	return c
}

// leaderless reports whether no controller claimed to lead at some time in the window.
func (e election) leaderless() bool {
	return slices.ContainsFunc(e.Events, func(event history.Event) bool {
		inWindow := e.window.Start <= event.Time && event.Time <= e.window.Until
		return inWindow && event.Controller != nil && event.Controller.ID == history.None
	})
}

func (d drill) nodeName(id int32) string {
	for _, node := range d.Run.Nodes {
		if node.ID == id && !node.ZooKeeper && node.Name != "" {
			return node.Name
		}
	}
	return fmt.Sprint("node ", id)
}
