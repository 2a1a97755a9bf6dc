package checker

import (
	"cmp"
	"slices"

	"github.com/ackproof/ackproof/checker/internal/library"
	"github.com/ackproof/ackproof/history"
)

func byApplication(change library.Change, why string) *Cause {
	return withChange(&Cause{Class: ByApplication, Text: "The application caused this: " + why + "."}, change)
}

// likelyByApplication is for an anomaly that a broker can cause too, and of which the wire does not show who did.
func likelyByApplication(why string) *Cause {
	text := "The application or its client library is the likeliest cause: " + why + "."
	return &Cause{Class: ByApplication, Text: text}
}

func withChange(cause *Cause, change library.Change) *Cause {
	cause.Setting, cause.Safe, cause.Advice = change.Setting, change.Safe, change.Advice
	return cause
}

// certainCause explains the anomalies that an application's own conduct shows, whatever the cluster's settings.
func (c *cluster) certainCause(kind string, e Evidence) *Cause {
	a := e.actor
	switch {
	case kind == DroppedWrite:
		return c.dropped(e)
	case kind == Duplicate && c.inOutput(e) && a.ofApplication && !a.transactional:
		return doubledOutput(a)
	case kind == Duplicate && a.resent && !c.inOutput(e):
		return byApplication(library.Change{Advice: "leave retries to the client, or have consumers skip repeated IDs"},
			"it sent a record again as a new write, and Kafka stored both. Idempotence covers only a client's own "+
				"retries. If these are different records, --id does not tell them apart")
	case kind == Unprocessed && a.commit == history.CommitsEarly:
		return byApplication(a.names.CommitAfterWork,
			"it commits offsets before it has processed the records, "+
				"so it never returns to those that it did not finish"+startedLate(e))
	}
	return nil
}

func (c *cluster) inOutput(e Evidence) bool {
	return c.application != nil && c.application.OutputTopic == e.Partition.Topic
}

func (c *cluster) dropped(e Evidence) *Cause {
	a := e.actor
	const accepted = "it accepted records and did not see them through to an acknowledgement"
	if a.acks == "0" && e.Partition.Index != history.None {
		return byApplication(a.names.AcksAll, accepted+". With acks=0 it never learns that a write failed")
	}
	why := accepted + ". Kafka promises nothing for a write that failed, timed out or was never sent"
	if e.inTransactions > 0 {
		why += ", or whose transaction did not commit"
	}
	if c.anyFault(history.KillsApplication) {
		why += ". A kill also loses the records that are still in the client's buffer"
	}
	advice := a.names.CheckDelivery + ", and accept a record only once it is acknowledged, or send it again"
	return byApplication(library.Change{Advice: advice}, why)
}

func doubledOutput(a actor) *Cause {
	why := "the output is doubled because processing is at least once: after a crash, a rebalance or a retry, " +
		"the application writes the output of a record again. Only transactions make that exactly once"
	if a.names.Transactions == (library.Change{}) {
		why += ", and " + a.software + " has none"
	}
	return withChange(allowedBy("", "", why), a.names.Transactions)
}

// startedLate returns a sentence if the unprocessed records are the first of their partition, and otherwise "".
func startedLate(e Evidence) string {
	if len(e.Ranges) == 0 || e.Ranges[0].FirstOffset != 0 {
		return ""
	}
	return ". The first records of " + e.Partition.String() + " are among them, " +
		"as when a new group starts at the latest offset and not at the earliest"
}

// remainingCause explains what neither a setting nor a fault accounts for, if an application can have caused it.
// It returns nil where only a broker can have.
func (c *cluster) remainingCause(kind string, e Evidence) *Cause {
	a := e.actor
	const renumbered = "a broker orders and deduplicates an idempotent producer's batches by their sequence numbers, " +
		"which does not help if the client sends a failed batch again under a new number, epoch or producer ID"
	switch {
	case c.application == nil:
		return nil
	case kind == Phantom:
		return &Cause{Class: SettingsUnknown, Text: "ackproof saw no request that wrote these records, " +
			"so it is not known whether the application reached the brokers some other way or Kafka made them up."}
	case !a.ofApplication:
		return nil
	case kind == Unprocessed && a.transactional:
		return byApplication(library.Change{Advice: "seek back to the committed offsets after an aborted transaction"},
			"it committed offsets past records of which no finished work is seen"+startedLate(e))
	case kind == Unprocessed:
		return byApplication(a.names.CommitAfterWork,
			"it committed offsets past records of which no finished work is seen"+startedLate(e))
	case kind == Duplicate && c.inOutput(e):
		cause := likelyByApplication("the output is doubled although it is written in transactions, which happens if " +
			"the input's offsets are committed outside them, or if a transaction that committed is done again")
		cause.Advice = "commit the input's offsets in the transaction that writes the output"
		return cause
	case kind == Duplicate && e.reprocessed > 0:
		return likelyByApplication("it processed a record in two transactions that both committed")
	case kind == Duplicate || kind == Reorder:
		return likelyByApplication(renumbered)
	case kind == PollRewind || kind == PollSkip:
		return likelyByApplication("a consumer chooses the offset of each fetch, and the wire does not show why")
	}
	return nil
}

// lostOutput explains unprocessed records by the loss of their output, if enough of it was lost.
func (c *cluster) lostOutput(unprocessed Anomaly, all []Anomaly) *Cause {
	i := slices.IndexFunc(all, func(a Anomaly) bool { return a.Kind == LostWrite })
	if i < 0 {
		return nil
	}
	var lost int64
	for _, e := range all[i].Evidence {
		if c.inOutput(e) {
			lost += e.Count
		}
	}
	if lost < unprocessed.Count {
		return nil
	}
	return &all[i].Cause
}

// olderTransactions explains a late request of a client that may not use transaction version 2 on any cluster.
func olderTransactions(a actor) *Cause {
	return allowedBy("", "", "below transaction version 2, a request that arrives late can end or join the "+
		"producer's next transaction, and this release of "+cmp.Or(a.software, "the client")+
		" is not known to use version 2")
}
