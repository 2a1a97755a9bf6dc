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

const (
	// sureAfter is how long a node must be silent to count as struck, so that one slow answer is not taken for the fault.
	sureAfter        = 2 * time.Second
	operatorPatience = 30 * time.Minute
)

// byHand is a fault that an operator causes and undoes. ackproof only sees it, on whichever node it falls.
type byHand struct {
	aim
	kind string
	ask  func(string)
}

// handwork is what the operator is asked to do to a node, and what that does.
var handwork = map[string]struct {
	do, undo string
	effects  []history.Effect
}{
	"stop":    {"stop %s gracefully", "start %s again", []history.Effect{history.StopsProcess}},
	"kill":    {"kill %s", "start %s again", []history.Effect{history.StopsProcess}},
	"drop":    {"drop inbound TCP to the client port of %s", "let clients reach %s again", []history.Effect{history.CutsClients}},
	"isolate": {"cut %s off from all nodes and clients", "connect %s again", []history.Effect{history.CutsClients, history.CutsReplication, history.CutsController}},
}

// Handwork words a kind of fault on a node, and its undo. It returns nothing for a kind that needs no host.
func Handwork(kind, node string) (do, undo string) {
	if work, known := handwork[kind]; known {
		return fmt.Sprintf(work.do, node), fmt.Sprintf(work.undo, node)
	}
	return "", ""
}

// ByHand turns a fault that needs a host into one that asks the operator.
func ByHand(kind string, fault Fault, ask func(string)) Fault {
	if _, known := handwork[kind]; !known {
		return fault
	}
	return &byHand{aim{TargetsOf(fault)}, kind, ask}
}

func (f *byHand) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	do, _ := Handwork(f.kind, list(nodes))
	f.ask(do)
	before, controller := env.partitions(), env.Cluster.ActiveController()
	struck, age, err := awaitStrike(ctx, env, before)
	if err != nil {
		return injected{nodes: nodes}, err
	}
	nodes = []*broker.Node{struck}
	do, undo := Handwork(f.kind, struck.Name)
	return injected{
		nodes: nodes, summary: do + ", by hand", effects: handwork[f.kind].effects, age: age, healed: answering(nodes),
		prove: func(context.Context) (string, error) {
			// A long pause is silence too. Only a drop leaves Kafka none the wiser.
			replaced := controller.ID == struck.ID && env.Cluster.ActiveController().Epoch > controller.Epoch
			for _, was := range before {
				now, _ := env.Cluster.Partition(was.Partition)
				replaced = replaced || was.Leader == struck.ID && (f.kind == "drop" || now.Epoch > was.Epoch)
			}
			if !replaced {
				return "", errors.New(struck.Name + " went silent, but it lost neither a partition of the drill nor the quorum's lead")
			}
			return struck.Name + " stopped answering while it led; ackproof did not see how", nil
		},
		undo: func(context.Context) error {
			if !struck.Answers() {
				f.ask(undo)
			}
			return nil
		},
	}, nil
}

// awaitStrike dates the fault from its first sign. In a graceful stop, that is a leader which moves.
func awaitStrike(ctx context.Context, env *Env, before []history.PartitionState) (struck *broker.Node, age time.Duration, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, operatorPatience, fmt.Errorf("%s passed", operatorPatience))
	defer cancel()
	calm := map[int32]time.Time{} // when each broker last led all that it had led
	err = broker.Await(ctx, func() error {
		now := env.partitions()
		for _, n := range env.Cluster.Nodes() {
			if slices.EqualFunc(before, now, func(was, is history.PartitionState) bool { return was.Leader != n.ID || is.Leader == n.ID }) {
				calm[n.ID] = time.Now()
			}
			if silence := n.Silence(); silence >= sureAfter {
				struck, age = n, max(silence, time.Since(calm[n.ID]))+2*broker.ObserveEvery
				return nil
			}
		}
		return errors.New("every node still answers")
	})
	return struck, age, err
}
