// Package history defines everything that a run records, and its forms on disk.
//
// Every time is a time.Duration on one clock. In a run directory, zero is Run.Started.
package history

import (
	"cmp"
	"fmt"
	"time"
)

// None stands for an offset, transaction or node that is absent or not known. Zero is valid for all three.
const None = -1

// Partition names one partition of a topic.
type Partition struct {
	Topic string `json:"topic"`
	Index int32  `json:"partition"`
	// Cluster tells apart topics of the same name in different clusters. A run with one cluster leaves it empty.
	Cluster string `json:"cluster,omitempty"`
}

// String returns a name such as "orders-0", or "standby/orders-0" in a named cluster.
func (p Partition) String() string {
	if p.Cluster == "" {
		return fmt.Sprintf("%s-%d", p.Topic, p.Index)
	}
	return fmt.Sprintf("%s/%s-%d", p.Cluster, p.Topic, p.Index)
}

// Compare orders partitions by cluster, then by topic, then by index.
func (p Partition) Compare(q Partition) int {
	return cmp.Or(cmp.Compare(p.Cluster, q.Cluster), cmp.Compare(p.Topic, q.Topic), cmp.Compare(p.Index, q.Index))
}

// Key describes a record's key. The zero Key stands for a record that has none.
type Key struct {
	// ID is a positive number that stands for the key's bytes. Records have the same ID if their keys are equal.
	ID int64
	// Tombstone says that the record deletes its key. It has no payload, so its value must travel in a header.
	Tombstone bool
}

// Outcome is what a client knows of a write or an offset commit.
type Outcome uint8

// A write is Refused only when no attempt can have been appended.
const (
	Unknown Outcome = iota
	Acked
	Refused
)

// TxnOutcome is what a client knows of a transaction.
type TxnOutcome uint8

// These are the outcomes of a transaction.
const (
	TxnUnknown TxnOutcome = iota
	TxnCommitted
	TxnAborted
)

// Send is one write, from when it is given to the producer until its outcome.
type Send struct {
	Client     int64
	Partition  Partition
	Value      int64
	Start, End time.Duration
	Outcome    Outcome
	// Offset is None unless the write was acknowledged with an offset.
	Offset int64
	// Txn is None outside a transaction.
	Txn int64
	// Broker is the node that acknowledged the write, or None.
	Broker int32
	// Sentinel marks the last write to a partition, at which the final read stops.
	Sentinel bool
	// Late is how long after its place in the workload's schedule the write was given to the producer.
	// Latency includes it, or a stall that blocks the producer would vanish from the percentiles.
	Late time.Duration
	// Error is why it was not acknowledged: the name of a Kafka error code, or the client's own short reason.
	Error string
	Key   Key
}

// Accepted says that an application took on a record, and so owes a write of its value.
// If the application dropped the record before any request carried it, there is no Send.
type Accepted struct {
	Value int64
	Time  time.Duration
}

// Resend says that the write of Value carries the same record of an application as the earlier write of First.
// The application sent it again after an acknowledgement, in another transaction, or to another partition.
// First is the record's first write, and is the value by which Accepted names the record.
type Resend struct {
	Value, First int64
}

// FailedAttempt is one request that a broker rejected or never answered. The client may have retried it.
type FailedAttempt struct {
	Time   time.Duration
	Broker int32
	Error  string
	// Cluster is the cluster of the broker.
	Cluster string
}

// Txn is the end of a transaction.
type Txn struct {
	ID      int64
	Outcome TxnOutcome
}

// Record is a value as it was read from the log.
type Record struct {
	Offset, Value int64
}

// Poll is what one consumer received from one partition at once.
// It holds only committed records, unless the Client is recorded as ReadUncommitted.
type Poll struct {
	Client     int64
	Partition  Partition
	Start, End time.Duration
	Records    []Record
	// Keys holds the key of each record, in the same order. It is nil if no record has a key.
	Keys []Key
}

// Seek says that a consumer's next record need not follow its last: a rebalance, a restart or a reset.
type Seek struct {
	Client    int64
	Partition Partition
}

// Corrupt is a record whose payload failed its checksum. It appears in no Poll or Final.
type Corrupt struct {
	Partition Partition
	Offset    int64
}

// Final is a part of a partition's final read.
type Final struct {
	Partition Partition
	Records   []Record
	// Keys holds the key of each record, in the same order. It is nil if no record has a key.
	Keys []Key
}

// FinalEnd says that the final read reached the sentinel after Count records.
type FinalEnd struct {
	Partition Partition
	Count     int64
}

// Bounds are a partition's offsets during the final read, after healing and with every producer stopped.
// LastStable had this value from Since until Time. They are taken before the read, and again after its last record.
type Bounds struct {
	Partition                           Partition
	Since, Time                         time.Duration
	LogStart, LastStable, HighWatermark int64
}

// Commit is one attempt to commit a group's offset, which is the next offset to read.
type Commit struct {
	Group      string
	Partition  Partition
	Offset     int64
	Start, End time.Duration
	Outcome    Outcome
	// Txn is None, or the transaction on whose outcome the commit depends.
	Txn int64
}

// Committed is the coordinator's answer when asked for a group's offset.
type Committed struct {
	Group     string
	Partition Partition
	// Offset is None when the group has no offset.
	Offset     int64
	Start, End time.Duration
	// Final says that the coordinator was asked after healing, with every member stopped.
	Final bool
}

// Processed says that a member of a group finished its work on some records.
type Processed struct {
	// Group is empty for an application that commits no offsets.
	Group     string
	Partition Partition
	Time      time.Duration
	Records   []Record
	// Txn is None, or the transaction that holds the work's output. Such work counts
	// only if the transaction committed, and must be done exactly once.
	Txn int64
}

// ReplicaLog summarises one replica's own log after healing, from From up to the leader's high watermark.
// Every replica of a partition is read with the same From and Below and cut into spans by the same rule,
// so equal logs have equal Spans.
type ReplicaLog struct {
	Partition   Partition
	Node        int32
	From, Below int64
	Spans       []Span
}

// Span is a digest of the record batches that hold the offsets First to Last.
type Span struct {
	First  int64  `json:"first"`
	Last   int64  `json:"last"`
	Digest uint64 `json:"digest"`
}
