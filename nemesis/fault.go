// Package nemesis injects faults into a cluster and heals them. A fault aims at nodes by their role, and proves both
// that it took hold and that it healed.
//
// Each fault, or close family of faults, is declared in one fault_*.go file and listed in kinds.go.
// docs/adding-a-fault.md says how to write one.
package nemesis

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/app"
)

// Fault is a fault's settings, with yaml tags for the keys of its step.
type Fault interface {
	// inject returns whatever must be undone, even with an error.
	inject(ctx context.Context, env *Env) (injected, error)
}

// injected is a fault that has been put in force.
type injected struct {
	nodes   []*broker.Node
	summary string
	effects []history.Effect
	// age is how long the fault had been in force when inject returned, if an operator caused it.
	age time.Duration
	// lingers is how long the fault may go on acting after it has been undone.
	lingers time.Duration

	prove evidence
	// undo is nil if the fault was over when inject returned.
	undo   func(context.Context) error
	healed evidence
}

// evidence says what shows that a fault took hold, or healed. It is called again until it returns no error.
type evidence func(context.Context) (string, error)

// fixedEvidence returns evidence that is already known, and so gives the same answer every time.
func fixedEvidence(text string, err error) evidence {
	return func(context.Context) (string, error) { return text, err }
}

// unproven is the evidence of a fault that changed nothing.
func unproven(why string) evidence { return fixedEvidence("", errors.New(why)) }

// Env is what faults act on.
type Env struct {
	Cluster *broker.Cluster
	// Topics are the workload's. Roles such as "leader" are those of the first.
	Topics []string
	// A coordinator's role stands for those of all the Groups, or all the TransactionalIDs.
	Groups, TransactionalIDs []string
	Requests                 *Interceptor
	Members                  Members
	Random                   *rand.Rand
	// Assert records a claim that a fault has checked. One that did not hold fails the run.
	Assert func(history.Assertion)
	// Application is nil unless the workload is the user's own application.
	Application app.Control

	// nodesOfFault has the nodes of each earlier fault, by its name.
	nodesOfFault map[string][]*broker.Node
	pinned       pinnedTargets
	// migrations counts the migrate faults so far.
	migrations int
}

// constrained is a fault with settings that do not fit every cluster.
type constrained interface {
	conflict(cluster broker.Spec) (key string, err error)
}

// Conflict finds a setting of the fault that cannot work on that cluster, and returns its key.
func Conflict(fault Fault, cluster broker.Spec) (key string, err error) {
	if fault, ok := fault.(constrained); ok {
		return fault.conflict(cluster)
	}
	return "", nil
}

// versioned is a fault that not every version of Kafka can have.
type versioned interface {
	lacks(version string, cluster broker.Spec) string
}

// Lacks says why a version of Kafka cannot have the fault on that cluster, or returns an empty string.
func Lacks(fault Fault, version string, cluster broker.Spec) string {
	if fault, ok := fault.(versioned); ok {
		return fault.lacks(version, cluster)
	}
	return ""
}
