package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
)

// aim is the part of a fault that says which nodes it hits.
type aim struct {
	Target Targets `yaml:"target"`
}

func (a aim) aimedAt() Targets { return a.Target }

// TargetsOf is what a fault aims at, or nil if it picks no node by role.
func TargetsOf(fault Fault) Targets {
	if aimed, ok := fault.(interface{ aimedAt() Targets }); ok {
		return aimed.aimedAt()
	}
	return nil
}

// pin holds roles still between a look at their nodes and the fault that hits them.
type pin struct {
	targets Targets
	nodes   []*broker.Node
}

// Aim returns the nodes that the fault would hit now. If it is injected next, it hits those, whatever their roles by then.
func (n *Nemesis) Aim(ctx context.Context, fault Fault) (nodes []*broker.Node, err error) {
	n.env.pinned = pin{}
	if nodes, err = n.env.resolve(ctx, TargetsOf(fault)); err == nil {
		n.env.pinned = pin{TargetsOf(fault), nodes}
	}
	return nodes, err
}

// ErrPassedOver means that an optional fault was not injected.
var ErrPassedOver = errors.New("passed over")

// InjectIfFree passes over a fault that could prove nothing, because nobody has its role or another fault holds its node.
func (n *Nemesis) InjectIfFree(ctx context.Context, kind Kind, name string, fault Fault) error {
	aiming, cancel := context.WithTimeoutCause(ctx, time.Second, errors.New("1s passed"))
	defer cancel()
	nodes, err := n.Aim(aiming, fault)
	for i := 0; i < len(nodes) && err == nil; i++ {
		err = n.free(nodes[i], kind)
	}
	if err == nil {
		return n.Inject(ctx, kind.Name, name, fault)
	}
	n.env.pinned, n.env.named[name] = pin{}, nil
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w: %w", ErrPassedOver, err)
}

func (n *Nemesis) free(node *broker.Node, kind Kind) error {
	hiding := []history.Effect{history.StopsProcess, history.PausesProcess, history.StallsDisk}
	if onNetwork := kind.Needs != nil && kind.Needs != Disks; onNetwork {
		if hiding = append(hiding, history.CutsClients, history.SlowsNetwork); !node.Answers() {
			return errors.New(node.Name + " does not answer")
		}
	}
	n.changing.Lock()
	defer n.changing.Unlock()
	for _, l := range n.faults {
		if l.cured == nil && slices.Contains(l.nodes, node) && len(without(l.effects, hiding)) < len(l.effects) {
			return fmt.Errorf("%s is under the fault %s", node.Name, l.name)
		}
	}
	return nil
}
