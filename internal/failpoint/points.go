// Package failpoint names moments inside Kafka's own code, and writes the Byteman rules that act at them.
// Byteman is a Java agent that changes a method while the JVM runs, so Kafka's jars stay as they were released.
package failpoint

import "slices"

// Point is a place in one of Kafka's methods.
type Point struct {
	Name string
	// Moment completes a sentence, as in "The broker crashes ...".
	Moment string
	// Target is the role that reaches the point, and Cause is what makes it do so.
	Target string
	Cause  Cause
	// Since is the first release whose code has the point, or empty if all do.
	Since string
	// OnDisk is set if the method declares an IOException, which Byteman needs in order to throw one.
	OnDisk bool

	// class has no package, because many of Kafka's classes have moved.
	class, method, location string
	// condition limits the point to the workload's topic, which stands in it as {topic}. It may be empty.
	condition string
}

// Cause is what must happen for Kafka to reach a point.
type Cause int

// These are the causes. A point that needs a workload or a fault is not reached without it.
const (
	// Writes reach the point by themselves, in any workload.
	Writes Cause = iota
	// SegmentRoll needs a topic with small segments.
	SegmentRoll
	Transactions
	OffsetCommits
	TransactionalOffsets
	// Compression needs a workload that compresses its batches.
	Compression
	// FollowerLags and the rest each need another fault.
	FollowerLags
	FollowerReturns
	LeaderDies
	DeposedLeaderReturns
	ControllerDies
)

const (
	before, after = "AT ENTRY", "AT EXIT"

	ofPartition = `$0.topic().equals("{topic}")`
	ofFile      = `$0.file().getParentFile().getName().matches("\\Q{topic}\\E-[0-9]+")`
	ofSegment   = `$0.log().file().getParentFile().getName().matches("\\Q{topic}\\E-[0-9]+")`
	ofLog       = `$0.topicPartition.topic().equals("{topic}")`
)

