package checker

import (
	"math"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
)

// cluster holds the settings, faults and states from which causes are inferred.
type cluster struct {
	run *history.Run
	// application is nil unless the workload was the user's own.
	application *history.Application
	faults      []history.Fault
	states      map[history.Partition][]timedState
	// unknownBecause says why no cause can be inferred. It is empty if causes can be.
	unknownBecause string
}

type timedState struct {
	at time.Duration
	*history.PartitionState
}

func newCluster(h *history.History) *cluster {
	c := &cluster{
		run: h.Run, application: h.Workload.Application, faults: h.Faults(),
		states: map[history.Partition][]timedState{},
	}
	for _, e := range h.Events {
		if e.State != nil {
			c.states[e.State.Partition] = append(c.states[e.State.Partition], timedState{e.Time, e.State})
		}
	}
	return c
}

func (c *cluster) anyFault(effects ...history.Effect) bool {
	return slices.ContainsFunc(c.faults, func(f history.Fault) bool { return f.Has(effects...) })
}

func (c *cluster) node(id int32) history.Node {
	if i := slices.IndexFunc(c.run.Nodes, func(n history.Node) bool { return n.ID == id }); i >= 0 {
		return c.run.Nodes[i]
	}
	return history.Node{ID: id}
}

// replication is how one log was replicated, and what happened to its replicas.
type replication struct {
	*cluster
	name     string
	replicas []int32
	states   []timedState
	// since is when the first of the lost writes was acknowledged. A fault that had ended by then explains nothing.
	since time.Duration

	minISR          int64
	uncleanElection bool
	flushesEach     bool
	// factorSetting is the setting that gives the log its number of replicas.
	factorSetting string
}

func (c *cluster) replicationOf(e Evidence) *replication {
	r := &replication{
		cluster: c, name: e.Partition.String(), states: c.states[e.Partition],
		since: e.since, factorSetting: "replication.factor",
	}
	var config settings
	for _, topic := range c.run.Topics {
		if topic.Name == e.Partition.Topic {
			config = topic.Config
			if int(e.Partition.Index) < len(topic.Replicas) && e.Partition.Index >= 0 {
				r.replicas = topic.Replicas[e.Partition.Index]
			}
		}
	}
	// A partition may have been added or moved since the topic was created.
	for _, s := range r.states {
		if len(s.Replicas) > 0 && (r.replicas == nil || s.at <= r.since) {
			r.replicas = s.Replicas
		}
	}
	r.minISR = config.number("min.insync.replicas", history.None)
	r.uncleanElection = config["unclean.leader.election.enable"] == "true"
	r.flushesEach = config["flush.messages"] == "1"
	return r
}

// internalReplication stands for a coordinator's log. Nobody watched it, so it may have been on any brokers.
func (c *cluster) internalReplication(name, factorSetting, minISRSetting string) *replication {
	r := &replication{cluster: c, name: name, since: math.MinInt64, factorSetting: factorSetting}
	var config settings
	for _, n := range c.run.Nodes {
		if n.Broker {
			r.replicas = append(r.replicas, n.ID)
			if config == nil {
				config = n.Config
			}
		}
	}
	r.minISR = config.number(minISRSetting, history.None)
	r.uncleanElection = config["unclean.leader.election.enable"] == "true"
	r.flushesEach = config["log.flush.interval.messages"] == "1"
	if factor := int(config.number(factorSetting, math.MaxInt32)); factor > 0 && factor < len(r.replicas) {
		// Assume the worst placement, on the nodes that lost data.
		worst := r.worstDataLoss().nodes
		others := slices.DeleteFunc(r.replicas, func(id int32) bool { return slices.Contains(worst, id) })
		r.replicas = slices.Concat(worst, others)[:factor]
	}
	return r
}

// leaderChanged says that leadership moved or lapsed, or that nobody watched while faults ran.
// The change may precede the lost writes, since a deposed leader goes on acknowledging.
func (r *replication) leaderChanged() bool {
	for i := 1; i < len(r.states); i++ {
		before, s := r.states[i-1], r.states[i]
		if s.Leader != before.Leader || s.Epoch != before.Epoch {
			return true
		}
	}
	return len(r.states) == 0 && len(r.faults) > 0
}

// outOfSyncElected says that a replica became leader without being in sync or eligible. One that was in sync
// last time, however long ago the partition went offline, is not out of sync.
func (r *replication) outOfSyncElected() bool {
	var eligible []int32
	for _, s := range r.states {
		if s.Leader != history.None && eligible != nil && s.at >= r.since && !slices.Contains(eligible, s.Leader) {
			return true
		}
		if len(s.ISR)+len(s.ELR) > 0 {
			eligible = slices.Concat(s.ISR, s.ELR)
		}
	}
	return false
}

// noneEligible says that the partition was seen offline with no replica left that is known to be complete.
func (r *replication) noneEligible() bool {
	return slices.ContainsFunc(r.states, func(s timedState) bool {
		return s.at >= r.since && s.Leader == history.None && len(s.ISR)+len(s.ELR) == 0
	})
}

// eligibleStopped says that a replica which kept its data, and was one of the last in sync, was down at the time of d.
// After a kill, Kafka trusts it no more than one that lost data. No broker may have been up to show that in a state.
func (r *replication) eligibleStopped(d dataLoss) bool {
	return slices.ContainsFunc(r.replicas, func(id int32) bool {
		return !slices.Contains(d.nodes, id) && slices.ContainsFunc(r.faults, func(f history.Fault) bool {
			stopped := f.Has(history.StopsProcess) && slices.Contains(f.Nodes, r.node(id).Name)
			return stopped && inForce(f, d.at) && r.amongLastInSync(id, f.Start)
		})
	})
}

// amongLastInSync says that a replica was eligible at a time, or in an ISR that could not spare it.
func (r *replication) amongLastInSync(node int32, at time.Duration) bool {
	among := false
	for _, s := range r.states {
		if s.at <= at {
			among = slices.Contains(s.ELR, node) || (slices.Contains(s.ISR, node) && int64(len(s.ISR)) <= r.minISR)
		}
	}
	return among
}

func inForce(f history.Fault, at time.Duration) bool {
	return f.Start <= at && (f.End == 0 || at <= f.End)
}

// sharedRack returns the rack of all the replicas, if the cluster has brokers in another.
func (r *replication) sharedRack() string {
	rack := r.node(r.replicas[0]).Rack
	spread := slices.ContainsFunc(r.replicas, func(id int32) bool { return r.node(id).Rack != rack })
	hasOtherRack := slices.ContainsFunc(r.run.Nodes, func(n history.Node) bool { return n.Broker && n.Rack != rack })
	if spread || !hasOtherRack {
		return ""
	}
	return rack
}

// lostDataOutside says that a broker in another rack was losing data at that time too.
func (r *replication) lostDataOutside(rack string, at time.Duration) bool {
	return slices.ContainsFunc(r.faults, func(f history.Fault) bool {
		return f.Has(history.LosesDisk, history.LosesUnsynced) && inForce(f, at) &&
			slices.ContainsFunc(r.run.Nodes, func(n history.Node) bool {
				return n.Broker && n.Rack != rack && slices.Contains(f.Nodes, n.Name)
			})
	})
}
