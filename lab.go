package ackproof

import (
	"cmp"
	"context"
	"errors"
	"testing"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
)

// recoveryLimit is how long a lab may take to heal.
const recoveryLimit = 2 * time.Minute

// LabOptions are the settings of StartLab. The zero value is three brokers, one controller, and a topic
// named "ackproof" with one partition, three replicas and min ISR 2.
type LabOptions struct {
	Kafka       Kafka
	Brokers     int
	Controllers int
	// Config is added to every node's server.properties.
	Config     map[string]string
	Topic      string
	Partitions int

	_ struct{}
}

// Lab is a running cluster. Like t.Fatal, its methods are for the test's own goroutine.
type Lab struct {
	t       testing.TB
	session *harness.Session
	topic   string
}

// StartLab starts a cluster, with timers short enough that a failover takes about three seconds.
// It is removed when the test ends.
func StartLab(t testing.TB, options LabOptions) *Lab {
	t.Helper()
	topic, where := cmp.Or(options.Topic, "ackproof"), options.Kafka.where(t)
	s, err := scenario.ForLab("LabOptions", broker.Spec{Brokers: options.Brokers, Controllers: options.Controllers, Config: options.Config},
		scenario.Topic{Partitions: options.Partitions}, scenario.Overrides{Kafka: where.Kafka})
	must(t, errors.Join(err, broker.CheckTopicName(topic)))
	session, err := harness.Up(t.Context(), where.Runtime, s, topic, testLog{t})
	if errors.Is(err, harness.ErrCannotRun) {
		options.Kafka.cannotRun(t, err.Error())
	}
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(session.Failure(), session.Close())) })
	return &Lab{t, session, topic}
}

// Bootstrap lists the brokers' addresses on 127.0.0.1. Any client can use them.
func (l *Lab) Bootstrap() []string { return l.session.Bootstrap() }

// Topic is the name of the lab's topic, whose partition 0 decides who "leader" and "follower" are.
func (l *Lab) Topic() string { return l.topic }

// Inject causes a fault, with the keys of its step in a scenario written as key=value:
//
//	heal := lab.Inject("delay", "target=leader", "by=200ms")
//
// heal undoes it, and stops the test unless the fault has proven both that it took hold and that it healed.
// If the test does not call heal, its clean-up does.
func (l *Lab) Inject(fault string, settings ...string) (heal func()) {
	l.t.Helper()
	keys, err := scenario.FaultKeys(fault, settings)
	must(l.t, err)
	injected, err := l.session.Inject(l.t.Context(), "", keys)
	must(l.t, err)
	healed := false
	heal = func() {
		l.t.Helper()
		if healed {
			return
		}
		healed = true
		ctx, cancel := context.WithTimeout(context.Background(), recoveryLimit)
		defer cancel()
		switch record, err := injected.Heal(ctx); {
		case err != nil:
			must(l.t, err)
		case !record.Proven:
			l.t.Fatalf("ackproof: %s did not take hold: %s", fault, record.Proof)
		case !record.Healed:
			l.t.Fatalf("ackproof: %s did not heal: %s", fault, record.HealProof)
		}
	}
	l.t.Cleanup(heal)
	return heal
}

// AwaitHealthy waits until every node answers and every partition has a leader and a full ISR.
func (l *Lab) AwaitHealthy() {
	l.t.Helper()
	ctx, cancel := context.WithTimeout(l.t.Context(), recoveryLimit)
	defer cancel()
	must(l.t, l.session.AwaitHealthy(ctx))
}
