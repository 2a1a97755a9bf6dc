package broker

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

var noController = history.Controller{ID: history.None, Epoch: history.None}

// observer merges the nodes' own views into one state, and records every change of either.
type observer struct {
	cluster *kafkaCluster
	// quorumHidden says that an attached cluster does not tell which controller is active.
	quorumHidden bool

	mu sync.Mutex
	// views keeps the view of a silent broker, so that the same view is not taken for a change when it answers again.
	views      map[int32]brokerView
	reachable  map[int32]bool
	answered   map[int32]time.Time
	partitions map[history.Partition]history.PartitionState

	claims     map[claimSource]history.Controller
	controller history.Controller
	// lastLed is when an active controller was last seen to lead.
	lastLed time.Time
	// elections counts those seen so far with ZooKeeper.
	elections int32
	// electionOf outlasts a broker's silence, so that a stale claim after a pause is not taken for a new election.
	electionOf map[int32]int32
	// confirmed is the newest leader of the quorum that a broker of an attached cluster has reported.
	confirmed history.Controller
}

// claimSource is a node that says who the controller is, in an answer or in its quorum-state file.
type claimSource struct {
	node int32
	file bool
}

func newObserver(c *kafkaCluster) *observer {
	return &observer{
		cluster:    c,
		views:      map[int32]brokerView{},
		reachable:  map[int32]bool{},
		answered:   map[int32]time.Time{},
		partitions: map[history.Partition]history.PartitionState{},
		claims:     map[claimSource]history.Controller{},
		controller: noController,
		electionOf: map[int32]int32{},
	}
}

func (o *observer) record(event history.Event) {
	if o.cluster.open.Err() == nil {
		o.cluster.currentJournal().Event(event)
	}
}

func (o *observer) setReachable(n *kafkaNode, reachable bool) {
	if reachable {
		o.answered[n.ID] = time.Now()
	}
	if o.reachable[n.ID] != reachable {
		o.reachable[n.ID] = reachable
		o.recordReachable(n.ID)
	}
}

func (o *observer) recordReachable(id int32) {
	status := history.Unreachable
	if o.reachable[id] {
		status = history.Reachable
	}
	o.record(history.Event{Node: &history.NodeState{ID: id, Status: status}})
}

// sawBroker takes a broker's view of a partition only where that view has changed, and never for an older epoch.
// The epoch alone cannot decide, because the ISR changes within an epoch and a broker that is cut off repeats its
// last view for ever.
func (o *observer) sawBroker(n *kafkaNode, view brokerView, answered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.setReachable(n, answered)
	if !answered {
		return
	}
	before := o.views[n.ID]
	o.views[n.ID] = view
	for key, state := range view.partitions {
		old, seen := before.partitions[key]
		if seen && sameState(old, state) {
			continue
		}
		o.record(history.Event{View: &history.View{Node: n.ID, PartitionState: state}})
		if merged, known := o.partitions[key]; !known || o.supersedes(merged, old, state) {
			o.setState(state)
		}
	}
	o.adoptAgreedStates()
}

// supersedes says whether a broker whose view went from old to state knows better than the merged state.
func (o *observer) supersedes(merged, old, state history.PartitionState) bool {
	if state.Epoch != merged.Epoch {
		return state.Epoch > merged.Epoch
	}
	// A broker that never showed the merged state may still be on its way there, and may stop before it arrives.
	// If it is ahead instead, the leader will soon show the same, or be replaced.
	leaderAgrees := o.reachable[merged.Leader] && sameState(o.views[merged.Leader].partitions[merged.Partition], merged)
	mayBeBehind := leaderAgrees && !sameState(old, merged)
	return !mayBeBehind && !sameState(merged, state)
}

func (o *observer) setState(state history.PartitionState) {
	o.partitions[state.Partition] = state
	o.record(history.Event{State: &state})
}

// adoptAgreedStates takes whatever all brokers agree on, such as a topic that was deleted or created anew.
func (o *observer) adoptAgreedStates() {
	brokers := o.cluster.brokers()
	for key, merged := range o.partitions {
		first, exists := o.views[brokers[0].ID].partitions[key]
		disagrees := func(n *kafkaNode) bool {
			state, known := o.views[n.ID].partitions[key]
			return !o.reachable[n.ID] || known != exists || !sameState(state, first)
		}
		switch {
		case slices.ContainsFunc(brokers, disagrees):
		case !exists:
			delete(o.partitions, key)
		case !sameState(merged, first):
			o.setState(first)
		}
	}
}

func (o *observer) sawController(n *kafkaNode, claim history.Controller, answered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !n.Broker {
		o.setReachable(n, answered)
	}
	o.setClaim(claimSource{node: n.ID}, claim)
}

// setClaim makes the controller with the newest epoch the active one, since a deposed one goes on claiming to lead.
func (o *observer) setClaim(source claimSource, claim history.Controller) {
	o.claims[source] = claim
	newest := slices.MaxFunc(slices.Collect(maps.Values(o.claims)), func(a, b history.Controller) int {
		return cmp.Compare(a.Epoch, b.Epoch)
	})
	if newest != o.controller {
		o.controller = newest
		change := newest
		if newest.ID != history.None && !o.lastLed.IsZero() {
			change.Gap = time.Since(o.lastLed)
		}
		o.record(history.Event{Controller: &change})
	}
	if claim == newest && claim.ID != history.None {
		o.lastLed = time.Now()
	}
}

func sameState(a, b history.PartitionState) bool {
	return a.Leader == b.Leader && a.Epoch == b.Epoch &&
		slices.Equal(a.Replicas, b.Replicas) && sameSet(a.ISR, b.ISR) && sameSet(a.ELR, b.ELR)
}

func sameSet(a, b []int32) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(id int32) bool { return !slices.Contains(b, id) })
}

// recordPresentState gives a new journal all that the earlier one was told.
func (o *observer) recordPresentState() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for id := range o.reachable {
		o.recordReachable(id)
	}
	for _, state := range o.partitions {
		o.record(history.Event{State: &state})
	}
	controller := o.controller
	o.record(history.Event{Controller: &controller})
}

func (o *observer) Partition(p history.Partition) (history.PartitionState, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	state, known := o.partitions[p]
	return state, known
}

func (o *observer) ActiveController() history.Controller {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.controller
}

// userTopics lists the topics that are not Kafka's own.
func (o *observer) userTopics() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var names []string
	for p := range o.partitions {
		if p.Index == 0 && !kafkawire.IsInternalTopic(p.Topic) {
			names = append(names, p.Topic)
		}
	}
	return names
}

func (o *observer) Unhealthy() error {
	for _, n := range o.cluster.nodes {
		if n.inService() && !n.Answers() {
			return fmt.Errorf("%s does not answer", n.Name)
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.controller.ID == history.None && !o.quorumHidden {
		return errors.New("no controller is active")
	}
	brokers := o.cluster.brokers()
	for _, n := range brokers {
		view := o.views[n.ID]
		if view.unfencedBrokers < len(brokers) {
			return fmt.Errorf("%s sees %d of %d brokers", n.Name, view.unfencedBrokers, len(brokers))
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

func (n *kafkaNode) Answers() bool {
	o := n.cluster.observer
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.reachable[n.ID] && n.running()
}

func (n *kafkaNode) Silence() time.Duration {
	o := n.cluster.observer
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reachable[n.ID] {
		return 0
	}
	return time.Since(o.answered[n.ID])
}
