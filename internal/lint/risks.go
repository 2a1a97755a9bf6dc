package lint

import (
	"fmt"

	"github.com/ackproof/ackproof/internal/text"
)

// This file has the findings that files and live clusters share. A fact is the first clause of the problem,
// such as "min.insync.replicas is 1".

// tooFew reports whether a count of replicas or controllers is known, and is below 3.
func tooFew(count int) bool { return count == 1 || count == 2 }

func minISROne(fact, command string) Finding {
	return Finding{
		Rule: "min-isr", Risk: Loss, Command: command,
		Problem: fact + ": the leader alone can acknowledge an acks=all write, which is lost if its disk then fails",
		Fix:     "set min.insync.replicas=2, with 3 replicas",
	}
}

func minISRTooHigh(fact string, minISR, replicas int, version Version, command string) Finding {
	cost := "acks=all writes stop while any one replica is down, even for a restart"
	if refusesAll(minISR, replicas, version) {
		cost, command = "every acks=all write is refused", ""
	}
	return Finding{
		Rule: "min-isr-too-high", Risk: Availability, Command: command,
		Problem: fmt.Sprintf("%s, with %s: %s", fact, text.Counted(replicas, "replica"), cost),
		Fix:     "keep one replica more than the min ISR, such as 3 and 2",
	}
}

// leavesNoSpare reports whether one replica less stops writes. A single replica has a finding of its own.
func leavesNoSpare(minISR, replicas int, version Version) bool {
	return refusesAll(minISR, replicas, version) || replicas > 1 && minISR >= replicas
}

func fewReplicas(fact string, replicas int, fix string) Finding {
	if replicas == 1 {
		return Finding{
			Rule: "replication", Risk: Loss, Fix: fix,
			Problem: fact + ": every write has one copy, whatever acks and min ISR say",
		}
	}
	return Finding{
		Rule: "replication", Risk: Availability, Fix: fix,
		Problem: fact + ": with one broker down, writes either stop or have one copy",
	}
}

func uncleanElection(fact, command string) Finding {
	return Finding{
		Rule: "unclean-election", Risk: Loss, Command: command,
		Problem: fact + ": a replica that lacks acknowledged writes can become the leader, " +
			"and the others then drop them",
		Fix: "set unclean.leader.election.enable=false",
	}
}

// ignoredUnclean is for KRaft before 3.9, whose controller never reads the setting (KAFKA-12670).
func ignoredUnclean(fact string) Finding {
	return Finding{
		Rule: "unclean-election", Risk: Note,
		Problem: fact + ": KRaft ignores it before Kafka 3.9, " +
			"and from that upgrade on it can lose acknowledged writes",
		Fix: "set unclean.leader.election.enable=false before you upgrade",
	}
}

// refusesAll reports whether the min ISR can never be met. From 3.7, Kafka lowers it to the replica count.
func refusesAll(minISR, replicas int, version Version) bool {
	return replicas > 0 && minISR > replicas && version.before(3, 7)
}

func unwritableInternalTopic(fact string, minISR int, topic internalTopic) Finding {
	const problem = "%s, below the min ISR of %d for %s: " +
		"before Kafka 3.7, every %s is refused, even with all brokers up"
	return Finding{
		Rule: "internal-topic", Risk: Availability,
		Problem: fmt.Sprintf(problem, fact, minISR, topic.name, topic.write),
		Fix:     "give " + topic.name + " 3 replicas and a min ISR of 2, and reassign it if it exists",
	}
}

func weakInternalTopic(fact, holds, fix string) Finding {
	return Finding{
		Rule: "internal-topic", Risk: Availability, Fix: fix,
		Problem: fact + ": one failed broker can make " + holds + " unavailable, or lose them",
	}
}

func oneRack(fact string) Finding {
	return Finding{
		Rule: "one-rack", Risk: Availability, Command: "ackproof run rack-loss",
		Problem: fact + ": that rack's failure takes every replica with it",
		Fix:     "spread the brokers over three racks or zones, and reassign existing partitions",
	}
}

// rackOutageStopsWrites reports whether the replicas outside the fullest rack are too few for the min ISR. All
// replicas on one rack, and a min ISR that leaves no spare replica, have findings of their own.
func rackOutageStopsWrites(replicas, onFullestRack, minISR int) bool {
	return onFullestRack < replicas && minISR < replicas && replicas-onFullestRack < minISR
}

func crowdedRack(fact string, replicas, onFullestRack, minISR int) Finding {
	const problem = "%s: one rack holds %d of %d replicas, so its failure leaves fewer than the min ISR of %d, " +
		"and acks=all writes stop"
	return Finding{
		Rule: "two-racks", Risk: Availability,
		Problem: fmt.Sprintf(problem, fact, onFullestRack, replicas, minISR),
		Fix:     "spread the replicas over three racks or zones, or keep 4 replicas on two with a min ISR of 2",
	}
}

func smallQuorum(controllers int) Finding {
	return Finding{
		Rule: "quorum", Risk: Availability, Fix: "run 3 or 5 controllers",
		Problem: "the quorum has " + text.Counted(controllers, "controller") +
			": while one is down, no leader can be elected",
	}
}

func noRack() Finding {
	return Finding{
		Rule: "no-rack", Risk: Note,
		Problem: "broker.rack is not set: Kafka may put every replica of a partition in one rack or zone",
		Fix:     "set broker.rack on every broker",
	}
}

func removedKey(key, release string) Finding {
	return Finding{
		Rule: "removed-key", Risk: Note, Problem: key + " was removed in Kafka " + release,
		Fix: "delete it when you run that version or later",
	}
}
