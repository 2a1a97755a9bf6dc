package drill

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/clock"
)

// Heal undoes whatever any drill left on the inventory's hosts and, given a bootstrap address, in the cluster.
// No rail stands in its way, and it needs nothing from the machine that ran the drill.
func (t Target) Heal(ctx context.Context) (done []string, err error) {
	clean := true
	if t.Inventory != nil {
		hands := crewOf(t.Inventory)
		done, clean = hands.sweep(ctx)
		hands.close()
	} else {
		done = append(done, "No host was looked at; that needs --inventory.")
	}
	if t.Bootstrap == nil {
		done = append(done, "The topic "+ownTopic+" was not looked for; that needs --bootstrap.")
	} else if said, err := t.release(ctx); err != nil {
		done, clean = append(done, fmt.Sprintf("The topic %s was NOT seen to be gone: %v.", ownTopic, err)), false
	} else {
		done = append(done, said)
	}
	if !clean {
		return done, broker.ErrLeftovers
	}
	return done, nil
}

// release leaves a live drill its topic. If that were deleted and made anew, the drill would find its writes lost.
func (t Target) release(ctx context.Context) (string, error) {
	s, err := t.visit(ctx)
	if err != nil {
		return "", err
	}
	defer s.close()
	if t.Inventory != nil && t.Inventory.ClusterID != s.clusterID || t.Confirm != "" && t.Confirm != s.clusterID {
		return "", fmt.Errorf("--bootstrap leads to another cluster, %s", s.clusterID)
	}
	if p, err := listPartitions(ctx, s.client); err != nil || !p.hasTopic() {
		return "The cluster has no topic " + ownTopic + ".", err
	}
	before := s.endOffsets(ctx)
	clock.Sleep(ctx, 3*time.Second)
	for partition, end := range s.endOffsets(ctx) {
		if was, answered := before[partition]; answered && end > was {
			return "A drill is still writing to " + ownTopic + ", so the topic stays. That drill removes it when it ends.", nil
		}
	}
	return "The topic " + ownTopic + " was deleted.", s.deleteTopic(ctx)
}

// endOffsets has the partitions that answer.
func (s *site) endOffsets(ctx context.Context) map[int32]int64 {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	listed, _ := s.admin.ListEndOffsets(ctx, ownTopic) // a broker that was just started may not answer yet
	offsets := map[int32]int64{}
	listed.Each(func(end kadm.ListedOffset) {
		if end.Err == nil {
			offsets[end.Partition] = end.Offset
		}
	})
	return offsets
}
