package harness

import (
	"context"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
)

// effective is the value in force of a key of the user's files, or nothing if it cannot be read back.
// For what a topic inherits, the topic is asked: a cluster-wide value outranks a broker's file in silence.
func effective(given history.Given, run history.Run) string {
	switch inherited := scenario.TopicKey(given.Key); {
	case given.Status != history.Applied:
		return ""
	case slices.Contains(given.For, "topic"):
		return run.Topics[0].Config[given.Key]
	case inherited != "":
		return run.Topics[0].Config[inherited]
	case slices.Contains(given.For, "broker"):
		return run.Nodes[0].Config[given.Key]
	}
	return ""
}

// noteElections corrects what a broker says of unclean election. A KRaft controller decides that from its own file.
func (l *load) noteElections(files broker.Files, topics ...history.Topic) {
	const key = "unclean.leader.election.enable"
	if theirs := files.Controller[key]; theirs != "" && !l.run.scenario.Cluster.ZooKeeper && l.Topic.Config[key] == "" {
		for _, topic := range topics {
			topic.Config[key] = strings.ToLower(theirs)
		}
	}
}

func forServers(given history.Given) bool {
	return slices.Contains(given.For, "broker") || slices.Contains(given.For, "controller")
}

// noteGiven records what became of the user's keys, as far as the cluster's start shows.
func (l *load) noteGiven() {
	for _, given := range l.Given {
		if given.AtFirst && given.Status == history.Applied && forServers(given.Given) && !l.run.cluster.Knows(given.Key) {
			given.Status, given.Why = history.UnknownKey, "Kafka "+l.described.Kafka+" has no such setting"
		}
		if given.AtFirst {
			given.AtStart = effective(given.Given, l.described)
		}
		l.described.Given = append(l.described.Given, given.Given)
	}
}

// compareConfig reads the effective settings again, at the end.
func (r *run) compareConfig(ctx context.Context) error {
	if err := r.cluster.Describe(ctx); err != nil {
		return err
	}
	first := r.cluster.Nodes()[0]
	for _, l := range r.loads {
		topic, err := r.cluster.DescribeTopic(ctx, l.topicNames()[0])
		if err != nil {
			return err
		}
		files := r.scenario.Cluster.Files
		if first.Upgraded() {
			files, l.described.UpgradedTo = r.scenario.Cluster.NextFiles, r.scenario.To
		}
		l.noteElections(files, topic)
		end := history.Run{Topics: []history.Topic{topic}}
		end.Nodes, end.Features = r.cluster.Described()
		l.described.Changed = history.Changes(l.described.Effective(), end.Effective())
		for i := range l.described.Given {
			given := &l.described.Given[i]
			if first.Upgraded() && !l.Given[i].AtLast || !first.Upgraded() && !l.Given[i].AtFirst {
				continue
			}
			if given.Status == history.Applied && forServers(*given) && !r.cluster.Knows(given.Key) {
				given.Status, given.Why = history.UnknownKey, "Kafka "+r.scenario.To+" has no such setting"
			}
			given.AtEnd = effective(*given, end)
		}
	}
	return nil
}
