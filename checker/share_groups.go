package checker

import (
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/workloadkind"
)

// A share group's start offset takes the place of a committed offset: Kafka delivers nothing below it again.

// defaultDeliveryLimit is Kafka's group.share.delivery.count.limit.
const defaultDeliveryLimit = 5

// judgesShareGroup says that the history has all the work of a share group that started at the log's beginning.
func (x *index) judgesShareGroup() bool { return x.history.Workload.Kind == workloadkind.Share }

// noteDelivery counts how often the members of a share group received a write.
func (x *index) noteDelivery(id writeID) { put(&x.deliveries, id, x.deliveries[id]+1) }

// checkShareDeliveries settles the records that a share group did not process and that are no anomaly, so that
// findUnprocessed reports only the others.
func (c *check) checkShareDeliveries(g *groupLog, table workTable) {
	start := c.highestCommitted(g)
	spare := c.deliveriesLeftByFaults()
	var waiting, givenUp int64
	for _, e := range g.log.final.all() {
		w := c.writes.at(e.write)
		switch {
		case c.processed(table, e.write) || w.is(sentinel) || g.log.isCorrupt(e.offset):
		case e.offset >= start:
			if w.acked() {
				waiting++
			}
		case c.deliveries[e.write] >= spare:
			table.at(e.write).done = true
			givenUp++
		}
	}
	about := reason.Reason{Code: reason.ShareGroupNotJudged, Partitions: []string{g.log.id.String()}}
	if waiting > 0 {
		c.doubtAbout(about, "Share group %s had yet to process %s of %s when the run ended.",
			g.name, text.Counted(waiting, "acknowledged record"), g.log.id)
	}
	if givenUp > 0 {
		c.doubtAbout(about, "Share group %s passed over %s of %s, and Kafka may have reached "+
			"group.share.delivery.count.limit for each.", g.name, text.Counted(givenUp, "record"), g.log.id)
	}
}

// deliveriesLeftByFaults is how often Kafka must have delivered a record before it may give up on it. An attempt
// whose reply reached no member counts towards the limit too. Each fault can cost one, and a slow network any number.
func (x *index) deliveriesLeftByFaults() int64 {
	limit := int64(defaultDeliveryLimit)
	if run := x.history.Run; run != nil {
		for _, node := range run.Nodes {
			limit = settings(node.Config).number("group.share.delivery.count.limit", limit)
		}
	}
	faults := x.history.Faults()
	if slices.ContainsFunc(faults, func(f history.Fault) bool { return f.Has(history.SlowsNetwork) }) {
		return 0
	}
	return limit - int64(len(faults))
}

func (c *check) doubtShareGroups() {
	var groups []string
	for _, client := range c.history.Clients {
		if client.ShareGroup != "" {
			groups = append(groups, client.ShareGroup)
		}
	}
	slices.Sort(groups)
	groups = slices.Compact(groups)
	if len(groups) == 0 {
		return
	}
	c.notChecked("poll-rewind and poll-skip in share group %s: its members receive records in no fixed order.",
		text.Listed(groups))
	if c.judgesShareGroup() {
		c.notChecked("lost-commit in share group %s: a record that is delivered again is only counted.",
			text.Listed(groups))
		groups = slices.DeleteFunc(groups, c.hasEveryPartition)
	}
	if len(groups) > 0 {
		c.doubt(reason.ShareGroupNotJudged, "ackproof cannot judge whether share group %s received every record.",
			text.Listed(groups))
	}
}

// hasEveryPartition says that the history shows the group's work or its start offset in each partition.
func (x *index) hasEveryPartition(group string) bool {
	partitions := 0
	for _, g := range x.groups {
		if g.name == group {
			partitions++
		}
	}
	return partitions == len(x.logs)
}
