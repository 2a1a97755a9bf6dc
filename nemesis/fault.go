// Package nemesis has the faults, one family a file. Each aims at nodes by role, and proves that it
// took hold and that it healed. docs/adding-a-fault.md says how to write one.
package nemesis

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
)

// Fault is a fault's settings, with yaml tags for the keys of its step.
type Fault interface {
	// inject returns whatever must be undone, even with an error.
	inject(ctx context.Context, env *Env) (injected, error)
}

// injected is a fault that has been put in force.
type injected struct {
	nodes   []*broker.Node
	summary string
	effects []history.Effect
	// age is how long it had been in force when inject returned, if somebody else caused it.
	age time.Duration

	prove  evidence
	undo   func(context.Context) error // nil if the fault was over when inject returned
	healed evidence
}

// evidence says what shows that a fault took hold, or healed. It is asked again until it has no error.
type evidence func(context.Context) (string, error)

// known is evidence that was settled when the fault was injected.
func known(text string, err error) evidence {
	return func(context.Context) (string, error) { return text, err }
}

// Env is what faults act on.
type Env struct {
	Cluster *broker.Cluster
	// Topics are the workload's. Roles such as "leader" are those of the first.
	Topics []string
	// A coordinator's role stands for those of all the Groups, or all the TransactionalIDs.
	Groups, TransactionalIDs []string
	Requests                 *Interceptor
	Members                  Members
	Random                   *rand.Rand

	id     int                       // of the fault that is being injected
	named  map[string][]*broker.Node // the nodes of earlier faults
	pinned pin
}

// Kind is one kind of fault, and what it needs.
type Kind struct {
	Name string
	// New returns the fault with its default settings.
	New func() Fault
	// Needs is nil if the fault works wherever Kafka runs.
	Needs *Facility
	// Requests faults act on the connections of ackproof's own clients, and Group faults on its consumer group.
	Requests, Group bool
	// Upgrade faults need a second version of Kafka.
	Upgrade bool
	// Instant faults are over when their step is, and need no heal.
	Instant bool
	// Traits is what the rest of ackproof needs to know of the fault.
	Traits trait.Set
}

