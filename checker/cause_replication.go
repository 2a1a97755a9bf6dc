package checker

import (
	"cmp"
	"fmt"

	"github.com/ackproof/ackproof/history"
)

// replicatedLoss explains the loss of records below the high watermark. Consumers read only those,
// so acks plays no part.
func (c *cluster) replicatedLoss(e Evidence) *Cause { return c.replicationOf(e).loss() }

// unreplicatedLoss explains the loss of records that may never have left the leader.
// It blames acks only if acks=all would have been enough, or at least a necessary start.
func (c *cluster) unreplicatedLoss(e Evidence) *Cause {
	r := c.replicationOf(e)
	d := r.worstDataLoss()
	return cmp.Or(r.everyReplicaLost(d), r.electedUnclean(), r.weakAcks(e.actor, d), r.leaderLostData(d))
}

// lostMarker explains an aborted write that was read because its abort marker was cut off the log.
func (c *cluster) lostMarker(e Evidence) *Cause {
	if e.inTransactions < e.Count {
		return nil
	}
	return cmp.Or(c.replicatedLoss(e), c.coordinatorLoss(e))
}

func (c *cluster) coordinatorLoss(Evidence) *Cause {
	return c.internalReplication("the transaction log",
		"transaction.state.log.replication.factor", "transaction.state.log.min.isr").loss()
}

func (c *cluster) lostOffsets(Evidence) *Cause {
	return c.internalReplication("the offsets topic", "offsets.topic.replication.factor", "min.insync.replicas").loss()
}

func (r *replication) loss() *Cause {
	d := r.worstDataLoss()
	return cmp.Or(r.everyReplicaLost(d), r.electedUnclean(), r.leaderLostData(d))
}

func (r *replication) everyReplicaLost(d dataLoss) *Cause {
	if len(d.nodes) == 0 || len(d.nodes) < len(r.replicas) {
		return nil
	}
	if len(r.replicas) == 1 {
		return allowedBy(r.factorSetting, "3", r.name+" has one replica, and it lost data")
	}
	if rack := r.sharedRack(); rack != "" && !r.lostDataOutside(rack, d.at) {
		return allowedBy("replica placement", "rack-aware",
			fmt.Sprintf("every replica of %s is in rack %s, which lost its data; "+
				"set broker.rack and spread the replicas over racks", r.name, rack))
	}
	if d.wiped {
		return beyond("every replica of " + r.name + " lost data at once")
	}
	cause := beyond("every replica of " + r.name + " lost its unsynced data at once, " +
		"and Kafka acknowledges before it syncs; flush.messages=1 protects, at a cost in speed")
	cause.Setting = "flush.messages"
	cause.Safe = "1"
	return cause
}

func (r *replication) electedUnclean() *Cause {
	forced := r.anyFault(history.ElectsUnclean)
	happened := r.outOfSyncElected()
	if len(r.states) == 0 {
		// Nobody watched the log, so any fault that can cause an election counts.
		happened = forced || r.anyFault(history.StopsProcess, history.PausesProcess, history.CutsReplication)
	}
	switch {
	case happened && r.uncleanElection:
		return allowedBy("unclean.leader.election.enable", "false",
			"a replica of "+r.name+" that was out of sync may become leader, and the others then drop what it lacks")
	case happened && forced:
		return beyond("an unclean election was forced on " + r.name + ", which gives up what the new leader lacks")
	}
	return nil
}

func (r *replication) weakAcks(a actor, d dataLoss) *Cause {
	if a.acksAll() || (!r.leaderChanged() && !d.led) {
		return nil
	}
	why := "with acks=" + a.acks + " a write counts as done before any follower has it, and the next leader may lack it"
	return withChange(allowedBy("", "", why), a.names.AcksAll)
}

// leaderLostData explains a replica that led with less than it once had, while others survived.
func (r *replication) leaderLostData(d dataLoss) *Cause {
	const elr = "eligible.leader.replicas.version"
	count := int64(len(d.nodes))
	switch {
	case !d.led:
		return nil
	case r.minISR == 1 && count == 1:
		return allowedBy("min.insync.replicas", "2",
			"with min.insync.replicas=1 a write can be acknowledged with one copy, "+
				"and that replica of "+r.name+" lost data")
	case r.minISR > 0 && count >= r.minISR:
		return beyond(fmt.Sprintf("%d replicas of %s lost data at once, "+
			"and min.insync.replicas=%d promises no more copies than that", count, r.name, r.minISR))
	case r.run.Features[elr] < 1:
		return allowedBy(elr, "1", "without eligible leader replicas, a replica of "+r.name+" that lost data "+
			"can lead again, and the others then drop what it lacks; they need Kafka 4.0")
	case r.noneEligible() || r.eligibleStopped(d):
		return beyond("the last in-sync replicas of " + r.name + " were down together and one lost data; " +
			"after unclean shutdowns Kafka cannot tell which")
	}
	return nil
}
