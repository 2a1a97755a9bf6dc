package drill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/harness/internal/hook"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/nemesis"
)

// supervisor takes each fault from a healthy cluster back to a healthy one. It gives the run its steps, and does its
// own work in the hook before each. A fault that is held becomes three steps:
//
//   - the injection, before which it checks that the fault is safe, and begins to watch the rest of the cluster;
//   - the heal, before which it holds the fault;
//   - an empty step, before which it stops watching, and waits for the cluster to recover.
type supervisor struct {
	steps []scenario.Step
	// hooks has an entry for each step that the run has yet to reach. It is nil for a step that needs none.
	hooks []hook.BeforeStep
}

// supervisedFault is the state that the hooks of one fault share.
type supervisedFault struct {
	*drillRun
	step scenario.Step

	skipped bool
	// nodes has the names of the nodes that the fault hit.
	nodes []string
	held  time.Duration
}

func newSupervisor(r *drillRun) *supervisor {
	s := &supervisor{}
	for _, step := range r.scenario.Steps {
		if step.Fault == nil {
			s.add(step, nil)
			continue
		}
		fault := &supervisedFault{drillRun: r, step: step}
		step.For = 0          // The hook before the heal holds the fault.
		step.Optional = false // It has been chosen, so it must happen.
		s.add(step, fault.prepare)
		if !step.Kind.Instant {
			s.add(scenario.Step{Line: step.Line, Heal: step.Name}, fault.hold)
			s.add(scenario.Step{Line: step.Line}, fault.awaitRecovery)
		}
	}
	return s
}

func (s *supervisor) add(step scenario.Step, before hook.BeforeStep) {
	s.steps = append(s.steps, step)
	s.hooks = append(s.hooks, before)
}

// beforeStep is the run's hook. The run calls it once for each step, in order.
func (s *supervisor) beforeStep(ctx context.Context, run hook.Run, step *scenario.Step) error {
	before := s.hooks[0]
	s.hooks = s.hooks[1:]
	if before == nil {
		return nil
	}
	return before(ctx, run, step)
}

// prepare lets the fault be injected if the operator agrees, the cluster is healthy, and the safety checks pass.
func (f *supervisedFault) prepare(ctx context.Context, run hook.Run, step *scenario.Step) error {
	if f.existing == nil {
		f.record.ClusterID = run.Cluster().ClusterID()
	}
	action, _ := describeStep(f.step, f.existing)
	if err := f.askOperator(ctx, f.step.Name, action); err != nil {
		f.skipped = errors.Is(err, hook.ErrSkip)
		return err
	}
	f.progress.Note("== " + step.Name)
	if err := f.awaitFullISR(ctx, run); err != nil {
		return err
	}
	targets, err := run.Targets(ctx, *step)
	if err != nil || f.existing == nil {
		return err
	}
	if refusals := f.existing.checkStep(ctx, *step, targets); len(refusals) > 0 {
		return f.refuse(ctx, refusals)
	}
	if f.existing.Manual { // Which node the operator hits is known only afterwards, so watching begins with the hold.
		instruct := func(what string) { f.progress.Doing("waiting for you: now "+what, nil) }
		step.Fault = nemesis.ByHand(step.Kind.Name, step.Fault, instruct)
		return nil
	}
	for _, n := range targets {
		f.nodes = append(f.nodes, n.Name)
		if step.Kind.Traits.Drill.StopsKafka() && f.existing.Inventory != nil {
			f.existing.hosts.withID(n.ID).stoppedByDrill = true
		}
	}
	if !step.Kind.Instant {
		f.startWatching(ctx, run)
	}
	return nil
}

// startWatching tells the operator of damage at once, since a stop or start command that runs cannot be taken back.
func (f *supervisedFault) startWatching(ctx context.Context, run hook.Run) {
	f.monitor = startMonitor(ctx, run.Cluster(), f.nodes, f.existing.Manual, func(damage []string) {
		f.progress.Note("DAMAGE: " + strings.Join(damage, " "))
	})
}

// askOperator returns hook.ErrSkip or hook.ErrStop, and records that, if the operator does not want the step.
func (r *drillRun) askOperator(ctx context.Context, name, action string) error {
	if r.Pause == nil {
		return nil
	}
	index := slices.IndexFunc(r.record.Steps, func(step history.DrillStep) bool { return step.Name == name })
	remaining := r.record.Steps[index:]

	switch r.Pause(ctx, fmt.Sprintf("Next is %s: %s.", name, action)) {
	case Skip:
		remaining[0].Skipped = "the operator skipped it"
		return hook.ErrSkip
	case Quit:
		if ctx.Err() != nil { // The question was interrupted, so the operator chose nothing.
			return context.Cause(ctx)
		}
		for i := range remaining {
			if remaining[i].Skipped == "" {
				remaining[i].Skipped = "the operator ended the drill before it"
			}
		}
		return hook.ErrStop
	default:
		return nil
	}
}