// Kinds lists every kind of fault.
func Kinds() []Kind {
	leader := aim{Target: Targets{"leader"}}
	return []Kind{
		{Name: "kill", New: func() Fault { return &down{leader, broker.Kill} }, Traits: trait.Set{Drill: trait.Drill{
			Means: trait.KillSignal, OptIn: true, Do: "kill {node}", Undo: "start {node} again",
		}}},
		{Name: "stop", New: func() Fault { return &down{leader, broker.Terminate} }, Traits: trait.Set{SlowToInject: true, Drill: trait.Drill{
			Means: trait.StopCommand, Leadership: trait.HandedOver, Do: "stop {node} gracefully", Undo: "start {node} again",
		}}},
		{Name: "pause", New: func() Fault { return &pause{leader} }},
		{Name: "bounce", New: func() Fault { return &restart{aim: leader, How: "stop"} }, Instant: true},
		{Name: "rolling-restart", New: func() Fault { return &restart{aim: aim{Targets{"brokers"}}, How: "stop", rolling: true} }, Instant: true},

		{Name: "partition", New: func() Fault { return &partition{aim: leader} }, Needs: firewall},
		{Name: "one-way", New: func() Fault { return &oneWay{partition: partition{aim: leader}, Direction: "in"} }, Needs: firewall},
		{Name: "isolate", New: func() Fault { return &isolate{leader} }, Needs: firewall, Traits: trait.Set{Drill: trait.Drill{
			Means: trait.Firewall, OptIn: true, Do: "cut {node} off from all nodes and clients", Undo: "connect {node} again",
		}}},
		{Name: "split", New: func() Fault { return &split{} }, Needs: firewall},
		{Name: "bridge", New: func() Fault { return &bridge{aim{Targets{"controller"}}} }, Needs: firewall},
		{Name: "cut-link", New: func() Fault { return &cutLink{aim: leader, Link: "replication"} }, Needs: firewall},
		{Name: "drop", New: func() Fault { return &drop{aim: leader, Port: broker.ClientPort, Direction: "in"} }, Needs: firewall, Traits: trait.Set{Drill: trait.Drill{
			Means: trait.Firewall, Leadership: trait.BlackedOut,
			Do: "drop inbound TCP to the client port of {node}", Undo: "let clients reach {node} again",
		}}},
		{Name: "packet-loss", New: func() Fault { return &packetLoss{aim: leader, Percent: 10} }, Needs: firewall},
		{Name: "delay", New: func() Fault { return &delay{aim: leader, By: 100 * time.Millisecond} }, Needs: packetQueue},
		{Name: "bandwidth", New: func() Fault { return &bandwidth{aim: leader, KilobytesPerSecond: 64} }, Needs: shaper},

		{Name: "drop-reply", New: func() Fault { return &dropReply{Request: "produce"} }, Requests: true, Instant: true, Traits: trait.Set{Drill: trait.Drill{
			Means: trait.OwnConnection, Undo: "none is needed",
			Do: "reset one of the drill's own connections in place of a reply, so that its producer retries",
		}}},
		{Name: "hold-request", New: func() Fault { return &holdRequest{Request: "produce", Client: "retries", Until: "heal"} }, Requests: true},

		{Name: "disk-stall", New: func() Fault { return &diskStall{leader} }, Needs: Disks},
		{Name: "disk-slow", New: func() Fault { return &diskSlow{leader, 300 * time.Millisecond, 500 * time.Millisecond} }, Needs: Disks},
		{Name: "disk-full", New: func() Fault { return &diskFull{leader} }, Needs: Disks},
		{Name: "disk-error", New: func() Fault { return &diskError{leader} }, Needs: Disks},
		{Name: "power-loss", New: func() Fault { return &powerLoss{leader} }, Needs: Disks},
		{Name: "wipe", New: func() Fault { return &wipe{aim: leader} }},

		{Name: "rack-outage", New: func() Fault { return &rackOutage{} }},
		{Name: "quorum-loss", New: func() Fault { return &quorumLoss{} }},
		{Name: "elect", New: func() Fault { return &elect{Type: "preferred"} }, Instant: true, Traits: trait.Set{Drill: trait.Drill{
			Means: trait.AdminRequest, Undo: "none is needed",
			Do: "hold a preferred election for {topic} alone, after any change in the order of its replicas",
		}}},
		{Name: "reassign", New: func() Fault { return &reassign{} }, Instant: true},
		{Name: "add-partitions", New: func() Fault { return &addPartitions{Count: 1} }, Instant: true, Traits: trait.Set{AddsPartitions: true}},

		{Name: "upgrade", New: func() Fault { return &upgrade{} }, Instant: true, Upgrade: true},
		{Name: "rollback", New: func() Fault { return &upgrade{back: true} }, Instant: true, Upgrade: true},
		{Name: "finalize", New: func() Fault { return &finalize{} }, Instant: true, Upgrade: true},

		{Name: "member-crash", New: func() Fault { return &memberExit{crash: true} }, Group: true},
		{Name: "member-leave", New: func() Fault { return &memberExit{} }, Group: true},
	}
}

// KindNamed returns the kind of that name.
func KindNamed(name string) (Kind, bool) {
	kinds := Kinds()
	if i := slices.IndexFunc(kinds, func(k Kind) bool { return k.Name == name }); i >= 0 {
		return kinds[i], true
	}
	return Kind{}, false
}

// Conflict finds a setting of the fault that cannot work on that cluster, and returns its key.
func Conflict(fault Fault, cluster broker.Spec) (key string, err error) {
	if picky, ok := fault.(interface {
		conflict(broker.Spec) (string, error)
	}); ok {
		return picky.conflict(cluster)
	}
	return "", nil
}

// onEach acts on all nodes at once, so that none has time to learn what became of another.
func onEach(nodes []*broker.Node, fn func(*broker.Node) (string, error)) (string, error) {
	var group errgroup.Group
	said := make([]string, len(nodes))
	for i, n := range nodes {
		group.Go(func() (err error) {
			if said[i], err = fn(n); err != nil {
				return &nodeError{n.Name, err}
			}
			said[i] = n.Name + " " + said[i]
			return nil
		})
	}
	err := group.Wait()
	return strings.Join(said, "; "), err
}

func doEach(nodes []*broker.Node, fn func(*broker.Node) error) error {
	_, err := onEach(nodes, func(n *broker.Node) (string, error) { return "", fn(n) })
	return err
}

type nodeError struct {
	node string
	err  error
}

func (e *nodeError) Error() string { return e.node + ": " + e.err.Error() }
func (e *nodeError) Unwrap() error { return e.err }

func namesOf(nodes []*broker.Node) []string {
	names := []string{}
	for _, n := range nodes {
		names = append(names, n.Name)
	}
	return names
}

func list(nodes []*broker.Node) string { return strings.Join(namesOf(nodes), ", ") }
