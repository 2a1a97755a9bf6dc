package harness

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/nemesis"
)

// Session is a lab that serves the user's own clients, with faults caused by hand. Nothing is recorded or judged.
type Session struct {
	*broker.Cluster
	scenario *scenario.Scenario
	topic    string

	mu      sync.Mutex
	nemesis *nemesis.Nemesis
	faults  int
}

// Up starts the cluster of a scenario.ForLab, and creates one topic. Close the session.
func Up(ctx context.Context, runtime string, s *scenario.Scenario, topic string, progress Progress) (*Session, error) {
	runner := Runner{Runtime: runtime, Progress: progress}
	return runner.Up(ctx, s, topic)
}

// Up is the function of that name, on the runner's runtime and testbed.
func (r *Runner) Up(ctx context.Context, s *scenario.Scenario, topic string) (*Session, error) {
	lab, err := r.testbed().OpenLab(ctx, r.Runtime, s.Kafka, "")
	if err != nil {
		return nil, err
	}
	return startSession(ctx, lab, s, topic, r.Progress)
}

func startSession(
	ctx context.Context, lab testbed.Lab, s *scenario.Scenario, topic string, progress Progress,
) (*Session, error) {
	if err := checkVersion(s, lab.Version()); err != nil {
		return nil, err
	}
	j := newJournal(progress)
	cluster := lab.NewCluster(s.Cluster, broker.Discard{})
	err := startLabCluster(ctx, lab, cluster, progress)
	if errors.Is(err, broker.ErrNoDisks) && cluster.Close() == nil {
		progress.Note("disk faults will not work: " + err.Error())
		s.Cluster.Disks = false
		cluster = lab.NewCluster(s.Cluster, broker.Discard{})
		err = startLabCluster(ctx, lab, cluster, progress)
	}
	if err != nil {
		return nil, errors.Join(err, cluster.Close())
	}
	created, err := createHealthyTopic(ctx, cluster, s.Cases[0].Topic.Spec(topic, s.Cluster))
	if err != nil {
		return nil, errors.Join(err, cluster.Close())
	}
	for _, note := range labNotes(s, created) {
		progress.Note(note)
	}
	requests, _ := interceptRequests(cluster) // Closing the cluster stops it.
	env := nemesis.Env{Cluster: cluster, Requests: requests, Random: rand.New(rand.NewPCG(rand.Uint64(), 0))}
	return &Session{Cluster: cluster, scenario: s, topic: topic, nemesis: nemesis.New(env, j.now, j.fault)}, nil
}

func createHealthyTopic(ctx context.Context, cluster *broker.Cluster, spec broker.TopicSpec) (history.Topic, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	created, err := cluster.CreateTopics(ctx, spec)
	if err != nil {
		return history.Topic{}, err
	}
	return created[0], cluster.AwaitHealthy(ctx)
}

// Injected is a fault in a session.
type Injected struct {
	session *Session
	name    string
	// Instant faults are already over.
	Instant bool
	Summary string
	Nodes   []string
}

// Inject causes a fault, given as the keys and values of its step. Roles are those of the topic, or of the
// session's own if that is empty. A mistake in the keys is a *scenario.Error.
func (s *Session) Inject(ctx context.Context, topic string, keys [][2]string) (*Injected, error) {
	step, err := s.scenario.ParseFault("inject", keys)
	if err != nil {
		return nil, err
	}
	if topic == "" {
		topic = s.topic
	}
	if len(s.Partitions(topic)) == 0 {
		return nil, &scenario.Error{File: "inject", Problem: fmt.Sprintf("the lab has no topic %q", topic)}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults++
	name := fmt.Sprintf("fault %d", s.faults)
	s.nemesis.UseTopic(topic)
	if err := s.nemesis.Inject(ctx, step.Kind.Name, name, step.Fault); err != nil {
		return nil, err
	}
	record := s.nemesis.Follow(name)(endedContext())
	return &Injected{
		session: s,
		name:    name,
		Instant: step.Kind.Instant,
		Summary: record.Summary,
		Nodes:   record.Nodes,
	}, nil
}

// endedContext is for calls that are not to wait.
func endedContext() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// Heal undoes the fault, and returns its record once it has proven that it healed or ctx has ended.
func (f *Injected) Heal(ctx context.Context) (history.Fault, error) {
	s := f.session
	s.mu.Lock()
	err := s.nemesis.Heal(ctx, f.name)
	outcome := s.nemesis.Follow(f.name)
	s.mu.Unlock()
	return outcome(ctx), err
}

// Close heals every fault and removes the lab.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.nemesis.Close(endedContext()) // The nodes are about to go, and their faults with them.
	return s.Cluster.Close()
}