var points = []Point{
	{
		Name: "leader-append", Moment: "after a leader has appended a batch, and before any follower has it",
		Target: "leader",
		class:  "Partition", method: "appendRecordsToLeader", location: after, condition: ofPartition,
	},
	{
		Name: "follower-append", Moment: "after a follower has appended a batch, and before its leader knows",
		Target: "follower",
		class:  "Partition", method: "appendRecordsToFollowerOrFutureReplica", location: after, condition: ofPartition,
	},
	{
		Name: "decompress", Moment: "as a leader takes a buffer in which to check a compressed batch",
		Target: "leader", Cause: Compression,
		class: "BufferSupplier$DefaultSupplier", method: "get", location: "AT INVOKE pollFirst",
	},
	{
		Name: "segment-write", Moment: "before a batch is written to a segment's file",
		Target: "leader", OnDisk: true,
		class: "FileRecords", method: "append", location: before, condition: ofFile,
	},
	{
		Name: "segment-roll", Moment: "after a new segment has been created",
		Target: "leader", Cause: SegmentRoll, Since: "3.1",
		class: "LocalLog", method: "roll", location: after, condition: ofLog,
	},
	{
		Name: "segment-flush", Moment: "before a segment's file is synced",
		Target: "leader", Cause: SegmentRoll, OnDisk: true,
		class: "FileRecords", method: "flush", location: before, condition: ofFile,
	},
	{
		Name: "producer-snapshot", Moment: "before the producers' state is saved",
		Target: "leader", Cause: SegmentRoll,
		class: "ProducerStateManager", method: "takeSnapshot", location: before, condition: ofLog,
	},
	{
		Name: "high-watermark", Moment: "after a leader has raised its high watermark, and before it acknowledges",
		Target: "leader",
		class:  "Partition", method: "maybeIncrementLeaderHW", location: after, condition: "$! && " + ofPartition,
	},
	{
		Name: "high-watermark-checkpoint", Moment: "before the high watermarks are saved",
		Target: "leader",
		class:  "ReplicaManager", method: "checkpointHighWatermarks", location: before,
	},
	{
		Name: "isr-shrink", Moment: "as a leader decides to drop a follower from the ISR",
		Target: "leader", Cause: FollowerLags, Since: "3.1",
		class: "Partition", method: "prepareIsrShrink", location: before, condition: ofPartition,
	},
	{
		Name: "isr-expand", Moment: "as a leader decides to add a follower to the ISR",
		Target: "leader", Cause: FollowerReturns, Since: "3.1",
		class: "Partition", method: "prepareIsrExpand", location: before, condition: ofPartition,
	},
	{
		Name: "isr-request", Moment: "before a leader sends a new ISR to the controller",
		Target: "leader", Cause: FollowerLags, Since: "3.2",
		class: "Partition", method: "submitAlterPartition", location: before, condition: ofPartition,
	},
	{
		Name: "become-leader", Moment: "after a replica has become the leader",
		Target: "followers", Cause: LeaderDies,
		class: "Partition", method: "makeLeader", location: after, condition: ofPartition,
	},
	{
		Name: "become-follower", Moment: "after a replica has learnt of a new leader",
		Target: "followers", Cause: LeaderDies,
		class: "Partition", method: "makeFollower", location: after, condition: ofPartition,
	},
	{
		Name: "segment-truncate", Moment: "before a follower cuts off the records that its leader lacks",
		Target: "leader", Cause: DeposedLeaderReturns, Since: "3.7", OnDisk: true,
		class: "LogSegment", method: "truncateTo", location: before, condition: ofSegment,
	},
	{
		Name: "log-truncate", Moment: "after a follower has cut off the records that its leader lacks",
		Target: "leader", Cause: DeposedLeaderReturns,
		class: "Partition", method: "truncateTo", location: after, condition: ofPartition,
	},
	{
		Name: "markers-send", Moment: "after a coordinator has decided a transaction, and before it sends the markers",
		Target: "transaction-coordinator", Cause: Transactions,
		class: "TransactionMarkerChannelManager", method: "addTxnMarkersToSend", location: before,
	},
	{
		Name: "marker-append", Moment: "before a leader appends a transaction's marker",
		Target: "leader", Cause: Transactions,
		class: "KafkaApis", method: "handleWriteTxnMarkersRequest", location: before,
	},
	{
		Name: "transaction-complete", Moment: "after all markers are written, and before the coordinator records that",
		Target: "transaction-coordinator", Cause: Transactions,
		class: "TransactionMarkerChannelManager", method: "writeTxnCompletion", location: before,
	},
	{
		Name: "offset-commit", Moment: "while a coordinator stores a group's offsets",
		Target: "group-coordinator", Cause: OffsetCommits,
		class: "KafkaApis", method: "handleOffsetCommitRequest", location: after,
	},
	{
		Name: "transaction-offsets", Moment: "while a coordinator stores the offsets of a transaction",
		Target: "group-coordinator", Cause: TransactionalOffsets,
		class: "KafkaApis", method: "handleTxnOffsetCommitRequest", location: after,
	},
	{
		Name: "controller-isr", Moment: "after the controller has checked a new ISR, and before it records that",
		Target: "controllers", Cause: FollowerLags, Since: "3.3",
		class: "ReplicationControlManager", method: "alterPartition", location: after,
	},
	{
		Name: "controller-election", Moment: "after a controller has won an election",
		Target: "controllers", Cause: ControllerDies, Since: "3.3",
		class: "KafkaRaftClient", method: "onBecomeLeader", location: after,
	},
	{
		Name: "controller-activation", Moment: "after a new controller has taken charge",
		Target: "controllers", Cause: ControllerDies, Since: "3.3",
		class: "QuorumController", method: "claim", location: after,
	},
}

// Points lists every point.
func Points() []Point { return slices.Clone(points) }

// Names lists the name of every point.
func Names() (names []string) {
	for _, p := range points {
		names = append(names, p.Name)
	}
	return names
}

// Named returns the point of that name.
func Named(name string) (Point, bool) {
	if i := slices.Index(Names(), name); i >= 0 {
		return points[i], true
	}
	return Point{}, false
}

// NeedsKRaft says whether the point is in the KRaft controller.
func (p Point) NeedsKRaft() bool { return p.Target == "controllers" }
