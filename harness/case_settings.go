package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

// allowEveryoneKey is read by the authorizer, so Kafka does not list it among its settings.
const allowEveryoneKey = "allow.everyone.if.no.acl.found"

// unappliedSettings finds the scenario's settings that Kafka silently ignored, such as a misspelt key.
func unappliedSettings(spec broker.Spec, effective map[string]string, features map[string]int16) error {
	var err error
	for _, key := range slices.Sorted(maps.Keys(spec.Config)) {
		if _, known := effective[key]; known || key == allowEveryoneKey {
			continue
		}
		hint := text.DidYouMean(key, slices.Sorted(maps.Keys(effective)), "remove it")
		err = errors.Join(err, fmt.Errorf("this Kafka has no setting %s; %s", key, hint))
	}
	for name, level := range spec.Features {
		if int(features[name]) != level {
			err = errors.Join(err, fmt.Errorf("feature %s is at level %d, not %d", name, features[name], level))
		}
	}
	return err
}

// noteInitialSettings records what became of each key of the user's files, as far as the cluster's start shows.
func (c *runningCase) noteInitialSettings() {
	c.correctUncleanElection(c.run.scenario.Cluster.Files, c.description.Topics...)
	for _, setting := range c.Given {
		if setting.AtFirst {
			c.markIfUnknown(&setting.Given, c.description.Kafka)
			setting.AtStart = effectiveValue(setting.Given, c.description)
		}
		c.description.Given = append(c.description.Given, setting.Given)
	}
}

// readFinalSettings reads the effective settings again at the end, so that a change during the run is seen.
func (r *run) readFinalSettings(ctx context.Context) error {
	if err := r.cluster.Describe(ctx); err != nil {
		return err
	}
	for _, c := range r.cases {
		topic, err := r.cluster.DescribeTopic(ctx, c.topicNames()[0])
		if err != nil {
			return err
		}
		c.noteFinalSettings(topic)
	}
	return nil
}

func (c *runningCase) noteFinalSettings(topic history.Topic) {
	cluster, s := c.run.cluster, c.run.scenario
	upgraded := cluster.Nodes()[0].Upgraded()
	files, version := s.Cluster.Files, c.description.Kafka
	if upgraded {
		files, version = s.Cluster.NextFiles, s.To
		c.description.UpgradedTo = s.To
	}
	c.correctUncleanElection(files, topic)
	end := history.Run{Topics: []history.Topic{topic}}
	end.Nodes, end.Features = cluster.Described()
	c.description.Changed = history.Changes(c.description.Effective(), end.Effective())
	for i, setting := range c.Given {
		inForce := setting.AtFirst
		if upgraded {
			inForce = setting.AtLast
		}
		if inForce {
			recorded := &c.description.Given[i]
			c.markIfUnknown(recorded, version)
			recorded.AtEnd = effectiveValue(*recorded, end)
		}
	}
}

// markIfUnknown marks a server's setting that the running version of Kafka does not have.
func (c *runningCase) markIfUnknown(setting *history.Setting, version string) {
	forServers := slices.Contains(setting.For, "broker") || slices.Contains(setting.For, "controller")
	listed := setting.Key != allowEveryoneKey && !kafkaconf.SelectsFeature(setting.Key)
	if setting.Status == history.Applied && forServers && listed && !c.run.cluster.Knows(setting.Key) {
		setting.Status = history.UnknownKey
		setting.Why = "Kafka " + version + " has no such setting"
	}
}

// correctUncleanElection replaces what a broker says of unclean election with the value in the controller's file,
// because a KRaft controller decides by its own file.
func (c *runningCase) correctUncleanElection(files broker.Files, topics ...history.Topic) {
	const key = "unclean.leader.election.enable"
	onController := files.Controller[key]
	if onController == "" || c.run.scenario.Cluster.ZooKeeper || c.Topic.Config[key] != "" {
		return
	}
	for _, topic := range topics {
		topic.Config[key] = strings.ToLower(onController)
	}
}

// effectiveValue is the value in force of a key of the user's files, or empty if it cannot be read back.
// For a setting that topics inherit, the topic is asked, because a cluster-wide value overrides a broker's file.
func effectiveValue(setting history.Setting, run history.Run) string {
	topicKey := scenario.TopicKey(setting.Key)
	switch {
	case setting.Status != history.Applied || kafkaconf.SelectsFeature(setting.Key):
		return ""
	case slices.Contains(setting.For, "topic"):
		return run.Topics[0].Config[setting.Key]
	case topicKey != "":
		return run.Topics[0].Config[topicKey]
	case slices.Contains(setting.For, "broker"):
		return run.Nodes[0].Config[setting.Key]
	default:
		return ""
	}
}
