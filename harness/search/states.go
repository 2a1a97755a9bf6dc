package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
)

// states is the distinct cluster states that have been seen. A state is one partition's replicas, each with its role
// and its health, and the condition of the quorum. Names and epochs are left out, so that symmetric states count once.
type states map[string]bool

// add returns how many of the run's states are new.
func (seen states) add(h *history.History) int {
	before := len(seen)
	cluster := newClusterState(h.Run)
	stepsStarted := false
	for _, event := range h.Events {
		cluster.apply(event)
		if event.Phase == "steps" {
			stepsStarted = true
		}
		if !stepsStarted {
			continue
		}
		for _, partition := range cluster.partitions {
			seen[cluster.describe(partition)] = true
		}
	}
	return len(seen) - before
}

type replica struct {
	history.Partition
	node int32
}

// clusterState is the cluster as the events so far show it.
type clusterState struct {
	run        *history.Run
	partitions map[history.Partition]history.PartitionState
	// claimsToLead is each broker's own belief, which a deposed leader keeps.
	claimsToLead  map[replica]bool
	process       map[int32]history.NodeStatus
	silent        map[int32]bool
	hasController bool
}

func newClusterState(run *history.Run) *clusterState {
	return &clusterState{
		run:          run,
		partitions:   map[history.Partition]history.PartitionState{},
		claimsToLead: map[replica]bool{},
		process:      map[int32]history.NodeStatus{},
		silent:       map[int32]bool{},
	}
}

func (c *clusterState) apply(event history.Event) {
	switch n := event.Node; {
	case event.State != nil && c.isWorkloadTopic(event.State.Topic):
		c.partitions[event.State.Partition] = *event.State
	case event.View != nil:
		c.claimsToLead[replica{event.View.Partition, event.View.Node}] = event.View.Leader == event.View.Node
	case event.Controller != nil:
		c.hasController = event.Controller.ID != history.None
	case n == nil:
	case n.Status == history.Reachable || n.Status == history.Unreachable:
		c.silent[n.ID] = n.Status == history.Unreachable
	default:
		c.process[n.ID] = n.Status
	}
}

func (c *clusterState) isWorkloadTopic(name string) bool {
	return slices.ContainsFunc(c.run.Topics, func(topic history.Topic) bool { return topic.Name == name })
}

func (c *clusterState) health(id int32) string {
	switch status := c.process[id]; {
	case status == history.Exited || status == history.Paused:
		return string(status)
	case c.silent[id]:
		return "silent"
	default:
		return "up"
	}
}

func (c *clusterState) role(p history.PartitionState, id int32) string {
	role := "out"
	switch {
	case id == p.Leader:
		return "leader"
	case slices.Contains(p.ISR, id):
		role = "in-sync"
	case slices.Contains(p.ELR, id):
		role = "eligible"
	}
	if c.claimsToLead[replica{p.Partition, id}] && c.health(id) == "up" {
		role += "-deposed"
	}
	return role
}

func (c *clusterState) describe(p history.PartitionState) string {
	var replicas []string
	for _, id := range p.Replicas {
		replicas = append(replicas, c.role(p, id)+"/"+c.health(id))
	}
	slices.Sort(replicas)
	votersDown := 0
	for _, n := range c.run.Nodes {
		if (n.Controller || n.ZooKeeper) && c.health(n.ID) != "up" {
			votersDown++
		}
	}
	return fmt.Sprint(strings.Join(replicas, " "), c.hasController, votersDown)
}
