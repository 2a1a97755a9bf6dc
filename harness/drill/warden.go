package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/nemesis"
)

// Oversee takes one fault, from a healthy cluster back to a healthy one.
func (s *sitting) Oversee(ctx context.Context, stage harness.Stage, step scenario.Step) error {
	at := slices.IndexFunc(s.record.Steps, func(listed history.DrillStep) bool { return listed.Name == step.Name })
	if s.site == nil {
		s.record.ClusterID = stage.Cluster().ClusterID()
	}
	if s.Pause != nil {
		action, _ := describe(step, s.site)
		switch s.Pause(ctx, fmt.Sprintf("Next is %s: %s.", step.Name, action)) {
		case Skip:
			s.record.Steps[at].Skipped = "the operator skipped it"
			return nil
		case Quit:
			for i := at; i < len(s.record.Steps) && ctx.Err() == nil; i++ {
				s.record.Steps[i].Skipped = cmp.Or(s.record.Steps[i].Skipped, "the operator ended the drill before it")
			}
			return cmp.Or(context.Cause(ctx), harness.ErrHalted)
		}
	}
	s.progress.Note("== " + step.Name)
	if err := s.settle(ctx, stage); err != nil {
		return err
	}
	nodes, err := stage.Aim(ctx, step)
	if err != nil {
		return err
	}
	if s.site != nil {
		if refusals := s.site.vet(ctx, step, nodes); refusals != nil {
			return s.refuse(ctx, refusals)
		}
		if s.site.Manual {
			step.Fault = nemesis.ByHand(step.Kind.Name, step.Fault, func(what string) { s.progress.Doing("waiting for you: now "+what, nil) })
		}
	}
	return s.take(ctx, stage, step)
}

// refuse is not blamed on a rail if the drill was interrupted meanwhile.
func (s *sitting) refuse(ctx context.Context, reasons []string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.record.Refused = reasons
	s.progress.Note("REFUSED: " + strings.Join(reasons, " "))
	return harness.ErrHalted
}

// settle waits for a full ISR, on an existing cluster that of every topic.
func (s *sitting) settle(ctx context.Context, stage harness.Stage) error {
	stage.Doing("waiting for a full ISR")
	waiting, cancel := context.WithTimeoutCause(ctx, s.scenario.Patience, fmt.Errorf("%s passed", s.scenario.Patience))
	defer cancel()
	err := stage.Cluster().AwaitHealthy(waiting)
	if s.site == nil {
		return err
	}
	if err == nil {
		err = s.site.awaitSound(waiting)
	}
	if err != nil {
		return s.refuse(ctx, []string{fmt.Sprintf("The cluster did not return to a full ISR: %v.", err)})
	}
	return nil
}

func (s *sitting) take(ctx context.Context, stage harness.Stage, step scenario.Step) error {
	hold := step.For
	step.For = 0
	if err := stage.Take(ctx, step); err != nil || step.Kind.Instant {
		return err
	}
	now, cancel := context.WithCancel(ctx)
	cancel()
	hit := stage.Fault(now, step.Name).Nodes
	struck := slices.DeleteFunc(stage.Cluster().Nodes(), func(n *broker.Node) bool { return !slices.Contains(hit, n.Name) })
	stage.Doing("holding it for " + hold.String())
	started := time.Now()
	damage := s.hold(ctx, stage.Cluster(), struck, hold)
	held := time.Since(started)
	if err := errors.Join(stage.Take(ctx, scenario.Step{Heal: step.Name}), context.Cause(ctx)); err != nil {
		return err
	}
	if damage != nil {
		return s.refuse(ctx, append([]string{fmt.Sprintf("%s was ended after %s, on damage that was not planned.", step.Name, held.Round(time.Second))}, damage...))
	}
	// A shorter drop would meet any budget. A node that restarts early has only recovered.
	if budget := step.Budget.Or(s.scenario.Budget).Unavailable; step.Kind.Name == "drop" && held < min(hold, budget) {
		stage.Doubt(step.Name+" was undone too soon to be judged", fmt.Errorf("it lasted %s", held.Round(time.Second)))
	}
	// A broker that has only just stopped can still look healthy to the next wait.
	waiting, cancel := context.WithTimeout(ctx, s.scenario.Patience)
	defer cancel()
	if s.site == nil || !s.site.Manual {
		stage.Doing("waiting for " + strings.Join(hit, ", ") + " to be back")
	}
	if fault := stage.Fault(waiting, step.Name); !fault.Healed {
		return fmt.Errorf("%s is not back: %s", strings.Join(hit, ", "), fault.HealProof)
	}
	return s.settle(ctx, stage)
}

// tooSilent is how long a node that no fault hit may go without answering.
const tooSilent = 2 * time.Second

// hold returns early with whatever else breaks, or when an operator's fault is over.
func (s *sitting) hold(ctx context.Context, cluster *broker.Cluster, struck []*broker.Node, duration time.Duration) (damage []string) {
	ctx, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	if s.site == nil {
		<-ctx.Done()
		return nil
	}
	found := make(chan []string, 1)
	go func() { found <- s.site.watchTopics(ctx, cluster, struck) }()
	// After a pause of this process every node looks silent, so silence counts only while it has been running.
	runningSince, lastTick := time.Time{}, time.Now()
	for tick := time.Tick(broker.ObserveEvery); ; <-tick {
		if time.Since(lastTick) > tooSilent/2 {
			runningSince = time.Now()
		}
		lastTick = time.Now()
		if time.Since(runningSince) > tooSilent {
			damage = silentBystanders(cluster, struck)
		}
		if damage != nil || s.site.Manual && struck[0].Answers() {
			return damage
		}
		if len(found) > 0 || ctx.Err() != nil {
			return <-found
		}
	}
}

// silentBystanders does not wait for Kafka to fence a second node, which takes a whole session.
func silentBystanders(cluster *broker.Cluster, struck []*broker.Node) (damage []string) {
	for _, n := range cluster.Nodes() {
		if !slices.Contains(struck, n) && n.Silence() > tooSilent {
			damage = append(damage, n.Name+" has stopped answering too.")
		}
	}
	return damage
}
