package trait

import "github.com/ackproof/ackproof/broker"

// Search says how `ackproof explore` draws the fault. An episode is a few overlapping faults, from a healthy cluster
// to a healthy cluster.
type Search struct {
	// Weight is how often the fault is drawn within an episode, from 1 (seldom) to 5. With zero it never is.
	Weight int
	// Choices lists the ways to set the fault, of which one is drawn. It lists none where the fault cannot take hold.
	Choices func(Setup) []Choice
	Targets Targets
	// RemovesNode is set if the target drops out of the cluster, so that the next fault can be timed to the election
	// or the ISR change that follows.
	RemovesNode bool
	// RecoversLogs is set if the target recovers its logs when the fault heals, so that the next fault can hit it then.
	RecoversLogs bool
	// DropsFollowers is set if the fault, with its default settings, takes followers out of the ISR and is Harmless.
	DropsFollowers bool
	// OnLastReplica lists the ways to set the fault for a leader that is alone in its ISR. It may be nil.
	OnLastReplica func(Setup) []Choice
	// Openers lists the ways in which the fault can open an episode. It may be nil.
	Openers func(Setup) []Opener
}

// Setup is what a schedule will run on.
type Setup struct {
	Cluster broker.Spec
	// Kafka is the version, or empty if that is not yet known.
	Kafka string
	// Replication is the replication factor of the workload's topic.
	Replication int
	// Flushes is set if every write is on disk when it is acknowledged.
	Flushes bool
	// RollsSegments is set if the workload's topic starts a new segment every few seconds.
	RollsSegments bool
	// HasGroup is set if the workload has a consumer group, and CommitsOffsets if that sends OffsetCommit requests.
	HasGroup, CommitsOffsets bool
	// Commits and Aborts say how the workload ends its transactions when nothing has gone wrong.
	Commits, Aborts bool
	// Offloads is set if the workload's topic has tiered storage, and CanMigrate if the cluster can leave ZooKeeper.
	Offloads, CanMigrate bool
	// EarlierFaults is how many faults the schedule has so far.
	EarlierFaults int
}

// Settings is a pointer to a fault's struct, which the search writes as YAML. A field that is zero is left out, and so
// keeps its default. With nil, all do.
type Settings any

// Choice is one way to set a fault.
type Choice struct {
	Settings Settings
	Harm     Harm
	// Brokers is how many brokers come to that harm at once, if it is more than one.
	Brokers int
	// BrokersOnly narrows the fault's Targets for this choice.
	BrokersOnly bool
}

// Harm is the worst that a fault does to a broker's data. The search uses it to stay within what Kafka promises.
type Harm int

const (
	// LosesData means that the broker dies, and comes back with less than it acknowledged. It is the zero value, so
	// that a fault which does not declare its harm cannot cause a false alarm.
	LosesData Harm = iota
	// UncleanShutdown means that the broker dies, and keeps its data.
	UncleanShutdown
	// Harmless means that the broker keeps running, or shuts down cleanly.
	Harmless
)

// Targets says which nodes the search may aim a fault at.
type Targets int

const (
	// AnyNode includes controllers. These sync every write, so the search counts no harm to one that is no broker.
	AnyNode Targets = iota
	// BrokersOnly leaves them out. A fault that destroys synced data must, since Raft assumes that no voter forgets.
	BrokersOnly
	// OwnTargets means that the fault picks its nodes itself, and has no `target` key.
	OwnTargets
)

// Opener is a way to set a fault that needs a healthy cluster, and so can only be the first of an episode.
// It must be Harmless.
type Opener struct {
	Settings Settings
	Then     Sequel
}

// Sequel is what follows an opener.
type Sequel int

const (
	// NextFault means that the next fault follows at once.
	NextFault Sequel = iota
	// NextFaultOnSameNode aims that fault at the opener's node.
	NextFaultOnSameNode
	// HealAfterWrites heals the opener once more writes have been acknowledged, before the next fault.
	// It is not for an Instant fault.
	HealAfterWrites
	// HealLast keeps the opener in force until the cluster has recovered from the rest of the episode.
	HealLast
)
