package nemesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/trait"
)

const (
	migrationTimeout = 2 * time.Minute
	// metadataTimeout is how long a broker may take to learn what the controller knows.
	metadataTimeout = 15 * time.Second
)

var migrateKind = Kind{
	Name:    "migrate",
	New:     func() Fault { return &migrate{To: "kraft"} },
	Instant: true,
	Traits: trait.Set{Migrates: true, Search: trait.Search{Openers: func(setup trait.Setup) []trait.Opener {
		if !setup.CanMigrate || setup.EarlierFaults > 0 {
			return nil
		}
		// In this phase both ZooKeeper and the controllers run, so every later fault still has its target.
		return []trait.Opener{{Settings: &migrate{To: "dual-write"}}}
	}}},
}

// phaseNames has the word for each backend.Phase.
var phaseNames = []string{"zookeeper", "dual-write", "kraft-brokers", "kraft"}

// phaseMarks says what sets each backend.Phase apart.
var phaseMarks = []string{
	"no KRaft controller runs",
	"a controller logged that it had copied ZooKeeper's metadata",
	"every broker runs without ZooKeeper",
	"ZooKeeper is stopped",
}

// migrate takes a cluster from ZooKeeper towards KRaft, or back, one phase after another as Kafka's manual says.
// It also checks that the settings, quotas, users and ACLs are the same afterwards.
type migrate struct {
	To string `yaml:"to" oneof:"zookeeper dual-write kraft-brokers kraft"`
}

func (*migrate) conflict(cluster broker.Spec) (string, error) {
	if !cluster.ZooKeeper {
		return "fault", errors.New("migrate needs a cluster that starts on ZooKeeper; set cluster.zookeeper to true")
	}
	return "", nil
}

// phase is that of the brokers, which every step of a migration leaves alike.
func (e *Env) phase() backend.Phase {
	switch spec := e.Cluster.Spec(); {
	case spec.Migrates:
		return e.Cluster.Lab().Phase(e.Cluster.Brokers()[0].ID)
	case spec.ZooKeeper:
		return backend.OnZooKeeper
	default:
		return backend.OnKRaft
	}
}

func (e *Env) onZooKeeper() bool { return e.phase() == backend.OnZooKeeper }

func (f *migrate) inject(ctx context.Context, env *Env) (injected, error) {
	from, to := env.phase(), backend.Phase(slices.Index(phaseNames, f.To))
	fault := adminChange(fmt.Sprintf("migrate from the phase %s to %s", phaseNames[from], f.To), history.StopsProcess)
	switch {
	case !env.Cluster.Spec().Migrates:
		return fault, errors.New("only a scenario's lab has the controllers for a migration")
	case from == to:
		return fault.unneeded("the cluster is in that phase already"), nil
	case from == backend.OnKRaft:
		return fault, errors.New("there is no way back once the migration is finalized")
	}
	fault.nodes = env.Cluster.Brokers()
	m := migration{Env: env, lab: env.Cluster.Lab()}
	before, err := m.addAndListMetadata(ctx)
	for err == nil && env.phase() != to {
		if env.phase() < to {
			err = m.advance(ctx)
		} else {
			err = m.rollBack(ctx)
		}
	}
	if err != nil {
		return fault, err
	}
	fault.prove = fixedEvidence(m.proof(ctx, to))
	return fault, m.compareMetadata(ctx, before, f.To)
}

// migration holds what the phases of a migration share.
type migration struct {
	*Env
	lab backend.Lab
}

func (m migration) controllers() []*broker.Node {
	return m.nodesWhere(func(n *broker.Node) bool { return n.Controller })
}

// advance goes on to the next phase.
func (m migration) advance(ctx context.Context) error {
	next := m.phase() + 1
	switch next {
	case backend.DualWrite:
		if err := m.switchAll(ctx, m.controllers(), next); err != nil {
			return err
		}
		if err := m.rollTo(ctx, m.Cluster.Brokers(), next); err != nil {
			return err
		}
		return m.await(ctx, func() error {
			if !m.lab.MetadataMigrated() {
				return errors.New("no controller has copied ZooKeeper's metadata")
			}
			return m.Cluster.Unhealthy()
		})
	case backend.KRaftBrokers:
		return m.rollTo(ctx, m.Cluster.Brokers(), next)
	default:
		if err := m.rollTo(ctx, m.controllers(), next); err != nil {
			return err
		}
		for _, n := range m.Cluster.Brokers() { // Their settings do not change, so they need no restart.
			if err := m.lab.SetPhase(ctx, n.ID, next); err != nil {
				return err
			}
		}
		return m.switchAll(ctx, m.nodesWhere(func(n *broker.Node) bool { return n.ZooKeeper }), next)
	}
}

