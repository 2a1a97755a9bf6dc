package search

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// schedule is all that decides one scenario.
type schedule struct {
	workload string
	// workloadSeed picks the workload's settings.
	workloadSeed uint64
	episodes     []episode
}

// episode is a few overlapping faults, from a healthy cluster to a healthy cluster.
type episode struct {
	// opener is nil if the episode has none.
	opener *opener
	// lastReplica, unless it is nil, is the leader's fault in an episode that starts by taking every replica.
	lastReplica *lastReplicaFault
	// seeds has one for each later fault, so that a variation can keep the start of an episode and change its end.
	seeds []uint64
}

// opener is a fault that needs a healthy cluster, and so can only start an episode.
type opener struct {
	kind nemesis.Kind
	// index is its place among the Openers of that kind.
	index int
}

func (e episode) faults() int {
	if e.opener == nil {
		return len(e.seeds)
	}
	return len(e.seeds) + 1
}

// scenario builds the schedule. The result's Text is a file that holds every flag which a file can hold.
func (s *space) scenario(plan schedule, name, description string, seed int64) (*scenario.Scenario, error) {
	draft, err := s.file(s.workloadOf(plan), s.build(plan).steps).parse(name, s.overrides)
	if err != nil {
		return nil, err
	}
	outline, err := draft.Outline()
	if err != nil {
		return nil, err
	}
	outline.Description = description + howToRun(draft, seed)
	return scenario.Parse(name, outline.Text(), s.overrides)
}

func (s *space) build(plan schedule) *builder {
	b := &builder{space: s, workload: plan.workload}
	for _, e := range plan.episodes {
		b.addEpisode(e)
	}
	return b
}

func (s *space) workloadOf(plan schedule) workloadKeys {
	random := rand.New(rand.NewPCG(plan.workloadSeed, 0))
	// A broker's work grows with its requests and not its records, and a busy machine is slow to restart a broker.
	batched := workloadKeys{Kind: plan.workload, Rate: 200, Linger: new(100 * time.Millisecond)}
	unbatched := workloadKeys{Kind: plan.workload, Rate: 50, Linger: new(time.Duration(0))}
	keys := pick(random, batched, batched, unbatched)
	switch plan.workload {
	case workloads.Transaction:
		keys.Producers = 4
		keys.Rate = 200
		keys.Linger = nil
		keys.TransactionSize = 2 + random.IntN(3)
		keys.AbortEvery = pick(random, 2, 2, 3)
	case workloads.Group:
		if s.hasConsumerProtocol() {
			keys.Protocol = pick(random, "classic", "consumer")
		}
	case app.Kind:
		keys = workloadKeys{Rate: 300} // A file cannot hold an application, which comes from the command line.
	case workloads.Append:
		keys.Compression = pick(random, "none", "lz4")
	}
	if (workloads.Spec{Kind: plan.workload}).Transactional() {
		// A transaction that times out while a fault lasts has its coordinator act during that fault.
		keys.TransactionTimeout = pick(random, 5*time.Second, 5*time.Second, 10*time.Second)
	}
	readsInOrder := plan.workload != workloads.Share && plan.workload != app.Kind
	if readsInOrder && s.hasFollowerRack() && random.IntN(3) == 0 {
		keys.Rack = followerRack
	}
	return keys
}

// hasConsumerProtocol says whether the cluster is sure to have the group protocol of KIP-848.
func (s *space) hasConsumerProtocol() bool {
	if !s.kafka.ReleaseIsKnown() {
		return false
	}
	level, isSet := s.cluster.Features["group.version"]
	return dist.AtLeast(s.kafka.Release(), "4.0") && (!isSet || level > 0)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// howToRun is a sentence with the flags that a scenario file cannot hold.
func howToRun(s *scenario.Scenario, seed int64) string {
	argv := []string{"--seed", strconv.FormatInt(seed, 10)}
	flags := append(s.Kafka.Flag(), s.Flags()...)
	for i, flag := range flags {
		if slices.Contains([]string{"--image", "--kafka-home", "--config", "--to-config"}, flag) {
			argv = append(argv, flag, flags[i+1])
		}
	}
	if application := s.Overrides.Application; application != nil {
		argv = append(argv, application.Flags()...)
	}
	return " Run it with " + text.Shell(argv...) + "."
}
