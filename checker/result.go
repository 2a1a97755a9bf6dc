package checker

import (
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// Verdict is the judgement of one history.
type Verdict string

// A history that proves nothing is Inconclusive, never Pass.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
	Skipped      Verdict = "skipped"
)

// Check gives none of these. A drill can be OverBudget or Refused, and a checkpoint OverBudget or NotMeasured.
const (
	OverBudget  Verdict = "over-budget"
	Refused     Verdict = "refused"
	NotMeasured Verdict = "not-measured"
)

// Result is everything that Check found.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// Reasons are sentences on why the verdict is not Pass: first what fails the run, then what is in doubt.
	Reasons []string `json:"reasons,omitempty"`
	// Why holds the same reasons in the same order, each with its stable code.
	Why []reason.Reason `json:"why,omitempty"`
	// Doubts is how many of the reasons are doubts.
	Doubts int    `json:"-"`
	Writes Writes `json:"writes"`
	// Anomalies holds the kinds that were found, in the order of Kinds.
	Anomalies       []Anomaly       `json:"anomalies,omitempty"`
	Linearizability Linearizability `json:"linearizability"`
	// Cause is the most severe cause among the anomalies that fail the run, or else among all.
	// It is nil without anomalies.
	Cause *Cause `json:"cause,omitempty"`
	// Redeliveries is how often a group processed a value again, which at-least-once delivery allows.
	Redeliveries int64     `json:"redeliveries"`
	Staleness    Staleness `json:"staleness"`
	// NotChecked says which checks this history cannot support, each as "what: why".
	NotChecked []string `json:"not_checked,omitempty"`
}

// Count returns how many anomalies of a kind were found.
func (r Result) Count(kind string) int64 {
	for _, a := range r.Anomalies {
		if a.Kind == kind {
			return a.Count
		}
	}
	return 0
}

// Writes counts the writes by outcome, without sentinels.
type Writes struct {
	Acked   int64 `json:"acked"`
	Refused int64 `json:"refused"`
	Unknown int64 `json:"unknown"`
	// UnknownMissing are the unknown writes that a complete final read lacks, aside from those of transactions
	// that did not commit. That is no anomaly. With acks=0 it is the measure of loss.
	UnknownMissing int64 `json:"unknown_missing"`
	// Excused are the writes whose absence would be an anomaly, but for retention, compaction or a corrupt record.
	Excused int64 `json:"excused,omitempty"`
}

// Anomaly is all that was found of one kind.
type Anomaly struct {
	Kind string `json:"kind"`
	// Count is exact. Summary names its unit.
	Count int64 `json:"count"`
	// Allowed says that the run expects or allows this kind. A matrix cell with acks=all allows no broken promise.
	Allowed bool  `json:"allowed"`
	Cause   Cause `json:"cause"`
	// Evidence is in the order of partitions, and covers at most 64 of them.
	Evidence []Evidence `json:"evidence"`
	// Settings are the evidence of weakened-config, which belongs to no partition.
	Settings []history.Setting `json:"settings,omitempty"`
}

// Evidence shows an anomaly in one partition.
type Evidence struct {
	// Partition has no topic and the index history.None for dropped writes that were never sent.
	Partition history.Partition `json:"partition"`
	// Group is set for the anomalies of a consumer group.
	Group string `json:"group,omitempty"`
	// Count is exact. The Ranges may cover less.
	Count int64 `json:"count"`
	// Acked is how many of Count are acknowledged writes. Unless it is zero, FirstAck and LastAck span
	// those acknowledgements, and Brokers are the nodes that are known to have given them.
	Acked    int64         `json:"acked,omitempty"`
	FirstAck time.Duration `json:"first_ack,omitempty"`
	LastAck  time.Duration `json:"last_ack,omitempty"`
	Brokers  []int32       `json:"brokers,omitempty"`
	// Replicas are, for replica-divergence, the nodes in groups whose logs are equal.
	Replicas [][]int32 `json:"replicas,omitempty"`
	// Ranges are the lowest 16, by offset.
	Ranges []Range `json:"ranges"`
	// Values are the lowest five values of the findings. They are kept only where an application can name them.
	Values []int64 `json:"values,omitempty"`

	// The remaining fields sum up all Count findings, for choosing a Cause.

	// inTransactions counts the writes of a transaction.
	inTransactions int64
	// reprocessed counts the duplicates that are in the log once, and were processed twice.
	reprocessed int64
	// expired counts the unprocessed values that retention may have taken before the group came to them,
	// or the stale keys whose tombstone may have expired.
	expired int64
	// retention is the setting that allowed that.
	retention string
	// since is a time before which the cause cannot have ended.
	since time.Duration
	// actors are the clients behind the findings, and actor is the one for which a cause is being sought.
	actors []actor
	actor  actor
}

// Range is a run of findings at consecutive offsets. A field that does not apply, or is not known, is history.None.
type Range struct {
	Count       int64 `json:"count"`
	FirstOffset int64 `json:"first_offset"`
	LastOffset  int64 `json:"last_offset"`
	// The values between FirstValue and LastValue are consecutive only if one producer wrote them all.
	FirstValue int64 `json:"first_value"`
	LastValue  int64 `json:"last_value"`
	// Acked says that these are writes that Broker acknowledged, from FirstAck to LastAck.
	Acked    bool          `json:"acked"`
	Broker   int32         `json:"broker"`
	FirstAck time.Duration `json:"first_ack,omitempty"`
	LastAck  time.Duration `json:"last_ack,omitempty"`
	// Txn is the transaction of the first write.
	Txn int64 `json:"txn"`
	// OtherOffset and OtherValue are what the first finding conflicts with: the record that took a lost write's
	// place, the second copy, the other value at that offset, the write that should have come before it, the record
	// polled just before it, a write that survived its transaction, or the offset that the group had committed.
	OtherOffset int64 `json:"other_offset"`
	OtherValue  int64 `json:"other_value"`
}
