package trait

import (
	"strings"

	"github.com/ackproof/ackproof/history"
)

// Drill says whether a drill may cause the fault on an attached cluster, and how.
type Drill struct {
	Means Means
	// OptIn is set if the fault runs on an attached cluster only when --steps names it.
	OptIn bool
	// Leadership is what becomes of the partitions that the target leads.
	Leadership Leadership
	// Do and Undo word the fault for a plan, or for an operator who causes it by hand.
	// They may hold {node} and {topic}.
	Do, Undo string
	// Effects are recorded when an operator causes the fault by hand.
	Effects []history.Effect
}

// Allowed says whether a drill may cause the fault on an attached cluster.
func (d Drill) Allowed() bool { return d.Means != LabOnly }

// NeedsHost says whether the fault needs an agent on the target's host, or else an operator.
func (d Drill) NeedsHost() bool { return d.StopsKafka() || d.Means == Firewall }

// StopsKafka says whether the fault ends the process, so that undoing it takes the inventory's start command.
func (d Drill) StopsKafka() bool { return d.Means == StopCommand || d.Means == KillSignal }

// Words returns Do and Undo for a node and the drill's topic.
func (d Drill) Words(node, topic string) (do, undo string) {
	fill := strings.NewReplacer("{node}", node, "{topic}", topic)
	return fill.Replace(d.Do), fill.Replace(d.Undo)
}

// Means is how a fault is caused on an attached cluster, which decides the rights that the drill needs.
type Means int

const (
	// LabOnly faults are refused on an attached cluster.
	LabOnly Means = iota
	// OwnConnection faults touch only the drill's own clients.
	OwnConnection
	// AdminRequest faults need Alter on the cluster.
	AdminRequest
	// StopCommand faults run the inventory's stop command.
	StopCommand
	// KillSignal faults send SIGKILL.
	KillSignal
	// Firewall faults add nftables rules on the target's host.
	Firewall
)

// Leadership is what becomes of the partitions that a fault's target leads.
type Leadership int

const (
	// FailsOver means that the node leaves the cluster and the quorum, and the controller elects other leaders.
	FailsOver Leadership = iota
	// HandedOver means that the node gives up its partitions before it leaves.
	HandedOver
	// BlackedOut means that only the client port is cut. The broker keeps its partitions and its vote in the quorum,
	// so clients cannot reach those partitions until the fault is undone.
	BlackedOut
)

// Role is a target that names nodes by what they do. A drill must know beforehand which nodes it could fall on.
type Role struct {
	// OnBrokers and OnVoters say which nodes can have the role.
	OnBrokers, OnVoters bool
	// ActiveController is set if the role is that of the cluster's controller. With ZooKeeper, a broker has it.
	ActiveController bool
	// WholeRack is set if the role is that of all the brokers in one rack. Any other role is one node's.
	WholeRack bool
	// Words name the node in a plan, where the role's own name would not do. They may hold {topic}.
	Words string
}

// DrillRoles are the roles that a drill may aim at on an attached cluster. Any other target must be a node's name.
var DrillRoles = map[string]Role{
	"leader":             {OnBrokers: true, Words: "the leader of {topic}-0"},
	"follower":           {OnBrokers: true},
	"controller":         {OnVoters: true, ActiveController: true, Words: "the active controller"},
	"standby-controller": {OnVoters: true},
	"leader-rack": {
		OnBrokers: true, WholeRack: true, Words: "every broker in the rack of the leader of {topic}-0",
	},
	"rack": {OnBrokers: true, WholeRack: true},
}

// IsActiveController says whether a target names the active controller.
func IsActiveController(target string) bool { return DrillRoles[target].ActiveController }

// Fits says whether a node can have the role.
func (r Role) Fits(n history.Node, zooKeeper bool) bool {
	onBrokers := r.OnBrokers || r.ActiveController && zooKeeper
	return onBrokers && n.Broker || r.OnVoters && n.Controller
}
