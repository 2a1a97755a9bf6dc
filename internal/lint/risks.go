package lint

import (
	"fmt"

	"github.com/ackproof/ackproof/internal/text"
)

// The findings that files and live clusters share. Each takes the fact that it follows from.

func minISROne(fact, command string) Finding {
	return Finding{
		Rule: "min-isr", Risk: Loss, Command: command,
		Problem: fact + ": the leader alone can acknowledge an acks=all write, which is lost if its disk then fails",
		Fix:     "set min.insync.replicas=2, with 3 replicas",
	}
}

func minISRTooHigh(fact string, minISR, replicas int, version Version, command string) Finding {
	cost := "acks=all writes stop while any one replica is down, even for a restart"
	if minISR > replicas && version.given() && !version.atLeast(3, 7) {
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
	refused := replicas == 1 && minISR > 1 && version.given() && !version.atLeast(3, 7)
	return refused || replicas > 1 && minISR >= replicas
}

func fewReplicas(fact string, replicas int, fix string) Finding {
	if replicas == 1 {
		return Finding{Rule: "replication", Risk: Loss, Fix: fix, Problem: fact + ": every write has one copy, whatever acks and min ISR say"}
	}
	return Finding{Rule: "replication", Risk: Availability, Fix: fix, Problem: fact + ": with one broker down, writes either stop or have one copy"}
}

func uncleanElection(fact, command string) Finding {
	return Finding{
		Rule: "unclean-election", Risk: Loss, Command: command,
		Problem: fact + ": a replica that lacks acknowledged writes can become the leader, and the others then drop them",
		Fix:     "set unclean.leader.election.enable=false",
	}
}

func weakInternalTopic(fact, holds, fix string) Finding {
	return Finding{Rule: "internal-topic", Risk: Availability, Fix: fix, Problem: fact + ": one failed broker can make " + holds + " unavailable, or lose them"}
}

func oneRack(fact string) Finding {
	return Finding{
		Rule: "one-rack", Risk: Availability, Command: "ackproof run rack-loss",
		Problem: fact + ": that rack's failure takes every replica with it",
		Fix:     "spread the brokers over three racks or zones, and reassign existing partitions",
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
	return Finding{Rule: "removed-key", Risk: Note, Problem: key + " was removed in Kafka " + release, Fix: "delete it when you run that version or later"}
}
