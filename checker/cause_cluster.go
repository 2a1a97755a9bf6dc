package checker

import (
	"math"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
)

// cluster is what a run shows of the cluster: the facts from which causes are inferred.
type cluster struct {
	run    *history.Run
	faults []history.Fault
	states map[history.Partition][]timedState
}

type timedState struct {
	at time.Duration
	*history.PartitionState
}

func newCluster(h *history.History) *cluster {
	c := &cluster{run: h.Run, faults: h.Faults(), states: map[history.Partition][]timedState{}}
	for _, e := range h.Events {
		if e.State != nil {
			c.states[e.State.Partition] = append(c.states[e.State.Partition], timedState{e.Time, e.State})
		}
	}
	return c
}

func (c *cluster) acksAll() bool { return c.run.Workload.Acks != "0" && c.run.Workload.Acks != "1" }

func (c *cluster) anyFault(effects ...history.Effect) bool {
	return slices.ContainsFunc(c.faults, func(f history.Fault) bool { return hasEffect(f, effects...) })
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
	r := &replication{cluster: c, name: e.Partition.String(), states: c.states[e.Partition], factorSetting: "replication.factor"}
	if r.since = math.MinInt64; e.Acked == e.Count {
		r.since = e.FirstAck
	}
	var config settings
	for _, topic := range c.run.Topics {
		if topic.Name == e.Partition.Topic {
			if config = topic.Config; int(e.Partition.Index) < len(topic.Replicas) && e.Partition.Index >= 0 {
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
		worst := r.worstDamage().nodes
		others := slices.DeleteFunc(r.replicas, func(id int32) bool { return slices.Contains(worst, id) })
		r.replicas = slices.Concat(worst, others)[:factor]
	}
	return r
}

// damage is a set of replicas that had lost data at one time.
type damage struct {
	nodes []int32
	// wiped says that one of them lost more than its unsynced data.
	wiped bool
	// led says that one of them led before it had copied the log again.
	led bool
	at  time.Duration
}

// wound is the time for which one replica lacked data that it once had.
type wound struct {
	node       int32
	from, to   time.Duration
	wiped, led bool
}

// worstDamage returns the largest damage. Replicas that were damaged in turn, each after the last had recovered, do not add up.
func (r *replication) worstDamage() damage {
	wounds := r.wounds()
	var worst damage
	for _, latest := range wounds {
		d := damage{at: latest.from}
		for _, w := range wounds {
			if w.from <= d.at && d.at < w.to {
				if !slices.Contains(d.nodes, w.node) {
					d.nodes = append(d.nodes, w.node)
				}
				d.wiped, d.led = d.wiped || w.wiped, d.led || w.led
			}
		}
		if d.led && !worst.led || d.led == worst.led && len(d.nodes) > len(worst.nodes) {
			worst = d
		}
	}
	return worst
}

func (r *replication) wounds() []wound {
	var wounds []wound
	for _, f := range r.faults {
		wiped := hasEffect(f, history.LosesDisk)
		if !wiped && (r.flushesEach || !hasEffect(f, history.LosesUnsynced)) || f.End != 0 && f.End < r.since {
			continue
		}
		for _, id := range r.replicas {
			if slices.Contains(f.Nodes, r.node(id).Name) {
				w := wound{node: id, from: f.Start, wiped: wiped}
				w.to, w.led = r.recovery(id, f.Start)
				wounds = append(wounds, w)
			}
		}
	}
	return wounds
}

// recovery returns when a node that lost data at a time had rejoined the ISR as a follower, and whether it led before that.
func (r *replication) recovery(node int32, lostAt time.Duration) (at time.Duration, led bool) {
	leader, left := node, false // with no states, it may have led
	for _, s := range r.states {
		if s.at > lostAt {
			inSync := slices.Contains(s.ISR, node)
			if led = led || s.Leader == node; left && inSync && s.Leader != node && s.Leader != history.None {
				return s.at, led
			}
			left = left || !inSync
		}
		leader = s.Leader
	}
	return math.MaxInt64, led || leader == node
}

// leaderChanged says that leadership moved or lapsed after since, or that nobody watched while faults ran.
func (r *replication) leaderChanged() bool {
	for i := 1; i < len(r.states); i++ {
		if before, s := r.states[i-1], r.states[i]; s.at >= r.since && (s.Leader != before.Leader || s.Epoch != before.Epoch) {
			return true
		}
	}
	return len(r.states) == 0 && len(r.faults) > 0
}

// outsiderElected says that a replica became leader without being in sync or eligible. One that was in sync
// last time, however long ago the partition went offline, is no outsider.
func (r *replication) outsiderElected() bool {
	var insiders []int32
	for _, s := range r.states {
		if s.Leader != history.None && insiders != nil && s.at >= r.since && !slices.Contains(insiders, s.Leader) {
			return true
		}
		if len(s.ISR)+len(s.ELR) > 0 {
			insiders = slices.Concat(s.ISR, s.ELR)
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

// sharedRack returns the rack of all the replicas, if the cluster has brokers in another.
func (r *replication) sharedRack() string {
	rack := r.node(r.replicas[0]).Rack
	if slices.ContainsFunc(r.replicas, func(id int32) bool { return r.node(id).Rack != rack }) ||
		!slices.ContainsFunc(r.run.Nodes, func(n history.Node) bool { return n.Broker && n.Rack != rack }) {
		return ""
	}
	return rack
}

// lostDataOutside says that a broker in another rack was losing data at that time too.
func (r *replication) lostDataOutside(rack string, at time.Duration) bool {
	return slices.ContainsFunc(r.faults, func(f history.Fault) bool {
		return hasEffect(f, history.LosesDisk, history.LosesUnsynced) && f.Start <= at && (f.End == 0 || at <= f.End) &&
			slices.ContainsFunc(r.run.Nodes, func(n history.Node) bool { return n.Broker && n.Rack != rack && slices.Contains(f.Nodes, n.Name) })
	})
}
