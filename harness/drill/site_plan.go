package drill

import (
	"context"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/harness/internal/failover"
	"github.com/ackproof/ackproof/internal/site"
	"github.com/ackproof/ackproof/internal/text"
)

func (d Drill) planSites(ctx context.Context) (_ Plan, err error) {
	var sites *existingSites
	if d.Target != nil {
		if sites, err = d.connectSites(ctx); err != nil {
			return Plan{}, err
		}
		defer sites.close()
	}
	s, record, err := d.loadSiteScenario(sites)
	if err != nil {
		return Plan{}, err
	}

	plan := Plan{Version: 1, ClusterID: record.ClusterID, Load: plannedLoad(s)}
	for _, recorded := range record.Steps {
		planned := PlannedStep{Name: recorded.Name, Skipped: recorded.Skipped}
		if step, _ := findSiteStep(s.Site, recorded.Name); step != nil {
			planned.Action, planned.Undo = describeSiteStep(*step, sites)
		}
		plan.Steps = append(plan.Steps, planned)
	}
	load := fmt.Sprintf("For each step, create a topic with %s and a group, whose names start with %s, "+
		"and write %s of %s a second. Undo: delete them and their copies, on both clusters.",
		text.Counted(s.Cases[0].Topic.Partitions, "partition"), failover.Prefix,
		text.Counted(plan.Load.WritesPerSecond, "record"), formatBytes(int64(plan.Load.RecordBytes)))
	if sites == nil {
		lab := fmt.Sprintf("Start a lab of two clusters, each with %s, and MirrorMaker 2. Undo: remove it.",
			text.Counted(s.Cluster.Brokers, "broker"))
		plan.Setting = []string{lab, load}
		return plan, nil
	}

	plan.Setting = slices.Concat(
		onSite(site.Primary, []string{sites.primary.describe()}),
		onSite(site.Standby, []string{sites.standby.describe()}),
		[]string{load, "Your mirror must have the pattern " + failover.Pattern + " in its `topics` and `groups`."})
	plan.Rights = []string{
		"On both clusters, on the topics with the prefix " + failover.Prefix + ", and on their copies: " +
			"Create, Write, Read, DescribeConfigs and Delete.",
		"On both clusters, on the groups with that prefix: Read and Delete.",
		"On the standby, unless the mirror syncs the groups' offsets: Read on its checkpoints topic.",
	}
	if losesPrimary(s.Site) {
		plan.Setting = append(plan.Setting, sites.primary.describeAgents()...)
		plan.Rights = append(plan.Rights, "On both clusters, and on every topic: Describe and DescribeConfigs.")
	}
	if losesPrimary(s.Site) && !d.Target.Manual {
		plan.Rights = append(plan.Rights, "On each host of the primary: root without a password, and nftables.")
	}
	plan.Refusals = sites.check(ctx, s)
	return plan, nil
}

// describeSiteStep words a step and its undo. In a lab, sites is nil.
func describeSiteStep(step site.Step, sites *existingSites) (action, undo string) {
	const move = ", and move the drill's clients to the standby"
	loss, undo := "kill every node of the primary", "start the primary again"
	switch {
	case sites != nil && sites.primary.Manual:
		loss, undo = "ask you to take down every broker of the primary", "ask you to bring it back"
	case sites != nil:
		loss, undo = "cut every node of the primary off from all others and from ALL clients, on Kafka's ports, "+
			"in an nftables table of ackproof's own", "delete that table"
	}

	const nothing = "nothing needs to be undone"
	switch step.Kind {
	case site.Switchover:
		return "stop the drill's clients, wait for the mirror, and start them on the standby", nothing
	case site.SimulatedLoss:
		return "stop the drill's clients, and start them on the standby without waiting for the mirror", nothing
	case site.MirrorKill:
		return fmt.Sprintf("kill MirrorMaker for %s, wait for it to catch up%s", step.For, move), "start it again"
	case site.SlowLink:
		return fmt.Sprintf("delay the mirror's link by %s for %s, %s%s", step.By, step.For, loss, move), undo
	case site.CutLink:
		return fmt.Sprintf("cut the mirror's link for %s, %s%s", step.For, loss, move), undo
	case site.Failback:
		return "bring the primary back, mirror the standby to it, and move the drill's clients back", nothing
	default:
		return loss + move, undo
	}
}
