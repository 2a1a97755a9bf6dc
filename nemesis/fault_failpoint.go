package nemesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/failpoint"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/trait"
)

const (
	defaultStall = 2 * time.Second
	// armTimeout covers a JVM that has only just been started.
	armTimeout = 30 * time.Second
)

var failpointKind = Kind{
	Name:  "failpoint",
	New:   func() Fault { return &atFailpoint{Do: string(failpoint.Crash)} },
	Needs: Byteman,
	Traits: trait.Set{
		Fires:  true,
		Search: trait.Search{Weight: 5, Choices: failpointChoices, Targets: trait.OwnTargets},
	},
}

// failpointChoices has the points that the workload reaches by itself, or through the faults that may follow.
func failpointChoices(setup trait.Setup) (all []trait.Choice) {
	unreached := map[failpoint.Cause]bool{
		failpoint.SegmentRoll:          !setup.RollsSegments,
		failpoint.Transactions:         !setup.Commits,
		failpoint.OffsetCommits:        !setup.CommitsOffsets,
		failpoint.TransactionalOffsets: !setup.Commits || !setup.HasGroup,
		failpoint.Compression:          true,
	}
	for _, p := range failpoint.Points() {
		exists := setup.Kafka != "" && (&atFailpoint{At: p.Name}).lacks(setup.Kafka, setup.Cluster) == ""
		if unreached[p.Cause] || !exists {
			continue
		}
		// One node is armed, so that the episode's harm is known.
		one := aimAt(strings.TrimSuffix(p.Target, "s"))
		if p.Cause == failpoint.ControllerDies {
			one = aimAt("standby-controller")
		}
		if one.Target[0] == "standby-controller" && setup.Cluster.Controllers == 1 ||
			one.Target[0] == "follower" && setup.Replication == 1 {
			continue
		}
		do := func(action failpoint.Action) Fault { return &atFailpoint{aim: one, At: p.Name, Do: string(action)} }
		all = slices.Concat(all,
			choices(trait.UncleanShutdown, do(failpoint.Crash)), choices(trait.Harmless, do(failpoint.Stall)))
		if p.OnDisk {
			all = append(all, choices(trait.UncleanShutdown, do(failpoint.IOError))...)
		}
	}
	return all
}

// atFailpoint acts when Kafka reaches a point in its own code. Without a target, it aims at the point's own.
type atFailpoint struct {
	aim `yaml:",inline"`
	At  string        `yaml:"at"`
	Do  string        `yaml:"do" oneof:"crash stall io-error"`
	By  time.Duration `yaml:"by" range:"1ms 10m"`
}

func (f *atFailpoint) point() failpoint.Point {
	p, _ := failpoint.Named(f.At) // The parser has refused any other name.
	return p
}

func (f *atFailpoint) targets() Targets {
	if f.Target == nil {
		return Targets{f.point().Target}
	}
	return f.Target
}

func (f *atFailpoint) conflict(broker.Spec) (string, error) {
	var onDisk []string
	for _, p := range failpoint.Points() {
		if p.OnDisk {
			onDisk = append(onDisk, p.Name)
		}
	}
	switch action := failpoint.Action(f.Do); {
	case f.point().Name == "":
		return "at", fmt.Errorf("a failpoint needs `at`, with one of %s", strings.Join(failpoint.Names(), ", "))
	case action == failpoint.IOError && !f.point().OnDisk:
		return "do", fmt.Errorf("there is no I/O at %s; io-error works at %s", f.At, text.Listed(onDisk))
	case action != failpoint.Stall && f.By != 0:
		return "by", errors.New("`by` is the length of a stall; remove it, or write `do: stall`")
	}
	return "", nil
}

func (f *atFailpoint) lacks(version string, cluster broker.Spec) string {
	switch p := f.point(); {
	case p.NeedsKRaft() && cluster.ZooKeeper:
		return fmt.Sprintf("the failpoint %s is in the KRaft controller, and this cluster has ZooKeeper", p.Name)
	case p.Since != "" && !dist.AtLeast(version, p.Since):
		return fmt.Sprintf("the failpoint %s needs Kafka %s or later, and this is %s", p.Name, p.Since, version)
	}
	return ""
}

func (f *atFailpoint) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.targets())
	if err != nil {
		return injected{}, err
	}
	rule := failpoint.Rule{
		Point: f.point(), Action: failpoint.Action(f.Do), Delay: cmp.Or(f.By, defaultStall), Topics: env.Topics,
	}
	arming, cancel := clock.WithTimeout(ctx, armTimeout)
	defer cancel()
	armed := map[*broker.Node]backend.Failpoint{}
	var mu sync.Mutex
	err = doEach(nodes, func(n *broker.Node) error {
		point, err := env.Cluster.Lab().Arm(arming, n.ID, rule)
		mu.Lock()
		defer mu.Unlock()
		armed[n] = point
		return err
	})

	fault := describeFailpoint(rule, nodes)
	fault.prove = func(context.Context) (string, error) {
		fired := slices.DeleteFunc(slices.Clone(nodes), func(n *broker.Node) bool { return !armed[n].Fired() })
		if len(fired) == 0 {
			return "", fmt.Errorf("the failpoint %s has not fired", f.At)
		}
		return joinNames(fired) + " logged that the failpoint fired", nil
	}
	var over time.Time
	fault.undo = func(ctx context.Context) error {
		err := doEach(nodes, func(n *broker.Node) error { return armed[n].Disarm(ctx) })
		over = time.Now().Add(fault.lingers)
		return err
	}
	fault.healed = func(ctx context.Context) (string, error) {
		if time.Now().Before(over) {
			return "", errors.New("a thread may still be stalled")
		}
		return answering(nodes)(ctx)
	}
	return fault, err
}

func describeFailpoint(rule failpoint.Rule, nodes []*broker.Node) injected {
	fault := injected{nodes: nodes}
	where := fmt.Sprintf("%s at the failpoint %s", joinNames(nodes), rule.Point.Name)
	switch rule.Action {
	case failpoint.Crash:
		fault.summary, fault.effects = "crash "+where, []history.Effect{history.StopsProcess}
	case failpoint.IOError:
		fault.summary = "fail the I/O of " + where
		fault.effects = []history.Effect{history.FailsDisk, history.StopsProcess}
	case failpoint.Stall:
		fault.summary = fmt.Sprintf("stall %s, by %s each time", where, rule.Delay)
		fault.effects = []history.Effect{history.StallsThread}
		fault.lingers = rule.Delay
	}
	return fault
}

// Fired says whether the latest fault of that name has shown that it took hold.
func (n *Nemesis) Fired(name string) bool {
	n.changing.Lock()
	defer n.changing.Unlock()
	for _, f := range slices.Backward(n.faults) {
		if f.name == name {
			return f.proven()
		}
	}
	return false
}
