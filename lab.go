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

// recoveryTimeout is how long a lab may take to heal.
const recoveryTimeout = 2 * time.Minute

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
	topic := cmp.Or(options.Topic, "ackproof")
	where := options.Kafka.where(t)
	cluster := broker.Spec{Brokers: options.Brokers, Controllers: options.Controllers, Config: options.Config}
	overrides := scenario.Overrides{Kafka: where.Kafka}
	s, err := scenario.ForLab("LabOptions", cluster, scenario.Topic{Partitions: options.Partitions}, overrides)
	must(t, errors.Join(err, broker.CheckTopicName(topic)))
	session, err := harness.Up(t.Context(), where.Runtime, s, topic, testLog{t})
	if errors.Is(err, harness.ErrCannotRun) {
		options.Kafka.cannotRun(t, err.Error())
	}
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(session.Failure(), session.Close())) })
	return &Lab{t: t, session: session, topic: topic}
}

// Bootstrap lists the brokers' addresses on 127.0.0.1. Any client can use them.
func (l *Lab) Bootstrap() []string { return l.session.Bootstrap() }

// Topic is the name of the lab's topic, whose partition 0 decides which brokers "leader" and "follower" name.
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
		ctx, cancel := context.WithTimeout(context.Background(), recoveryTimeout)
		defer cancel()
		record, err := injected.Heal(ctx)
		must(l.t, err)
		switch {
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
	ctx, cancel := context.WithTimeout(l.t.Context(), recoveryTimeout)
	defer cancel()
	must(l.t, l.session.AwaitHealthy(ctx))
}
