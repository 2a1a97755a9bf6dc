package lint

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/clientauth"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

// liveJudge holds what the rules for a live cluster share.
type liveJudge struct {
	findings
	*survey
	target Version // to check removed keys against, if given
	racks  map[int32]string
}

// Cluster judges a live cluster by its effective values, without changing it. A target that is not the zero Version
// also finds the keys that it has removed.
func Cluster(ctx context.Context, target Version, auth clientauth.Settings, bootstrap ...string) (*Result, error) {
	s, err := takeSurvey(ctx, auth, bootstrap)
	if err != nil {
		return nil, err
	}
	return judgeSurvey(s, target), nil
}

func judgeSurvey(s *survey, target Version) *Result {
	j := &liveJudge{survey: s, target: target, racks: map[int32]string{}, findings: findings{unknown: len(s.brokers) == 0}}
	for _, broker := range s.brokers {
		j.racks[broker.id] = broker.rack
		j.broker(broker)
	}
	for _, topic := range s.topics {
		j.topic(topic)
	}
	j.leaderSkew()
	kafka := ""
	if target.given() {
		kafka = target.String()
	}
	return j.result(kafka, fmt.Sprintf("%s and %s, but no clients", text.Counted(len(s.brokers), "broker"), text.Counted(len(s.topics), "topic")))
}

func (j *liveJudge) onBroker(b liveBroker, key string, f Finding) {
	f.Brokers = []string{strconv.Itoa(int(b.id))}
	j.add(kafkaconf.Setting{Key: key}, f)
}

func (j *liveJudge) onTopic(t liveTopic, key string, f Finding) {
	f.Topics = []string{t.name}
	j.add(kafkaconf.Setting{Key: key}, f)
}

func (j *liveJudge) unreadable(why error) Finding {
	j.unknown = true
	return Finding{Rule: "reading", Risk: Note, Problem: fmt.Sprintf("the settings could not be read, and are not judged: %v", why)}
}

func (t liveTopic) internal() (internalTopic, bool) {
	at := slices.IndexFunc(internalTopics, func(internal internalTopic) bool { return internal.name == t.name })
	return internalTopics[max(at, 0)], at >= 0
}

// asDefault makes a note of a broker's value where every existing topic has its own.
func (j *liveJudge) asDefault(key string, f Finding) Finding {
	overriding := 0
	for _, topic := range j.topics {
		if _, internal := topic.internal(); internal {
			continue
		}
		if topic.sources[key] != kmsg.ConfigSourceDynamicTopicConfig {
			return f
		}
		overriding++
	}
	if overriding > 0 {
		f.Risk, f.Problem = Note, f.Problem+". Every existing topic has its own value, so this reaches only new ones"
	}
	return f
}

