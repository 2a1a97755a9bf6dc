package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// aim is the part of a fault that says which nodes it hits. It gives the fault's step the key `target`.
type aim struct {
	Target Targets `yaml:"target"`
}

func aimAt(targets ...string) aim { return aim{Target: targets} }

func (a aim) targets() Targets { return a.Target }

// TargetsOf is what a fault aims at, or nil if it picks no node by role.
func TargetsOf(fault Fault) Targets {
	if aimed, ok := fault.(interface{ targets() Targets }); ok {
		return aimed.targets()
	}
	return nil
}

// pinnedTargets keeps the nodes that Aim found, so that the next fault hits the very nodes that its caller checked.
type pinnedTargets struct {
	targets Targets
	nodes   []*broker.Node
}

// Aim returns the nodes that the fault would hit now. If it is injected next, it hits those, whatever their roles
// by then.
func (n *Nemesis) Aim(ctx context.Context, fault Fault) (nodes []*broker.Node, err error) {
	n.env.pinned = pinnedTargets{}
	nodes, err = n.env.resolve(ctx, TargetsOf(fault))
	if err != nil {
		return nil, err
	}
	n.env.pinned = pinnedTargets{TargetsOf(fault), nodes}
	return nodes, nil
}

// ErrPassedOver means that an optional fault was not injected.
var ErrPassedOver = errors.New("passed over")

// InjectIfFree is Inject for an optional fault. It returns ErrPassedOver if the fault could prove nothing, because
// no node has its role or because another fault on its node would hide it. An optional fault that must fire is
// recorded only once it has.
func (n *Nemesis) InjectIfFree(ctx context.Context, kind Kind, name string, fault Fault) error {
	err := n.aimAtFreeNodes(ctx, kind, fault)
	if err == nil {
		return n.track(ctx, &trackedFault{name: name, tentative: kind.Traits.Fires}, kind.Name, fault)
	}
	n.env.pinned = pinnedTargets{}
	n.env.nodesOfFault[name] = nil
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w: %w", ErrPassedOver, err)
}

func (n *Nemesis) aimAtFreeNodes(ctx context.Context, kind Kind, fault Fault) error {
	ctx, cancel := clock.WithTimeout(ctx, time.Second)
	defer cancel()
	nodes, err := n.Aim(ctx, fault)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if err := n.checkFree(node, kind); err != nil {
			return err
		}
	}
	return nil
}

// checkFree returns an error if a fault of that kind would show no effect on the node.
func (n *Nemesis) checkFree(node *broker.Node, kind Kind) error {
	hiding := []history.Effect{history.StopsProcess, history.PausesProcess, history.StallsDisk}
	if (kind.Needs.OnNetwork() || kind.Traits.Fires) && !node.Answers() {
		return errors.New(node.Name + " does not answer")
	}
	if kind.Needs.OnNetwork() {
		hiding = append(hiding, history.CutsClients, history.SlowsNetwork)
	}
	hides := func(effect history.Effect) bool { return slices.Contains(hiding, effect) }
	n.changing.Lock()
	defer n.changing.Unlock()
	for _, f := range n.faults {
		if f.tentative && !f.proven() { // It may need this very fault to fire.
			continue
		}
		if f.inForce() && slices.Contains(f.nodes, node) && slices.ContainsFunc(f.effects, hides) {
			return fmt.Errorf("%s is under the fault %s", node.Name, f.name)
		}
	}
	return nil
}
