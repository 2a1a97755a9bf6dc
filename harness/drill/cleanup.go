package drill

import (
	"context"
	"fmt"
	"strings"

	"github.com/ackproof/ackproof/broker"
)

// cleanUp undoes whatever is left on the hosts, deletes the drill's topic, and keeps the proof of both.
// Only the drill that created the topic may call it.
func (c *existingCluster) cleanUp() error {
	ctx := context.Background()
	proof, clean := c.hosts.heal(ctx)
	if c.Containers != nil {
		proof, clean = c.found.heal(ctx)
	}
	if err := c.deleteTopic(ctx); err != nil {
		clean = false
		proof = append(proof, fmt.Sprintf(
			"The topic %s was not seen to go (%v). Delete it, or run `ackproof drill --heal`.", drillTopic, err))
	} else {
		proof = append(proof, "The topic "+drillTopic+" was deleted, and the cluster no longer lists it.")
	}
	if c.Manual {
		proof = append(proof, "ackproof changed nothing on the hosts. "+
			"Each fault's own proof says whether its node was seen to answer again.")
	}
	c.cleanupProof = proof
	if !clean {
		return fmt.Errorf("%w: %s", broker.ErrLeftovers, strings.Join(proof, " "))
	}
	return nil
}

// Heal undoes whatever any drill left on the inventory's hosts and, given a bootstrap address, in the cluster.
// No safety check can refuse it, and it needs nothing from the machine that ran the drill.
func (t Target) Heal(ctx context.Context) (done []string, err error) {
	found, err := t.awaitContainers(ctx)
	if err != nil {
		return nil, err
	}
	done, clean := t.healHosts(ctx)
	if t.Containers != nil {
		done, clean = found.heal(ctx)
	}
	outcome, err := t.deleteAbandonedTopic(ctx)
	if err != nil {
		clean = false
		outcome = fmt.Sprintf("The topic %s was NOT seen to be gone: %v.", drillTopic, err)
	}
	done = append(done, outcome)
	if !clean {
		return done, broker.ErrLeftovers
	}
	return done, nil
}

func (t Target) healHosts(ctx context.Context) (done []string, clean bool) {
	if t.Inventory == nil {
		return []string{"No host was looked at; that needs --inventory."}, true
	}
	all := t.newHosts()
	defer all.close()
	return all.heal(ctx)
}

// deleteAbandonedTopic spares the topic of a drill that is still running. If that were deleted and made anew,
// the drill would find its writes lost.
func (t Target) deleteAbandonedTopic(ctx context.Context) (outcome string, err error) {
	if t.Bootstrap == nil {
		return "The topic " + drillTopic + " was not looked for; that needs --bootstrap.", nil
	}
	c, err := t.connect(ctx)
	if err != nil {
		return "", err
	}
	defer c.close()
	inventoryDiffers := t.Inventory != nil && t.Inventory.ClusterID != c.id
	confirmationDiffers := t.Confirm != "" && t.Confirm != c.id
	if inventoryDiffers || confirmationDiffers {
		return "", fmt.Errorf("--bootstrap leads to another cluster, %s", c.id)
	}
	state, err := listPartitions(ctx, c.kafka)
	switch {
	case err != nil:
		return "", err
	case !state.hasDrillTopic():
		return "The cluster has no topic " + drillTopic + ".", nil
	case c.topicIsGrowing(ctx):
		return "A drill is still writing to " + drillTopic + ", so the topic stays. " +
			"That drill removes it when it ends.", nil
	default:
		return "The topic " + drillTopic + " was deleted.", c.deleteTopic(ctx)
	}
}
