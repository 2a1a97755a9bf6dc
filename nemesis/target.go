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

// Targets name nodes: by role, by rack, by their own names, or by the name of an earlier fault.
// The roles that belong to a partition take its number after a colon, as in "leader:2".
type Targets []string

// PartitionRoles are the roles that belong to a partition.
func PartitionRoles() []string { return []string{"leader", "follower", "followers", "replicas"} }

// Roles are the targets that the cluster has, not counting the names of faults.
func Roles(cluster broker.Spec) []string {
	roles := append(PartitionRoles(), "brokers", "controller", "standby-controller", "controllers", "all", "group-coordinator", "transaction-coordinator")
	if cluster.ZooKeeper {
		roles = append(without(roles, []string{"standby-controller"}), "zookeeper")
	}
	for _, n := range cluster.Nodes() {
		if roles = append(roles, n.Name); n.Rack != "" && !slices.Contains(roles, "rack:"+n.Rack) {
			roles = append(roles, "rack:"+n.Rack)
		}
	}
	return roles
}

// resolve waits a little for a role that nobody has, as in the middle of an election.
func (e *Env) resolve(ctx context.Context, targets Targets) (nodes []*broker.Node, err error) {
	if slices.Equal(targets, e.pinned.targets) {
		return e.pinned.nodes, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 10*time.Second, errors.New("no such node after 10s"))
	defer cancel()
	for _, target := range targets {
		if hit, named := e.named[target]; named && hit == nil {
			return nil, fmt.Errorf("the fault %s was %w, or hit no node", target, ErrPassedOver)
		}
		err := broker.Await(ctx, func() error {
			found, err := e.find(ctx, target)
			if err == nil && len(found) == 0 {
				return errors.New("nobody has that role")
			}
			nodes = append(nodes, without(found, nodes)...)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("target %s: %w", target, err)
		}
	}
	return nodes, nil
}

func (e *Env) find(ctx context.Context, target string) ([]*broker.Node, error) {
	c := e.Cluster
	if nodes, named := e.named[target]; named {
		return nodes, nil
	}
	role, detail, _ := strings.Cut(target, ":")
	if slices.Contains(PartitionRoles(), role) {
		index, _ := strconv.Atoi(detail) // with none, partition 0
		state, _ := c.Partition(history.Partition{Topic: e.Topics[0], Index: int32(index)})
		var nodes []*broker.Node
		for _, id := range holdersOf(role, state) {
			nodes = append(nodes, c.Node(id))
		}
		return nodes, nil
	}
	switch role {
	case "group-coordinator":
		return e.coordinators(ctx, e.Groups, false)
	case "transaction-coordinator":
		return e.coordinators(ctx, e.TransactionalIDs, true)
	}
	active := c.ActiveController().ID
	nodes := slices.DeleteFunc(c.Nodes(), func(n *broker.Node) bool {
		switch role {
		case "all":
			return false
		case "brokers":
			return !n.Broker
		case "controllers", "zookeeper":
			return !n.Controller && !n.ZooKeeper
		case "controller":
			return n.ID != active
		case "standby-controller":
			return !n.Controller || n.ID == active || !n.Running()
		case "rack":
			return n.Rack != detail
		default:
			return n.Name != target
		}
	})
	if role == "standby-controller" {
		nodes = nodes[:min(1, len(nodes))]
	}
	return nodes, nil
}

func (e *Env) coordinators(ctx context.Context, keys []string, transactional bool) (nodes []*broker.Node, err error) {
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

// holdersOf takes a single follower from the ISR if it can, in the order of the assignment.
func holdersOf(role string, state history.PartitionState) []int32 {
	if role == "replicas" {
		return state.Replicas
	}
	if state.Leader == history.None || state.Replicas == nil {
		return nil
	}
	followers := without(state.Replicas, []int32{state.Leader})
	switch role {
	case "leader":
		return []int32{state.Leader}
	case "follower":
		if i := slices.IndexFunc(followers, func(id int32) bool { return slices.Contains(state.ISR, id) }); i >= 0 {
			return followers[i : i+1]
		}
		return followers[:min(1, len(followers))]
	default:
		return followers
	}
}

func without[T comparable](all, unwanted []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return slices.Contains(unwanted, item) })
}