// hold keeps the fault in force for its time, or until something else breaks. The heal follows in any case.
func (f *supervisedFault) hold(ctx context.Context, run hook.Run, _ *scenario.Step) error {
	if f.skipped {
		return hook.ErrSkip
	}
	run.Doing("holding it for " + f.step.For.String())
	started := time.Now()
	holding, cancel := context.WithTimeout(ctx, f.step.For)
	defer cancel()
	f.nodes = run.Fault(holding, f.step.Name).Nodes
	if f.existing != nil && f.existing.Manual {
		f.startWatching(ctx, run)
	}
	var endedEarly chan struct{}
	if f.monitor != nil {
		f.monitor.heldSince.Store(&started)
		endedEarly = f.monitor.ended
	}
	select {
	case <-holding.Done():
	case <-endedEarly:
	}
	f.held = time.Since(started)
	return nil
}

// awaitRecovery ends the drill if the fault did unplanned damage, and otherwise waits until the cluster is healthy.
func (f *supervisedFault) awaitRecovery(ctx context.Context, run hook.Run, _ *scenario.Step) error {
	if f.skipped {
		return hook.ErrSkip
	}
	held := f.held.Round(time.Second)
	notBack := f.awaitNodes(ctx, run)
	if f.monitor != nil && len(f.monitor.stop()) > 0 {
		ended := fmt.Sprintf("%s was ended after %s, on damage that was not planned.", f.step.Name, held)
		return f.refuse(ctx, append([]string{ended}, f.monitor.damage...))
	}
	if f.undoneTooSoon() {
		what := f.step.Name + " was undone too soon to be judged"
		run.Doubt(reason.FaultUndoneTooSoon, what, fmt.Errorf("it lasted %s", held))
	}
	if notBack != nil {
		return notBack
	}
	if err := f.awaitFullISR(ctx, run); err != nil {
		return err
	}
	return hook.ErrSkip // The step itself is empty.
}

// undoneTooSoon says whether a cut of the client port was so short that it would meet its budget whatever Kafka did.
// With other faults, a node that is back early has only recovered.
func (f *supervisedFault) undoneTooSoon() bool {
	budget := f.step.Budget.Or(f.scenario.Budget).Unavailable
	return isBlackout(f.step.Kind.Traits.Drill) && f.held < min(f.step.For, budget)
}

// awaitNodes waits for the proof that the fault healed. A broker that has only just stopped can still look healthy.
func (f *supervisedFault) awaitNodes(ctx context.Context, run hook.Run) error {
	ctx, cancel := context.WithTimeout(ctx, f.scenario.Patience)
	defer cancel()
	nodes := strings.Join(f.nodes, ", ")
	if f.existing == nil || !f.existing.Manual { // In a manual drill, the operator's instruction must stay on show.
		run.Doing("waiting for " + nodes + " to be back")
	}
	if fault := run.Fault(ctx, f.step.Name); !fault.Healed {
		return fmt.Errorf("%s is not back: %s", nodes, fault.HealProof)
	}
	return nil
}

// awaitFullISR waits for the drill's topic and, on an existing cluster, for every other topic too.
func (r *drillRun) awaitFullISR(ctx context.Context, run hook.Run) error {
	run.Doing("waiting for a full ISR")
	waiting, cancel := clock.WithTimeout(ctx, r.scenario.Patience)
	defer cancel()
	err := run.Cluster().AwaitHealthy(waiting)
	if r.existing == nil {
		return err
	}
	if err == nil {
		err = r.existing.awaitHealthy(waiting)
	}
	if err != nil {
		return r.refuse(ctx, []string{fmt.Sprintf("The cluster did not return to a full ISR: %v.", err)})
	}
	return nil
}

// refuse ends the steps because a safety check failed. If the drill was interrupted meanwhile, it records no refusal.
func (r *drillRun) refuse(ctx context.Context, refusals []string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.record.Refused = refusals
	r.progress.Note("REFUSED: " + strings.Join(refusals, " "))
	return hook.ErrStop
}
