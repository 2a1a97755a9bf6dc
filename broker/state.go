package broker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

var noController = history.Controller{ID: history.None, Epoch: history.None}

// observer merges the nodes' views into one state, and journals every change of either.
type observer struct {
	cluster *Cluster

	mu         sync.Mutex
	views      map[int32]brokerView // kept while a broker is silent, so that its stale view is no news later
	reachable  map[int32]bool
	answered   map[int32]time.Time
	claims     map[witness]history.Controller
	partitions map[history.Partition]history.PartitionState
	controller history.Controller
	elections  int32              // seen so far, with ZooKeeper
	confirmed  history.Controller // the newest leader of the quorum that a broker has reported
	ledAt      time.Time          // when the last active controller was last seen to lead
}

// witness is a node that says who the controller is, in an answer or in its files.
type witness struct {
	node int32
	file bool
}

func newObserver(c *Cluster) *observer {
	return &observer{
		cluster: c, views: map[int32]brokerView{}, reachable: map[int32]bool{}, answered: map[int32]time.Time{}, claims: map[witness]history.Controller{},
		partitions: map[history.Partition]history.PartitionState{}, controller: noController,
	}
}

func (o *observer) emit(event history.Event) {
	if o.cluster.alive.Err() == nil {
		o.cluster.currentJournal().Event(event)
	}
}

func (o *observer) setReachable(n *Node, reachable bool) {
	if reachable {
		o.answered[n.ID] = time.Now()
	}
	if o.reachable[n.ID] != reachable {
		o.reachable[n.ID] = reachable
		o.emitReachable(n.ID)
	}
}

func (o *observer) emitReachable(id int32) {
	status := history.Unreachable
	if o.reachable[id] {
		status = history.Reachable
	}
	o.emit(history.Event{Node: &history.NodeState{ID: id, Status: status}})
}

// sawBroker takes a broker's word only where it has changed, and not for an older epoch.
// A broker that is cut off repeats its last view for ever, and the ISR changes within an epoch.
func (o *observer) sawBroker(n *Node, view brokerView, answered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.setReachable(n, answered); !answered {
		return
	}
	before := o.views[n.ID]
	o.views[n.ID] = view
	for key, state := range view.partitions {
		if old, seen := before.partitions[key]; seen && sameState(old, state) {
			continue
		}
		o.emit(history.Event{View: &history.View{Node: n.ID, PartitionState: state}})
		if merged, seen := o.partitions[key]; !seen || state.Epoch >= merged.Epoch && !sameState(merged, state) {
			o.setState(state)
		}
	}
	o.settle()
}

func (o *observer) setState(state history.PartitionState) {
	o.partitions[state.Partition] = state
	o.emit(history.Event{State: &state})
}

// settle adopts whatever all brokers agree on, such as a deleted topic or one that was created anew.
func (o *observer) settle() {
	brokers := o.cluster.Brokers()
	for key, merged := range o.partitions {
		first, exists := o.views[brokers[0].ID].partitions[key]
		agreed := !slices.ContainsFunc(brokers, func(n *Node) bool {
			state, known := o.views[n.ID].partitions[key]
			return !o.reachable[n.ID] || known != exists || !sameState(state, first)
		})
		if agreed && !exists {
			delete(o.partitions, key)
		} else if agreed && !sameState(merged, first) {
			o.setState(first)
		}
	}
}

func (o *observer) sawController(n *Node, claim history.Controller, answered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !n.Broker {
		o.setReachable(n, answered)
	}
	o.setClaim(witness{node: n.ID}, claim)
}

func (o *observer) setClaim(by witness, claim history.Controller) {
	o.claims[by] = claim
	newest := slices.MaxFunc(slices.Collect(maps.Values(o.claims)), func(a, b history.Controller) int { return cmp.Compare(a.Epoch, b.Epoch) })
	if newest != o.controller {
		change := newest
		if o.controller = newest; newest.ID != history.None && !o.ledAt.IsZero() {
			change.Gap = time.Since(o.ledAt)
		}
		o.emit(history.Event{Controller: &change})
	}
	if claim == newest && claim.ID != history.None {
		o.ledAt = time.Now()
	}
}

