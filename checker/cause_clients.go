package checker

import (
	"slices"

	"github.com/ackproof/ackproof/checker/internal/library"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/workloadkind"
)

func (c *cluster) retries(e Evidence) *Cause {
	a := e.actor
	if a.idempotence || a.resent || e.reprocessed == e.Count {
		return nil
	}
	why := "without idempotence, a retried write can be stored twice or out of order"
	if a.names.Idempotence == (library.Change{}) {
		why += "; " + a.software + " has no idempotence, so consumers must cope with that"
	} else if !a.acksAll() {
		why += "; idempotence needs acks=all"
	}
	return withChange(allowedBy("", "", why), a.names.Idempotence)
}

func (c *cluster) autoCommit(e Evidence) *Cause {
	if e.actor.commit != "auto" {
		return nil
	}
	return allowedBy("enable.auto.commit", "false",
		"an automatic commit can pass records that a consumer has fetched and never finishes; commit after processing")
}

// expiredUnread needs only the topic's settings, so it holds for an exported run too.
func expiredUnread(e Evidence) *Cause {
	if e.expired < e.Count {
		return nil
	}
	return allowedBy(e.retention, "-1",
		"retention deleted records of "+e.Partition.String()+" before the group had processed them, "+
			"and it went on from the log start; keep records for longer than a group can be away or behind")
}

// lateEndTxn explains writes whose transaction was ended by a late request, as in KAFKA-17754.
func (c *cluster) lateEndTxn(e Evidence) *Cause {
	if e.inTransactions < e.Count {
		return nil
	}
	return c.unfencedTransactions(e.actor)
}

// pipelineEndTxn is lateEndTxn for evidence that names a pipeline's input, which is in no transaction itself.
func (c *cluster) pipelineEndTxn(e Evidence) *Cause {
	if c.run.Workload.Kind != workloadkind.Pipeline && (c.application == nil || !e.actor.transactional) {
		return nil
	}
	return c.unfencedTransactions(e.actor)
}

func (c *cluster) unfencedTransactions(a actor) *Cause {
	if !a.fencesEachTransaction && c.requestsCanBeLate() {
		return olderTransactions(a)
	}
	if c.fencesEachTransaction() || !c.requestsCanBeLate() {
		return nil
	}
	return allowedBy("transaction.version", "2",
		"below transaction version 2, a request that arrives late can end or join the producer's next transaction; "+
			"version 2 needs Kafka 4.0")
}

// lateProduce explains a hanging transaction as the first part of KIP-890 does. Transaction version 2 always verifies.
func (c *cluster) lateProduce(Evidence) *Cause {
	const setting = "transaction.partition.verification.enable"
	unverified := slices.ContainsFunc(c.run.Nodes, func(n history.Node) bool {
		// The setting is absent before Kafka 3.6.
		return n.Broker && len(n.Config) > 0 && n.Config[setting] != "true"
	})
	if !unverified || c.fencesEachTransaction() || !c.requestsCanBeLate() {
		return nil
	}
	return allowedBy(setting, "true",
		"without partition verification, a write that arrives after its transaction ended "+
			"opens one that nothing will end; verification needs Kafka 3.6")
}

func (c *cluster) fencesEachTransaction() bool { return c.run.Features["transaction.version"] >= 2 }

func (c *cluster) requestsCanBeLate() bool {
	return c.anyFault(history.DelaysRequest, history.DropsReply, history.SlowsNetwork, history.CutsClients,
		history.CutsReplication, history.PausesProcess, history.StallsDisk, history.StallsThread)
}

// reprocessing explains values that a pipeline processed twice, and the doubled output of that.
func (c *cluster) reprocessing(e Evidence) *Cause {
	if e.reprocessed < e.Count && !e.actor.resent {
		return nil
	}
	if cause := c.lostOffsets(e); cause != nil {
		return cause
	}
	return c.pipelineEndTxn(e)
}
