package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
)

// states is the distinct cluster states that have been seen. A state is one partition's replicas, each with its part
// and its health, and the condition of the quorum. Names and epochs are left out, so that symmetric states count once.
type states map[string]bool

// add returns how many of the run's states are new.
func (seen states) add(h *history.History) (fresh int) {
	w := world{run: h.Run, partitions: map[history.Partition]history.PartitionState{}, claims: map[claim]bool{}, process: map[int32]history.NodeStatus{}, silent: map[int32]bool{}}
	started := false
	for _, event := range h.Events {
		w.apply(event)
		if started = started || event.Phase == "steps"; !started {
			continue
		}
		for _, partition := range w.partitions {
			if state := w.describe(partition); !seen[state] {
				seen[state] = true
				fresh++
			}
		}
	}
	return fresh
}

// claim is a broker's own belief that it leads a partition.
type claim struct {
	history.Partition
	node int32
}

type world struct {
	run        *history.Run
	partitions map[history.Partition]history.PartitionState
	claims     map[claim]bool
	process    map[int32]history.NodeStatus
	silent     map[int32]bool
	controlled bool
}

func (w *world) apply(event history.Event) {
	switch n := event.Node; {
	case event.State != nil && slices.ContainsFunc(w.run.Topics, func(t history.Topic) bool { return t.Name == event.State.Topic }):
		w.partitions[event.State.Partition] = *event.State
	case event.View != nil:
		w.claims[claim{event.View.Partition, event.View.Node}] = event.View.Leader == event.View.Node
	case event.Controller != nil:
		w.controlled = event.Controller.ID != history.None
	case n == nil:
	case n.Status == history.Reachable || n.Status == history.Unreachable:
		w.silent[n.ID] = n.Status == history.Unreachable
	default:
		w.process[n.ID] = n.Status
	}
}

func (w *world) health(id int32) string {
	switch status := w.process[id]; {
	case status == history.Exited || status == history.Paused:
		return string(status)
	case w.silent[id]:
		return "silent"
	}
	return "up"
}

func (w *world) describe(p history.PartitionState) string {
	var replicas []string
	for _, id := range p.Replicas {
		part := "out"
		switch {
		case id == p.Leader:
			part = "leader"
		case slices.Contains(p.ISR, id):
			part = "in-sync"
		case slices.Contains(p.ELR, id):
			part = "eligible"
		}
		if id != p.Leader && w.claims[claim{p.Partition, id}] && w.health(id) == "up" {
			part += "-deposed"
		}
		replicas = append(replicas, part+"/"+w.health(id))
	}
	slices.Sort(replicas)
	away := 0
	for _, n := range w.run.Nodes {
		if (n.Controller || n.ZooKeeper) && w.health(n.ID) != "up" {
			away++
		}
	}
	return fmt.Sprint(strings.Join(replicas, " "), w.controlled, away)
}
