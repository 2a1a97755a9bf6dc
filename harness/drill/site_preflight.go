package drill

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/internal/failover"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/site"
)

// check returns every refusal of a site drill that can be found without asking the hosts.
func (s *existingSites) check(ctx context.Context, drill *scenario.Scenario) []string {
	primary, standby := s.primary, s.standby
	switch {
	case primary.id == standby.id:
		return []string{fmt.Sprintf("--bootstrap and --standby lead to the same cluster, %s.", primary.id)}
	case primary.Confirm != "" && primary.Confirm != primary.id:
		return []string{primary.wrongClusterID()}
	}
	refusals := slices.Concat(
		onSite(site.Primary, primary.checkTopicRights(ctx, failover.Prefix)),
		onSite(site.Standby, standby.checkTopicRights(ctx, failover.Prefix)),
	)
	if !losesPrimary(drill.Site) {
		return refusals
	}

	refusals = slices.Concat(refusals, primary.checkInventory(), s.checkHealth(ctx))
	state, err := listPartitions(ctx, primary.kafka)
	if err != nil {
		return append(refusals, fmt.Sprintf("The primary's topics could not be listed: %v.", err))
	}
	ofAnotherDrill := func(p history.PartitionState) bool {
		return p.Topic == drillTopic || strings.HasPrefix(p.Topic, failover.Prefix)
	}
	refusals = append(refusals, state.report("Another drill is running or has died: the primary has",
		"of its topics", ofAnotherDrill)...)
	if !primary.AllowBlackout {
		all := func(history.PartitionState) bool { return true }
		const needsConsent = "The loss of the primary needs --allow-blackout, because it would black out"
		refusals = append(refusals, state.report(needsConsent, "of other topics", all)...)
	}
	return refusals
}

// checkHealth says why the primary could not come back whole, or the standby could not take over.
func (s *existingSites) checkHealth(ctx context.Context) []string {
	check := func(c *existingCluster) []string {
		state, err := c.inspect(ctx)
		if err != nil {
			return []string{fmt.Sprintf("The cluster's state could not be read: %v.", err)}
		}
		return slices.Concat(state.problems(), state.unreadable)
	}
	return slices.Concat(onSite(site.Primary, check(s.primary)), onSite(site.Standby, check(s.standby)))
}

func onSite(name string, sentences []string) []string {
	for i, sentence := range sentences {
		sentences[i] = "On the " + name + ": " + sentence
	}
	return sentences
}

// checkHosts checks that each of the primary's nodes can be isolated, as any drill does before it isolates one.
func (s *existingSites) checkHosts(ctx context.Context, drill *scenario.Scenario, progress harness.Progress) []string {
	var isolations []scenario.Step
	for _, n := range s.primary.nodes() {
		step, err := drill.ParseFault(string(site.SuddenLoss), [][2]string{{"fault", "isolate"}, {"target", n.Name}})
		if err != nil {
			return []string{err.Error() + "."}
		}
		step.Name = string(site.SuddenLoss)
		isolations = append(isolations, step)
	}
	return s.primary.reachHosts(ctx, isolations, progress)
}