// rollBack returns to the phase before.
func (m migration) rollBack(ctx context.Context) error {
	previous := m.phase() - 1
	if previous == backend.OnZooKeeper {
		if err := m.switchAll(ctx, m.controllers(), previous); err != nil {
			return err
		}
		if err := m.lab.ReturnControlToZooKeeper(ctx); err != nil {
			return err
		}
		if err := m.await(ctx, m.Cluster.Unhealthy); err != nil {
			return err
		}
	}
	return m.rollTo(ctx, m.Cluster.Brokers(), previous)
}

func (m migration) await(ctx context.Context, check func() error) error {
	ctx, cancel := clock.WithTimeout(ctx, migrationTimeout)
	defer cancel()
	return broker.Await(ctx, check)
}

// rollTo restarts nodes in a phase, one at a time.
func (m migration) rollTo(ctx context.Context, nodes []*broker.Node, phase backend.Phase) error {
	setPhase := func(n *broker.Node) error { return m.lab.SetPhase(ctx, n.ID, phase) }
	_, err := m.roll(ctx, nodes, broker.Terminate, setPhase)
	return err
}

// switchAll is for nodes that the phase starts, or that it stops for good.
func (m migration) switchAll(ctx context.Context, nodes []*broker.Node, phase backend.Phase) error {
	stopped := takeDown(ctx, nodes, broker.Terminate)
	var err error
	for _, n := range nodes {
		err = errors.Join(err, m.lab.SetPhase(ctx, n.ID, phase))
	}
	return errors.Join(err, stopped.undo(context.WithoutCancel(ctx)))
}

// proof asks the cluster itself who controls it.
func (m migration) proof(ctx context.Context, phase backend.Phase) (proof string, err error) {
	err = m.await(ctx, func() error {
		controller := m.Cluster.Node(m.Cluster.ActiveController().ID)
		if controller == nil || controller.Broker != (phase == backend.OnZooKeeper) {
			return errors.New("the active controller is not of the kind that this phase has")
		}
		proof = controller.Name + " is the active controller"
		return m.Cluster.Unhealthy()
	})
	return proof + ", and " + phaseMarks[phase], err
}

// addAndListMetadata gives the present phase metadata of its own, so that a rollback must keep what dual-write wrote.
func (m migration) addAndListMetadata(ctx context.Context) (metadata []string, err error) {
	ctx, cancel := clock.WithTimeout(ctx, adminTimeout)
	defer cancel()
	m.migrations++
	name := fmt.Sprintf("before-migration-step-%d", m.migrations)
	if err := m.lab.AddMetadata(ctx, name); err != nil {
		return nil, err
	}
	// The brokers learn of a change one by one, so the list counts only when all agree.
	err = broker.Await(ctx, func() error {
		for i, n := range m.Cluster.Brokers() {
			known, err := m.lab.Metadata(ctx, n.ID)
			if err != nil {
				return err
			}
			if i > 0 && !slices.Equal(known, metadata) {
				return errors.New("the brokers do not agree on the cluster's settings")
			}
			metadata = known
		}
		return nil
	})
	return metadata, err
}

// compareMetadata fails the run if a broker lacks anything from before. It is an error if a broker cannot be asked.
func (m migration) compareMetadata(ctx context.Context, before []string, phase string) error {
	waiting, cancel := clock.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	_ = broker.Await(waiting, func() error { // This only gives the brokers time. The reading below decides.
		lack, err := m.findLack(waiting, before)
		if lack != "" {
			return errors.New(lack)
		}
		return err
	})
	reading, cancel := clock.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	lack, err := m.findLack(reading, before)
	if err != nil {
		return err
	}
	m.Assert(history.Assertion{
		Claim:    "settings, quotas, users and ACLs are kept in the phase " + phase,
		Held:     lack == "",
		Observed: cmp.Or(lack, fmt.Sprintf("every broker has all %d", len(before))),
	})
	return nil
}

// findLack says which broker lacks which of the wanted lines of metadata, or returns an empty string.
func (m migration) findLack(ctx context.Context, wanted []string) (string, error) {
	for _, n := range m.Cluster.Brokers() {
		known, err := m.lab.Metadata(ctx, n.ID)
		if err != nil {
			return "", err
		}
		if missing := without(wanted, known...); len(missing) > 0 {
			return n.Name + " lacks " + text.Listed(missing), nil
		}
	}
	return "", nil
}
