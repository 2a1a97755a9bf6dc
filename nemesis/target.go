package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
)

// roleTimeout is how long to wait for a role that no node has, as in the middle of an election.
const roleTimeout = 10 * time.Second

// Targets name nodes: by role, by rack, by their own names, or by the name of an earlier fault.
// The roles that belong to a partition take its number after a colon, as in "leader:2".
type Targets []string

// PartitionRoles are the roles that belong to a partition.
func PartitionRoles() []string { return []string{"leader", "follower", "followers", "replicas"} }

// Roles are the targets that the cluster has, not counting the names of faults.
func Roles(cluster broker.Spec) []string {
	roles := append(PartitionRoles(), "brokers", "controller", "standby-controller", "controllers", "all",
		"group-coordinator", "transaction-coordinator", "leader-rack")
	if cluster.ZooKeeper {
		roles = append(without(roles, "standby-controller"), "zookeeper")
	}
	for _, n := range cluster.Nodes() {
		roles = append(roles, n.Name)
		if n.Rack != "" && !slices.Contains(roles, "rack:"+n.Rack) {
			roles = append(roles, "rack:"+n.Rack)
		}
	}
	return roles
}

// resolve returns the nodes that the targets name, each once.
func (e *Env) resolve(ctx context.Context, targets Targets) ([]*broker.Node, error) {
	if slices.Equal(targets, e.pinned.targets) {
		return e.pinned.nodes, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, roleTimeout, fmt.Errorf("no such node after %s", roleTimeout))
	defer cancel()
	var nodes []*broker.Node
	for _, target := range targets {
		found, err := e.awaitTarget(ctx, target)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, without(found, nodes...)...)
	}
	return nodes, nil
}

func (e *Env) awaitTarget(ctx context.Context, target string) ([]*broker.Node, error) {
	nodes, isFault := e.nodesOfFault[target]
	if isFault && len(nodes) == 0 {
		return nil, fmt.Errorf("the fault %s was %w, or hit no node", target, ErrPassedOver)
	}
	if isFault {
		return nodes, nil
	}
	err := broker.Await(ctx, func() (err error) {
		nodes, err = e.withRole(ctx, target)
		if err == nil && len(nodes) == 0 {
			return errors.New("no node has that role")
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("target %s: %w", target, err)
	}
	return nodes, nil
}

func (e *Env) withRole(ctx context.Context, target string) ([]*broker.Node, error) {
	role, detail, _ := strings.Cut(target, ":")
	if slices.Contains(PartitionRoles(), role) {
		index, _ := strconv.Atoi(detail) // With no number, it is partition 0.
		state, _ := e.Cluster.Partition(history.Partition{Topic: e.Topics[0], Index: int32(index)})
		var nodes []*broker.Node
		for _, id := range replicasWithRole(role, state) {
			nodes = append(nodes, e.Cluster.Node(id))
		}
		return nodes, nil
	}
	active := e.Cluster.ActiveController().ID
	switch role {
	case "group-coordinator":
		return e.coordinators(ctx, e.Groups, false)
	case "transaction-coordinator":
		return e.coordinators(ctx, e.TransactionalIDs, true)
	case "all":
		return e.Cluster.Nodes(), nil
	case "brokers":
		return e.Cluster.Brokers(), nil
	case "zookeeper":
		return e.nodesWhere(func(n *broker.Node) bool { return n.ZooKeeper }), nil
	case "controllers":
		if e.onZooKeeper() {
			return e.withRole(ctx, "zookeeper")
		}
		return e.nodesWhere(func(n *broker.Node) bool { return n.Controller }), nil
	case "controller":
		return e.nodesWhere(func(n *broker.Node) bool { return n.ID == active }), nil
	case "standby-controller":
		standbys := e.nodesWhere(func(n *broker.Node) bool { return n.Controller && n.ID != active && n.Running() })
		return standbys[:min(1, len(standbys))], nil
	case "leader-rack":
		leaders, err := e.withRole(ctx, "leader")
		if len(leaders) == 0 || leaders[0].Rack == "" {
			return nil, err
		}
		return e.withRole(ctx, "rack:"+leaders[0].Rack)
	case "rack":
		return e.nodesWhere(func(n *broker.Node) bool { return n.Rack == detail }), nil
	default:
		return e.nodesWhere(func(n *broker.Node) bool { return n.Name == target }), nil
	}
}

func (e *Env) nodesWhere(matches func(*broker.Node) bool) []*broker.Node {
	return slices.DeleteFunc(e.Cluster.Nodes(), func(n *broker.Node) bool { return !matches(n) })
}

func (e *Env) coordinators(ctx context.Context, keys []string, transactional bool) ([]*broker.Node, error) {
	var nodes []*broker.Node
	for _, key := range keys {
		coordinator, err := e.Cluster.Coordinator(ctx, key, transactional)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(nodes, coordinator) {
			nodes = append(nodes, coordinator)
		}
	}
	return nodes, nil
}

// replicasWithRole takes a single follower from the ISR if it can, in the order of the assignment.
func replicasWithRole(role string, state history.PartitionState) []int32 {
	if role == "replicas" {
		return state.Replicas
	}
	if state.Leader == history.None || state.Replicas == nil {
		return nil
	}
	followers := without(state.Replicas, state.Leader)
	switch role {
	case "leader":
		return []int32{state.Leader}
	case "follower":
		for _, id := range followers {
			if slices.Contains(state.ISR, id) {
				return []int32{id}
			}
		}
		return followers[:min(1, len(followers))]
	default:
		return followers
	}
}
