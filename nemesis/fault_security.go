package nemesis

import (
	"cmp"
	"context"
	"errors"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/security"
	"github.com/ackproof/ackproof/internal/trait"
)

var rotateCertificatesKind = Kind{
	Name:    "rotate-certificates",
	New:     func() Fault { return &rotateCertificates{aimAt("brokers")} },
	Instant: true,
	Traits:  trait.Set{Search: trait.Search{Openers: openerWhereItFits(&rotateCertificates{})}},
}

var rotatePasswordKind = Kind{
	Name:    "rotate-password",
	New:     func() Fault { return &rotatePassword{} },
	Instant: true,
	Traits:  trait.Set{ChangesPassword: true, Search: trait.Search{Openers: openerWhereItFits(&rotatePassword{})}},
}

// The search does not draw this fault, because a broker whose certificate has expired cannot start again.
var expireCertificateKind = Kind{
	Name:   "expire-certificate",
	New:    func() Fault { return &expireCertificate{aimAt("leader")} },
	Traits: trait.Set{SlowToInject: true},
}

// openerWhereItFits lists a fault, with its default settings, as an opener on the clusters that can take it.
func openerWhereItFits(fault constrained) func(trait.Setup) []trait.Opener {
	return func(setup trait.Setup) []trait.Opener {
		if _, err := fault.conflict(setup.Cluster); err != nil {
			return nil
		}
		return []trait.Opener{{}}
	}
}

func clientsUse(cluster broker.Spec) security.Listener {
	return security.ListenerFor(cluster.Security, cluster.SASLMechanism)
}

func replicationUsesTLS(cluster broker.Spec) bool {
	return security.ListenerFor(cmp.Or(cluster.InterBrokerSecurity, cluster.Security), "").TLS
}

// rotateCertificates has running brokers load new certificates, as an operator does before the old ones expire.
type rotateCertificates struct {
	aim `yaml:",inline"`
}

func (*rotateCertificates) conflict(cluster broker.Spec) (string, error) {
	if !clientsUse(cluster).TLS && !replicationUsesTLS(cluster) {
		return "fault", errors.New("rotate-certificates needs TLS; set cluster.security to ssl, mtls or sasl-ssl")
	}
	return "", nil
}

func (f *rotateCertificates) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolveBrokers(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	ctx, cancel := clock.WithTimeout(ctx, adminTimeout)
	defer cancel()
	proof, err := onEach(nodes, func(n *broker.Node) (string, error) {
		return env.Cluster.Lab().RotateCertificates(ctx, n.ID)
	})
	fault := adminChange("rotate the certificates of " + joinNames(nodes))
	fault.nodes, fault.prove = nodes, fixedEvidence(proof, nil)
	return fault, err
}

// rotatePassword changes the clients' SCRAM password. Connections that have logged in stay open.
type rotatePassword struct{}

func (*rotatePassword) conflict(cluster broker.Spec) (string, error) {
	if !clientsUse(cluster).UsesSCRAM() {
		return "fault", errors.New("rotate-password needs SCRAM; set cluster.security to sasl-ssl or sasl-plaintext, " +
			"and cluster.sasl-mechanism to one of the two SCRAMs")
	}
	return "", nil
}

func (*rotatePassword) inject(ctx context.Context, env *Env) (injected, error) {
	ctx, cancel := clock.WithTimeout(ctx, adminTimeout)
	defer cancel()
	proof, err := env.Cluster.Lab().RotatePassword(ctx)
	fault := adminChange("change the clients' password")
	fault.prove = fixedEvidence(proof, nil)
	return fault, err
}

// expireCertificate lets the certificate run out that a broker shows to the other brokers. Connections that are open
// go on working, and new ones fail. It heals by a restart with a new certificate, because Kafka refuses to reload
// a keystore for replication once the old one has expired.
type expireCertificate struct {
	aim `yaml:",inline"`
}

func (*expireCertificate) conflict(cluster broker.Spec) (string, error) {
	if !replicationUsesTLS(cluster) {
		return "fault", errors.New("expire-certificate needs TLS between the brokers; " +
			"set cluster.security to ssl, mtls or sasl-ssl")
	}
	return "", nil
}

func (f *expireCertificate) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolveBrokers(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	lab := env.Cluster.Lab()
	ctx, cancel := clock.WithTimeout(ctx, adminTimeout)
	defer cancel()
	proof, err := onEach(nodes, func(n *broker.Node) (string, error) { return lab.ExpireCertificate(ctx, n.ID) })
	return injected{
		nodes:   nodes,
		summary: "let the certificate of " + joinNames(nodes) + " for replication expire",
		effects: []history.Effect{history.CutsReplication, history.StopsProcess},
		prove:   fixedEvidence(proof, nil),
		undo: func(ctx context.Context) error {
			stopped := takeDown(ctx, nodes, broker.Terminate)
			err := doEach(nodes, func(n *broker.Node) error { return lab.RenewCertificates(ctx, n.ID) })
			return errors.Join(err, stopped.undo(ctx))
		},
		healed: answering(nodes),
	}, err
}

// resolveBrokers is resolve for a fault that means nothing on another kind of node.
func (e *Env) resolveBrokers(ctx context.Context, targets Targets) ([]*broker.Node, error) {
	nodes, err := e.resolve(ctx, targets)
	for _, n := range nodes {
		if !n.Broker {
			return nil, errors.New(n.Name + " is not a broker, and this fault is only for brokers")
		}
	}
	return nodes, err
}
