package nemesis_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/fake"
	"github.com/ackproof/ackproof/nemesis"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// settings gives every fault what it needs. The leader of partition 0 is broker-1.
const settings = `
kafka: 4.3.1
upgrade-to: 4.4.0
cluster: {brokers: 3, controllers: 3, racks: [a, b, a]}
workload: {kind: pipeline}
`

var errScripted = errors.New("scripted failure")

// fixture is a nemesis on a fake cluster with one topic.
type fixture struct {
	*testing.T
	bed      *fake.Testbed
	cluster  *broker.Cluster
	nemesis  *nemesis.Nemesis
	requests *nemesis.Interceptor
	server   *pipeBroker
	// setupActions is how many entries the testbed's log had before the test began.
	setupActions int
}

// onFake runs a test on a fake clock. It fails if the test leaves a goroutine behind.
func onFake(t *testing.T, test func(f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, bed: &fake.Testbed{}, server: &pipeBroker{}}
		f.cluster = f.bed.NewCluster(f.parse("{sleep: 1s}").Cluster)
		f.must(f.cluster.Start(t.Context()))
		_, err := f.bed.Cluster().CreateTopics(t.Context(), backend.TopicSpec{Name: "t", Partitions: 2, Replication: 3})
		f.must(err)
		f.setupActions = len(f.bed.Log())
		f.requests = nemesis.NewInterceptor(func(context.Context, string, string) (net.Conn, error) {
			return f.server.accept(), nil
		})
		env := nemesis.Env{
			Cluster:          f.cluster,
			Topics:           []string{"t"},
			Groups:           []string{"g1", "g2"},
			TransactionalIDs: []string{"x"},
			Requests:         f.requests,
			Members:          group{},
			Random:           rand.New(rand.NewPCG(1, 0)),
		}
		started := time.Now().Add(-time.Second)
		f.nemesis = nemesis.New(env, func() time.Duration { return time.Since(started) }, func(history.Fault) {})
		defer f.close()
		test(f)
	})
}

// group is a consumer group whose new member takes a second to join.
type group struct{}

func (group) RemoveMember(context.Context, bool) (string, func() func() bool, error) {
	rejoin := func() func() bool {
		started := time.Now()
		return func() bool { return time.Since(started) >= time.Second }
	}
	return "a member went", rejoin, nil
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) parse(step string) *scenario.Scenario {
	f.Helper()
	s, err := scenario.Parse("test.yaml", []byte(settings+"steps: ["+step+"]"), scenario.Overrides{})
	f.must(err)
	return s
}

// step takes a fault's kind and then its keys, as in "kill, target: follower".
func (f *fixture) step(fault string) scenario.Step {
	f.Helper()
	return f.parse("{fault: " + fault + "}").Steps[0]
}

// inject returns the fault's name.
func (f *fixture) inject(fault string) (string, error) {
	f.Helper()
	step := f.step(fault)
	return step.Name, f.nemesis.Inject(f.Context(), step.Kind.Name, step.Name, step.Fault)
}

func (f *fixture) mustInject(fault string) string {
	f.Helper()
	name, err := f.inject(fault)
	f.must(err)
	return name
}

// heal returns the fault's record, once it has proven that it healed or a minute has passed.
func (f *fixture) heal(name string) history.Fault {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	defer cancel()
	f.must(f.nemesis.Heal(ctx, name))
	return f.nemesis.Follow(name)(ctx)
}

func (f *fixture) close() {
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	defer cancel()
	if err := f.nemesis.Close(ctx); err != nil {
		f.Error(err)
	}
}

// actions lists what the faults have done to the cluster.
func (f *fixture) actions() []string { return f.bed.Log()[f.setupActions:] }
