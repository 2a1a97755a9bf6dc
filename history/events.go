package history

import (
	"slices"
	"time"

	"github.com/ackproof/ackproof/internal/reason"
)

// Event is something that happened to the cluster or the run. Exactly one field besides Time and Code is set.
type Event struct {
	Time time.Duration `json:"time"`

	// Fault is recorded again at each change. A record replaces the earlier ones with the same ID.
	Fault *Fault `json:"fault,omitempty"`
	// State is a change in a partition, from the freshest view that any broker gave.
	State *PartitionState `json:"state,omitempty"`
	// View is a change in what one broker believes. A deposed leader still names itself.
	View       *View       `json:"view,omitempty"`
	Node       *NodeState  `json:"node,omitempty"`
	Controller *Controller `json:"controller,omitempty"`
	Assertion  *Assertion  `json:"assertion,omitempty"`
	Compaction *Compaction `json:"compaction,omitempty"`
	// Paused is how long the harness did not run, up to now. A pause long enough to spoil the run is a Doubt instead.
	Paused time.Duration `json:"paused,omitempty"`
	// Phase is the name of the part of the run that starts now.
	Phase string `json:"phase,omitempty"`
	// Proof is a sentence that shows that a feature of the run was at work.
	Proof string `json:"proof,omitempty"`
	// Doubt is a reason why the run cannot pass.
	Doubt string `json:"doubt,omitempty"`
	// Code names the kind of Doubt. In a history that has been read, every doubt has one.
	Code reason.Code `json:"code,omitempty"`
	// Unrecorded is why some sends may be missing, as when a client was killed. It makes the history partial.
	Unrecorded string `json:"unrecorded,omitempty"`
}

// eventLine is one line of the events file. It holds either an event or the description of a client.
type eventLine struct {
	Event
	Client *Client `json:"client,omitempty"`
}

// Fault is one injected fault, with the evidence that it took hold and healed.
type Fault struct {
	ID   int    `json:"id"`
	Kind string `json:"kind"`
	// Step is the fault's name in the scenario.
	Step    string   `json:"step,omitempty"`
	Nodes   []string `json:"nodes"`
	Summary string   `json:"summary"`
	Effects []Effect `json:"effects,omitempty"`

	Start time.Duration `json:"start"`
	// End is when the fault was undone, or zero if it never was.
	End time.Duration `json:"end,omitempty"`

	Proven bool `json:"proven"`
	// Proof is the evidence that it took hold, or why there is none.
	Proof     string `json:"proof,omitempty"`
	Healed    bool   `json:"healed"`
	HealProof string `json:"heal_proof,omitempty"`
}

// Has says whether the fault has any of the effects.
func (f Fault) Has(effects ...Effect) bool {
	return slices.ContainsFunc(f.Effects, func(e Effect) bool { return slices.Contains(effects, e) })
}

// Effect is what a fault does to its nodes, in terms that do not depend on its kind.
type Effect string

// These are the effects that a fault can have.
const (
	StopsProcess     Effect = "stops-process"
	StopsGracefully  Effect = "stops-gracefully"
	PausesProcess    Effect = "pauses-process"
	CutsClients      Effect = "cuts-clients"
	CutsReplication  Effect = "cuts-replication"
	CutsController   Effect = "cuts-controller"
	SlowsNetwork     Effect = "slows-network"
	StallsDisk       Effect = "stalls-disk"
	StallsThread     Effect = "stalls-thread"
	FailsDisk        Effect = "fails-disk"
	LosesUnsynced    Effect = "loses-unsynced-data"
	LosesDisk        Effect = "loses-all-data"
	DropsReply       Effect = "drops-reply"
	DelaysRequest    Effect = "delays-request"
	MovesLeader      Effect = "moves-leader"
	ElectsUnclean    Effect = "elects-unclean"
	CrashesConsumer  Effect = "crashes-consumer"
	RebalancesGroup  Effect = "rebalances-group"
	ChangesPlacement Effect = "changes-placement"
	// These two affect the user's application, and no node.
	KillsApplication  Effect = "kills-application"
	PausesApplication Effect = "pauses-application"
)

// PartitionState is a partition's leadership and replication, by node ID.
type PartitionState struct {
	Partition
	// Leader is None when the partition is offline.
	Leader   int32   `json:"leader"`
	Epoch    int32   `json:"epoch"`
	Replicas []int32 `json:"replicas"`
	ISR      []int32 `json:"isr"`
	ELR      []int32 `json:"elr,omitempty"`
}

// View is a partition's state as one broker reports it.
type View struct {
	Node int32 `json:"node"`
	PartitionState
}

// NodeState is a change in a node.
type NodeState struct {
	ID     int32      `json:"id"`
	Status NodeStatus `json:"status"`
	// Cluster is empty in a run with one cluster.
	Cluster string `json:"cluster,omitempty"`
}

// NodeStatus says what happened to a node's process, or whether the observer can reach it.
type NodeStatus string

// The first four come from the node's agent, the last two from the observer.
const (
	Started     NodeStatus = "started"
	Exited      NodeStatus = "exited"
	Paused      NodeStatus = "paused"
	Resumed     NodeStatus = "resumed"
	Reachable   NodeStatus = "reachable"
	Unreachable NodeStatus = "unreachable"
)

// Controller is a change of the active controller.
type Controller struct {
	// ID is None when no controller claims to lead.
	ID    int32 `json:"id"`
	Epoch int32 `json:"epoch"`
	// Gap is how long before this the last controller was last seen to lead. It is zero if none ever was.
	Gap time.Duration `json:"gap,omitempty"`
	// Cluster is empty in a run with one cluster.
	Cluster string `json:"cluster,omitempty"`
}

// Compaction says that the log cleaner was seen to have gone over all that the workload wrote to a partition.
type Compaction struct {
	Partition
	// Probes is how many offsets the harness used to see that. Its records are in no send and no read.
	Probes int64 `json:"probes"`
}

// Assertion is a scenario's claim about the cluster, and what was seen. One that did not hold fails the run.
type Assertion struct {
	Claim    string `json:"claim"`
	Held     bool   `json:"held"`
	Observed string `json:"observed"`
}
