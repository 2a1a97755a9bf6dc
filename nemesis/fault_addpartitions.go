package nemesis

import (
	"context"
	"fmt"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
)

var addPartitionsKind = Kind{
	Name:    "add-partitions",
	New:     func() Fault { return &addPartitions{Count: 1} },
	Instant: true,
	Traits: trait.Set{
		AddsPartitions: true,
		Search: trait.Search{Openers: func(trait.Setup) []trait.Opener {
			return []trait.Opener{{Settings: &addPartitions{Count: 1}}}
		}},
	},
}

// addPartitions grows each of the workload's topics.
type addPartitions struct {
	Count int `yaml:"count" range:"1 1000"`
}

func (f *addPartitions) inject(ctx context.Context, env *Env) (injected, error) {
	wantInAll := len(env.partitions()) + f.Count*len(env.Topics)
	counts := map[string]int{}
	for _, topic := range env.Topics {
		counts[topic] = len(env.Cluster.Partitions(topic)) + f.Count
	}
	request := func(ctx context.Context) error { return env.Cluster.CreatePartitions(ctx, counts) }
	err := administer(ctx, request, func() error {
		if now := len(env.partitions()); now < wantInAll {
			return fmt.Errorf("there are %d partitions", now)
		}
		return nil
	})
	topic := env.Topics[0]
	fault := adminChange(fmt.Sprintf("add %d partitions", f.Count), history.ChangesPlacement)
	fault.prove = fixedEvidence(fmt.Sprintf("%s has %d partitions", topic, len(env.Cluster.Partitions(topic))), nil)
	return fault, err
}