func sameState(a, b history.PartitionState) bool {
	return a.Leader == b.Leader && a.Epoch == b.Epoch && slices.Equal(a.Replicas, b.Replicas) && sameSet(a.ISR, b.ISR) && sameSet(a.ELR, b.ELR)
}

func sameSet(a, b []int32) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(id int32) bool { return !slices.Contains(b, id) })
}

func (o *observer) replay() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for id := range o.reachable {
		o.emitReachable(id)
	}
	for _, state := range o.partitions {
		o.emit(history.Event{State: &state})
	}
	controller := o.controller
	o.emit(history.Event{Controller: &controller})
}

// Partition is the freshest state of a partition that any broker has reported.
func (c *Cluster) Partition(p history.Partition) (history.PartitionState, bool) {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	state, known := c.observer.partitions[p]
	return state, known
}

// Partitions is Partition for each partition of a topic, in order.
func (c *Cluster) Partitions(topic string) (states []history.PartitionState) {
	for index := int32(0); ; index++ {
		state, known := c.Partition(history.Partition{Topic: topic, Index: index})
		if !known {
			return states
		}
		states = append(states, state)
	}
}

// ActiveController is the controller with the newest claim to lead; its ID is None if none makes one.
func (c *Cluster) ActiveController() history.Controller {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	return c.observer.controller
}

// Answers says whether the node runs and answered the observer's last request.
func (n *Node) Answers() bool {
	o := n.cluster.observer
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.reachable[n.ID] && n.Running()
}

// Silence is how long ago the node last answered, or zero if it answers.
func (n *Node) Silence() time.Duration {
	o := n.cluster.observer
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reachable[n.ID] {
		return 0
	}
	return time.Since(o.answered[n.ID])
}

// Unhealthy says what is wrong with the cluster. It is nil when every node answers, a controller leads, and
// all brokers agree that every partition has a leader and a full ISR.
func (c *Cluster) Unhealthy() error {
	for _, n := range c.nodes {
		if !n.Answers() {
			return fmt.Errorf("%s does not answer", n.Name)
		}
	}
	o := c.observer
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.controller.ID == history.None && (c.existing == nil || !c.existing.QuorumHidden) {
		return fmt.Errorf("no controller is active")
	}
	for _, n := range c.Brokers() {
		view := o.views[n.ID]
		if view.brokers < c.spec.Brokers {
			return fmt.Errorf("%s sees %d of %d brokers", n.Name, view.brokers, c.spec.Brokers)
		}
		for key, state := range o.partitions {
			switch {
			case state.Leader == history.None:
				return fmt.Errorf("%s has no leader", key)
			case len(state.ISR) < len(state.Replicas):
				return fmt.Errorf("%s has only %v of %v in sync", key, state.ISR, state.Replicas)
			case !sameState(state, view.partitions[key]):
				return fmt.Errorf("%s is behind on %s", n.Name, key)
			}
		}
	}
	return nil
}

// AwaitHealthy waits until Unhealthy is nil.
func (c *Cluster) AwaitHealthy(ctx context.Context) error { return Await(ctx, c.Unhealthy) }

// Await calls check until it returns nil. If ctx ends first, the error has the cause and check's last word.
func Await(ctx context.Context, check func() error) error {
	var last error
	for pause := 5 * time.Millisecond; ; pause = min(pause+time.Millisecond, ObserveEvery/2) {
		err := check()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil { // a check that was cut short says less than the one before
			last = err
		}
		if !clock.Sleep(ctx, pause) {
			return fmt.Errorf("%w (%w)", context.Cause(ctx), last)
		}
	}
}
