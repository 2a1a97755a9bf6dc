package history

import (
	"time"

	"github.com/ackproof/ackproof/internal/reason"
)

// Run describes a run: what was asked, of which cluster, and what was expected. It is saved as run.json.
type Run struct {
	// Version is that of the run directory's format. SaveRun sets it.
	Version     int    `json:"version"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Tool is the version of ackproof.
	Tool    string    `json:"tool"`
	Kafka   string    `json:"kafka"`
	Runtime string    `json:"runtime"`
	Seed    int64     `json:"seed"`
	Started time.Time `json:"started"`
	// Replay is the command that runs this again, as arguments. It is to be run in the run directory,
	// which holds the scenario as scenario.yaml.
	Replay []string `json:"replay,omitempty"`
	// Case is which of that scenario's cases this is, from 0.
	Case int `json:"case,omitempty"`
	// Skipped is why this machine or Kafka version could not run the scenario. Nothing else was recorded then.
	Skipped string `json:"skipped,omitempty"`
	// SkippedCode names the kind of Skipped. It may be empty.
	SkippedCode reason.Code `json:"skipped_code,omitempty"`
	// MissingFacility names what the scenario's faults need of the kernel, if it was skipped for the lack of that.
	MissingFacility string `json:"missing_facility,omitempty"`

	// Expect lists the anomalies that must appear, and Allow those that may.
	Expect []string `json:"expect,omitempty"`
	Allow  []string `json:"allow,omitempty"`
	// AllowKnown says that a failure does not count if recorded defects of Kafka wholly account for it.
	AllowKnown bool `json:"allow_known,omitempty"`

	Nodes []Node `json:"nodes,omitempty"`
	// Topics are those of the workload. The events may also name other topics, which were only watched.
	Topics   []Topic          `json:"topics,omitempty"`
	Features map[string]int16 `json:"features,omitempty"`
	Workload Workload         `json:"workload"`
	// LabSettings are the short timers and JVM flags that the lab used in place of Kafka's defaults.
	LabSettings []string `json:"lab_settings,omitempty"`

	// Given lists every key of the user's configuration files.
	Given []Setting `json:"given,omitempty"`
	// UpgradedTo is the version that the cluster ran at the end, if it differs from the field Kafka.
	UpgradedTo string `json:"upgraded_to,omitempty"`
	// Changed is how Effective differed at the end of the run.
	Changed []Change `json:"changed,omitempty"`

	Cell  *Cell  `json:"cell,omitempty"`
	Plan  *Plan  `json:"plan,omitempty"`
	Drill *Drill `json:"drill,omitempty"`

	Cleanup Cleanup `json:"cleanup,omitempty"`
	// ReusedCluster says that earlier runs had used the cluster.
	ReusedCluster bool  `json:"reused_cluster,omitempty"`
	Rerun         Rerun `json:"rerun,omitempty"`
}

// Rerun says what became of a failure on a reused cluster, when its scenario was run again on a new one.
type Rerun string

// These are the results of a rerun.
const (
	Reproduced        Rerun = "reproduced"
	NotReproduced     Rerun = "not-reproduced"
	RerunInconclusive Rerun = "inconclusive"
)

// Cleanup says whether the removal of the lab was verified. It is empty if the run died before it could check.
type Cleanup string

// These are the results of cleaning up.
const (
	CleanupVerified   Cleanup = "verified"
	CleanupUnverified Cleanup = "unverified"
)

// Node is one Kafka or ZooKeeper process.
type Node struct {
	ID     int32  `json:"id"`
	Name   string `json:"name"`
	Broker bool   `json:"broker"`
	// Controller marks a member of a KRaft quorum. With ZooKeeper, any broker may be the controller.
	Controller bool   `json:"controller"`
	ZooKeeper  bool   `json:"zookeeper,omitempty"`
	Rack       string `json:"rack,omitempty"`
	// Config is every effective setting, read back from a broker. Secrets are left out.
	Config map[string]string `json:"config,omitempty"`
	// Cluster is empty in a run with one cluster.
	Cluster string `json:"cluster,omitempty"`
}

// Topic is a topic as it was created, with every effective setting read back from the cluster.
type Topic struct {
	Name string `json:"name"`
	// Replicas holds the node IDs of each partition.
	Replicas [][]int32         `json:"replicas"`
	Config   map[string]string `json:"config"`
	// Cluster is empty in a run with one cluster.
	Cluster string `json:"cluster,omitempty"`
	// Source is nil unless a mirror copies another topic to this one.
	Source *Source `json:"source,omitempty"`
}

// Workload is what the clients did, as far as judging and explaining need it.
type Workload struct {
	// Kind is append, keyed, group, share, transaction, pipeline, java, command or application.
	Kind string `json:"kind"`
	// Client is the library or program that wrote.
	Client string `json:"client"`
	// Acks is "0", "1" or "all".
	Acks        string `json:"acks"`
	Idempotence bool   `json:"idempotence"`
	// Commit is how a group commits: "auto" or "manual", which is after processing.
	Commit string `json:"commit,omitempty"`
	// GroupProtocol is the protocol that the coordinator reported: "classic" or "consumer".
	GroupProtocol string `json:"group_protocol,omitempty"`
	// TransactionDeadline is the longest that the brokers may leave an abandoned transaction open.
	TransactionDeadline time.Duration `json:"transaction_deadline,omitempty"`
	// StartsUnknown says that the client does not report when it starts a write. Each Send.Start is then
	// only a lower bound that keeps the client's order, and says nothing of latency.
	StartsUnknown bool `json:"starts_unknown,omitempty"`
	// RecordBytes is the size of the largest record's key and value, if known.
	// It bounds what retention.bytes can excuse.
	RecordBytes int `json:"record_bytes,omitempty"`
	// UniqueKeys says that no two records share a key, so that compaction can remove none.
	UniqueKeys bool `json:"unique_keys,omitempty"`
	// SecurityProtocol and SASLMechanism are those of a secured lab's listener for clients.
	SecurityProtocol string `json:"security_protocol,omitempty"`
	SASLMechanism    string `json:"sasl_mechanism,omitempty"`
	// Settings are the other client settings that shape the figures, such as time-outs.
	Settings map[string]string `json:"settings,omitempty"`
	// Application is set if the workload was the user's own application. Acks and Idempotence are then those of its
	// least safe producer, and Acks is empty if it produced nothing.
	Application *Application `json:"application,omitempty"`
}

// Starved is the first words of the doubt that is recorded when the harness got no CPU for a while.
const Starved = "the machine was starved"

// Cell places a run in the durability matrix. A cell measures what its settings cost, so the anomalies that
// they permit do not fail it, and with acks=0 it needs no acknowledgement.
type Cell struct {
	Fault  string `json:"fault"`
	Acks   string `json:"acks"`
	MinISR int    `json:"min_isr"`
}

// Plan is the whole job that a run was part of, so that a merged report can tell what is missing.
type Plan struct {
	Suite string `json:"suite,omitempty"`
	// Entries holds the name of every run in every shard, in order.
	Entries []string `json:"entries"`
	// Setup is a digest of the job's Kafka and settings, which tells its shards from those of a job with the same runs.
	Setup string `json:"setup,omitempty"`
	// Shard counts from 1.
	Shard  int `json:"shard"`
	Shards int `json:"shards"`
	// RepeatOf is the name shared by the runs of one scenario under --repeat, whose own names end in a number.
	RepeatOf string `json:"repeat_of,omitempty"`
	// Side is "before" or "after" in a comparison, and Compared the name that both sides' runs of a case share.
	Side     string `json:"side,omitempty"`
	Compared string `json:"compared,omitempty"`
	// Strict says that a skipped run makes the job inconclusive.
	Strict bool `json:"strict,omitempty"`
}
