// Package fake is a testbed for tests that need no Kafka. Its cluster only keeps states, which change at once when a
// node goes or comes back. It speaks no Kafka protocol and shows nothing about Kafka.
//
// Everything in it waits on the clock alone, so under testing/synctest a whole run takes milliseconds.
package fake

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/testbed"
)

// Testbed makes fake clusters and workloads, and logs what is done to them. The zero value behaves perfectly.
type Testbed struct {
	// Errors makes each action fail whose entry in the log starts with the key, such as "up broker-1" or "close".
	Errors map[string]error
	// OnAction is called with each entry of the log, before the action takes effect.
	OnAction func(action string)
	// OnRequest answers the requests that are sent to a node. Without it, they fail.
	OnRequest func(node int32, request kmsg.Request) (kmsg.Response, error)
	// OnClose is called when a cluster is closed, as the Leave of an attached cluster is.
	OnClose func() error
	// LostWrites is how many acknowledged writes of each partition the final read lacks.
	LostWrites int
	// FaultsShowNothing makes the kernel count nothing for any fault, so that such faults cannot be proven.
	FaultsShowNothing bool
	// NoFailover keeps a partition without a leader until its old leader is back.
	NoFailover bool
	// GroupsProcessNothing keeps every workload's count of processed records at zero.
	GroupsProcessNothing bool
	// NothingOffloaded keeps a tiered cluster's segments on its brokers.
	NothingOffloaded bool
	// MigrationLosesMetadata makes a migration lose an ACL.
	MigrationLosesMetadata bool
	// ApplicationOnlyProduces makes an application show no consumer group and no transactions.
	ApplicationOnlyProduces bool

	mu       sync.Mutex
	log      []string
	clusters []*Cluster
}

// Log lists the actions so far, such as "kill broker-1". With prefixes, it lists only those that start with one.
func (t *Testbed) Log(prefixes ...string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.log), func(action string) bool {
		matches := func(prefix string) bool { return strings.HasPrefix(action, prefix) }
		return len(prefixes) > 0 && !slices.ContainsFunc(prefixes, matches)
	})
}

// Cluster is the one that was made last.
func (t *Testbed) Cluster() *Cluster {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.clusters) == 0 {
		return nil
	}
	return t.clusters[len(t.clusters)-1]
}

// clusterWith returns the last cluster that has the topic, since several may run at once.
func (t *Testbed) clusterWith(topic string) *Cluster {
	t.mu.Lock()
	clusters := slices.Clone(t.clusters)
	t.mu.Unlock()
	for _, c := range slices.Backward(clusters) {
		c.mu.Lock()
		_, found := c.topicConfigs[topic]
		c.mu.Unlock()
		if found {
			return c
		}
	}
	return t.Cluster()
}

// do logs an action, and returns the error that the test has scripted for it.
func (t *Testbed) do(words ...string) error {
	action := strings.Join(words, " ")
	t.mu.Lock()
	t.log = append(t.log, action)
	t.mu.Unlock()
	if t.OnAction != nil {
		t.OnAction(action)
	}
	for prefix, err := range t.Errors {
		if strings.HasPrefix(action, prefix) {
			return err
		}
	}
	return nil
}

// OpenLab logs "open-lab".
func (t *Testbed) OpenLab(_ context.Context, _ string, kafka dist.Source, next string) (testbed.Lab, error) {
	if err := t.do("open-lab"); err != nil {
		return nil, err
	}
	return &lab{testbed: t, version: cmp.Or(kafka.Version, "4.4.0"), next: next}, nil
}

// NewCluster makes a cluster without a lab. With Spec.Existing it stands for an attached cluster. Start it.
func (t *Testbed) NewCluster(spec broker.Spec) *broker.Cluster {
	return (&lab{testbed: t, version: "4.3.1", next: "4.4.0"}).NewCluster(spec, broker.Discard{})
}

type lab struct {
	testbed       *Testbed
	version, next string
}

func (l *lab) Runtime() string { return "fake" }
func (l *lab) Version() string { return l.version }

func (l *lab) NewCluster(spec broker.Spec, journal broker.Journal) *broker.Cluster {
	c, public := newCluster(l, spec, journal)
	l.testbed.mu.Lock()
	defer l.testbed.mu.Unlock()
	l.testbed.clusters = append(l.testbed.clusters, c)
	return public
}

func (l *lab) WithBareNodes(_ context.Context, spec broker.Spec, fn func([]*broker.Node) error) error {
	_, public := newCluster(l, spec, broker.Discard{})
	return fn(public.Nodes())
}