func (j *liveJudge) broker(b liveBroker) {
	if b.rack == "" {
		j.onBroker(b, "broker.rack", noRack())
	}
	if b.err != nil {
		j.onBroker(b, "", j.unreadable(b.err))
		return
	}
	if b.number(minISRKey) == 1 {
		f := minISROne(b.fact(minISRKey), "ackproof run min-isr1-disk-loss")
		f.Fix += ", in the files of brokers and controllers, and with kafka-configs --entity-type brokers --entity-default"
		j.onBroker(b, minISRKey, j.asDefault(minISRKey, f))
	}
	if b.values[uncleanKey] == "true" {
		j.onBroker(b, uncleanKey, j.asDefault(uncleanKey, uncleanElection(b.fact(uncleanKey), "ackproof run unclean-election")))
	}
	if count := b.number(replicationKey); count == 1 || count == 2 {
		j.onBroker(b, replicationKey, Finding{
			Rule: "replication", Risk: Availability, Fix: "set default.replication.factor=3",
			Problem: b.fact(replicationKey) + ": a new topic that is given no replica count has too few",
		})
	}
	for _, topic := range internalTopics {
		if slices.ContainsFunc(j.topics, func(t liveTopic) bool { return t.name == topic.name }) {
			continue // the keys matter only until it is created
		}
		if count := b.number(topic.replicasKey); count == 1 || count == 2 {
			j.onBroker(b, topic.replicasKey, weakInternalTopic(b.fact(topic.replicasKey), topic.holds, "set it to 3"))
		}
		if b.number(topic.minISRKey) == 1 && topic.minISRKey != minISRKey {
			j.onBroker(b, topic.minISRKey, weakInternalTopic(b.fact(topic.minISRKey), topic.holds, "set it to 2"))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(b.sources)) {
		if definition, _ := kafkaconf.InServer.Define(key); b.sources[key] != kmsg.ConfigSourceDefaultConfig && j.target.dropped(definition.Removed) {
			j.onBroker(b, key, removedKey(key, definition.Removed))
		}
	}
}

func (j *liveJudge) topic(t liveTopic) {
	switch {
	case t.err != nil:
		j.onTopic(t, "", j.unreadable(t.err))
	case len(t.partitions) == 0 || t.number(minISRKey) == 0:
		j.onTopic(t, "", j.unreadable(errIncomplete))
	}
	if len(t.partitions) == 0 {
		return
	}
	replicas, minISR := len(t.partitions[0].Replicas), t.number(minISRKey)
	for _, p := range t.partitions {
		replicas = min(replicas, len(p.Replicas))
		j.partition(t, p)
	}
	internal, isInternal := t.internal()
	report := func(key, fact string, f Finding) {
		if isInternal {
			f = weakInternalTopic(fact, internal.holds, f.Fix)
		}
		j.onTopic(t, key, f)
	}
	if fact := "a partition has " + text.Counted(replicas, "replica"); replicas < 3 {
		report("replicas", fact, fewReplicas(fact, replicas, "add replicas with kafka-reassign-partitions, up to 3"))
	}
	if minISR == 1 {
		report(minISRKey, t.fact(minISRKey), minISROne("the topic's "+t.fact(minISRKey), "ackproof run min-isr1-disk-loss"))
	}
	if leavesNoSpare(minISR, replicas, Version{}) {
		j.onTopic(t, minISRKey, minISRTooHigh(t.fact(minISRKey), minISR, replicas, Version{}, ""))
	}
	if t.values[uncleanKey] == "true" {
		report(uncleanKey, t.fact(uncleanKey), uncleanElection("the topic's "+t.fact(uncleanKey), "ackproof run unclean-election"))
	}
}

func (j *liveJudge) partition(t liveTopic, p kmsg.MetadataResponseTopicPartition) {
	if p.Leader < 0 || len(p.ISR) < min(t.number(minISRKey), len(p.Replicas)) {
		j.onTopic(t, "isr", Finding{
			Rule: "unavailable", Risk: Availability, Fix: "bring its brokers back",
			Problem: "a partition has no leader, or fewer in-sync replicas than its min ISR: it refuses acks=all writes now",
		})
	}
	if len(p.Replicas) < 2 {
		return
	}
	rack := j.racks[p.Replicas[0]]
	if rack != "" && !slices.ContainsFunc(p.Replicas, func(id int32) bool { return j.racks[id] != rack }) {
		j.onTopic(t, "broker.rack", oneRack("a partition has all its replicas on rack "+rack))
	}
}

// leaderSkew compares what a broker leads with an even share of the partitions that it holds. Kafka's own topics are
// left out, since their many idle partitions would hide the rest.
func (j *liveJudge) leaderSkew() {
	led, share := map[int32]int{}, map[int32]float64{}
	for _, topic := range j.topics {
		if _, internal := topic.internal(); internal {
			continue
		}
		for _, p := range topic.partitions {
			led[p.Leader]++
			for _, id := range p.Replicas {
				share[id] += 1 / float64(len(p.Replicas))
			}
		}
	}
	const rounding = 1e-6
	for _, b := range j.brokers {
		if excess := float64(led[b.id]) - share[b.id] + rounding; excess >= 2 && excess >= share[b.id]/4 {
			j.onBroker(b, "leaders", Finding{
				Rule: "leader-skew", Risk: Note, Fix: "run a preferred election with kafka-leader-election; if the skew stays, reassign partitions",
				Problem: fmt.Sprintf("it leads %d partitions, where an even share is %.0f: its failure stops that many at once", led[b.id], share[b.id]),
			})
		}
	}
}
