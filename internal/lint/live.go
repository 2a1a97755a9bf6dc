package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/internal/clientauth"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/survey"
	"github.com/ackproof/ackproof/internal/text"
)

// liveJudge holds what the rules share for a cluster's effective values, whether they were asked for just now, imported,
// or printed by Kafka's tools.
type liveJudge struct {
	*findings
	*kafkaconf.Snapshot
	target  Version // to check removed keys against, if given
	running Version // the cluster's own, else the target
	racks   map[int32]string
}

// Cluster judges a live cluster by its effective values, without changing it. A target that is not the zero Version
// also finds the keys that it has removed.
func Cluster(ctx context.Context, target Version, auth clientauth.Settings, bootstrap ...string) (*Result, error) {
	snapshot, err := survey.Take(ctx, auth, bootstrap...)
	if err != nil {
		return nil, err
	}
	return judgeLive(snapshot, target), nil
}

func judgeLive(s *kafkaconf.Snapshot, target Version) *Result {
	all := &findings{unknown: len(s.Brokers) == 0}
	all.snapshot(s, target)
	kafka := ""
	if target.given() {
		kafka = target.String()
	}
	return all.result(kafka, describedScope(s, nil))
}

// describedScope says what was judged of a cluster, and which kinds of settings the other files added.
func describedScope(s *kafkaconf.Snapshot, inFiles []string) string {
	scope := text.Counted(len(s.Brokers), "broker") + " and " + text.Counted(len(s.Topics), "topic")
	if len(inFiles) == 0 {
		return scope + ", but no clients or dedicated controllers"
	}
	return scope + ", and the other files' " + strings.Join(inFiles, ", ") + " settings"
}

// savedSnapshot judges an import or the output of Kafka's tools, and leaves the other files to the rules for files.
func (j *fileJudge) savedSnapshot(target Version) {
	c, s := j.config, j.config.Snapshot
	if s == nil {
		return
	}
	j.snapshot(s, target)
	j.unknown = j.unknown || len(s.Cluster.Unread) > 0 || len(s.JudgedBrokers())+len(s.Topics) == 0
	fromOtherFile := func(setting kafkaconf.Setting) bool { return !s.Holds(setting.File) }
	c.Nodes = slices.DeleteFunc(c.Nodes, func(n kafkaconf.Node) bool {
		return s.Holds(n.File) && !slices.ContainsFunc(n.Settings, fromOtherFile)
	})
	c.Topics = slices.DeleteFunc(c.Topics, func(t kafkaconf.Topic) bool { return s.Holds(t.File) })
}

// snapshot adds the findings for a cluster's effective values.
func (all *findings) snapshot(s *kafkaconf.Snapshot, target Version) {
	j := &liveJudge{findings: all, Snapshot: s, target: target, running: target, racks: map[int32]string{}}
	if own, err := ParseVersion(s.Cluster.Kafka); err == nil {
		j.running = own
	}
	for _, broker := range s.JudgedBrokers() {
		j.racks[broker.ID] = broker.Rack
		j.broker(broker)
	}
	for _, topic := range s.Topics {
		j.topic(topic)
	}
	j.leaderSkew()
	if count := s.Cluster.Controllers; !s.Cluster.ZooKeeper && (count == 1 || count == 2) {
		j.add(kafkaconf.Setting{Key: "controller.quorum.voters"}, smallQuorum(count))
	}
}

func (j *liveJudge) onBroker(b kafkaconf.LiveBroker, at kafkaconf.Setting, f Finding) {
	if b.ID != kafkaconf.AllBrokers {
		f.Brokers = []string{strconv.Itoa(int(b.ID))}
	}
	j.add(at, f)
}

func (j *liveJudge) onTopic(t kafkaconf.LiveTopic, key string, f Finding) {
	f.Topics = []string{t.Name}
	at := t.Effective(key).Setting
	if at.File == "" {
		at.File, at.Line = t.File, t.Line
	}
	j.add(at, f)
}

func (j *liveJudge) unreadable(why string) Finding {
	j.unknown = true
	return Finding{Rule: "reading", Risk: Note, Problem: "the settings could not be read, and are not judged: " + why}
}

// factOf states a value, and says so if it is a dynamic one, which no file shows.
func factOf(e kafkaconf.Effective) string {
	fact := e.Key + " is " + e.Shown()
	switch e.Source {
	case kafkaconf.FromBroker:
		return fact + ", by a dynamic override on the broker"
	case kafkaconf.FromCluster:
		return fact + ", by a dynamic default for all brokers"
	}
	return fact
}

func internalTopicOf(t kafkaconf.LiveTopic) (internalTopic, bool) {
	at := slices.IndexFunc(internalTopics, func(internal internalTopic) bool { return internal.name == t.Name })
	return internalTopics[max(at, 0)], at >= 0
}

// asDefault makes a note of a broker's value where every existing topic has its own. The output of Kafka's tools may
// not list every topic.
func (j *liveJudge) asDefault(key string, f Finding) Finding {
	if !j.Complete() {
		return f
	}
	overriding := 0
	for _, topic := range j.Topics {
		if topic.Internal() {
			continue
		}
		if topic.Effective(key).Source != kafkaconf.FromTopic {
			return f
		}
		overriding++
	}
	if overriding > 0 {
		f.Risk, f.Problem = Note, f.Problem+". Every existing topic has its own value, so this reaches only new ones"
	}
	return f
}

// unclean is the finding for unclean election. It is only a note where the cluster is known to ignore the setting.
func (j *liveJudge) unclean(fact string) Finding {
	namesRoles := func(b kafkaconf.LiveBroker) bool { return j.OnBroker(b, "process.roles").Value != "" }
	kraft := j.Cluster.MetadataVersion != "" || slices.ContainsFunc(j.Brokers, namesRoles)
	if kraft && j.running.before(3, 9) && !j.target.atLeast(3, 9) {
		return dormantUnclean(fact)
	}
	return uncleanElection(fact, "ackproof run unclean-election")
}

func (j *liveJudge) broker(b kafkaconf.LiveBroker) {
	minISR, unclean := j.OnBroker(b, minISRKey), j.OnBroker(b, uncleanKey)
	switch {
	case b.Unread != "":
		j.onBroker(b, kafkaconf.Setting{}, j.unreadable(b.Unread))
	case minISR.Source == kafkaconf.FromUnknown || unclean.Source == kafkaconf.FromUnknown:
		j.onBroker(b, kafkaconf.Setting{}, j.unreadable("the min ISR or unclean election is not among them"))
	case b.Rack == "":
		j.onBroker(b, kafkaconf.Setting{Key: "broker.rack"}, noRack())
	}
	if minISR.Number() == 1 {
		f := minISROne(factOf(minISR), "ackproof run min-isr1-disk-loss")
		f.Fix += ", in the files of brokers and controllers, and with kafka-configs --entity-type brokers --entity-default"
		if minISR.Source == kafkaconf.FromBroker {
			f.Fix = "delete the override with kafka-configs --entity-type brokers --alter --delete-config " + minISRKey
		}
		j.onBroker(b, minISR.Setting, j.asDefault(minISRKey, f))
	}
	if unclean.Value == "true" {
		j.onBroker(b, unclean.Setting, j.asDefault(uncleanKey, j.unclean(factOf(unclean))))
	}
	if replicas := j.OnBroker(b, replicationKey); replicas.Number() == 1 || replicas.Number() == 2 {
		j.onBroker(b, replicas.Setting, Finding{
			Rule: "replication", Risk: Availability, Fix: "set default.replication.factor=3",
			Problem: factOf(replicas) + ": a new topic that is given no replica count has too few",
		})
	}
	j.futureInternalTopics(b)
	j.brokerLogDirs(b)
	j.removedKeys(b)
}

// futureInternalTopics judges the keys of Kafka's own topics, which matter only until each is created.
func (j *liveJudge) futureInternalTopics(b kafkaconf.LiveBroker) {
	for _, topic := range internalTopics {
		if slices.ContainsFunc(j.Topics, func(t kafkaconf.LiveTopic) bool { return t.Name == topic.name }) {
			continue
		}
		replicas, minISR := j.OnBroker(b, topic.replicasKey), j.OnBroker(b, topic.minISRKey)
		switch count := replicas.Number(); {
		case refusesAll(minISR.Number(), count, j.running):
			j.onBroker(b, replicas.Setting, unwritableInternalTopic(factOf(replicas), minISR.Number(), topic))
		case count == 1 || count == 2:
			j.onBroker(b, replicas.Setting, weakInternalTopic(factOf(replicas), topic.holds, "set it to 3"))
		}
		if minISR.Number() == 1 && topic.minISRKey != minISRKey {
			j.onBroker(b, minISR.Setting, weakInternalTopic(factOf(minISR), topic.holds, "set it to 2"))
		}
	}
}

// brokerLogDirs allows for a volume, because a cluster does not show its mounts.
func (j *liveJudge) brokerLogDirs(b kafkaconf.LiveBroker) {
	dirs := j.OnBroker(b, logDirsKey)
	if dirs.Value == "" {
		dirs = j.OnBroker(b, logDirKey)
	}
	for _, e := range []kafkaconf.Effective{dirs, j.OnBroker(b, metadataLogDirKey)} {
		if f, found := volatileDir(e.Setting, true); found {
			j.onBroker(b, e.Setting, f)
		}
	}
}

func (j *liveJudge) removedKeys(b kafkaconf.LiveBroker) {
	for _, values := range []kafkaconf.Values{b.Dynamic, j.Cluster.Dynamic, b.Static, j.Origin.Settings[b.ID]} {
		for _, s := range values.Settings() {
			if definition, _ := kafkaconf.InServer.Define(s.Key); j.target.dropped(definition.Removed) {
				j.onBroker(b, s, removedKey(s.Key, definition.Removed))
			}
		}
	}
}

func (j *liveJudge) topic(t kafkaconf.LiveTopic) {
	replicas, minISR, unclean := t.FewestReplicas(), t.Effective(minISRKey), t.Effective(uncleanKey)
	if why := cmp.Or(t.Unread, j.missingFrom(t)); why != "" {
		j.onTopic(t, "", j.unreadable(why))
	}
	for i := range t.Replicas {
		j.partition(t, i)
	}
	internal, isInternal := internalTopicOf(t)
	report := func(key, fact string, f Finding) {
		if isInternal && f.Risk != Note {
			f = weakInternalTopic(fact, internal.holds, f.Fix)
		}
		j.onTopic(t, key, f)
	}
	fewest := "a partition has " + text.Counted(replicas, "replica")
	if isInternal && refusesAll(minISR.Number(), replicas, j.running) {
		j.onTopic(t, "replicas", unwritableInternalTopic(fewest, minISR.Number(), internal))
		return
	}
	if replicas == 1 || replicas == 2 {
		report("replicas", fewest, fewReplicas(fewest, replicas, "add replicas with kafka-reassign-partitions, up to 3"))
	}
	if minISR.Number() == 1 {
		report(minISRKey, factOf(minISR), minISROne("the topic's "+factOf(minISR), "ackproof run min-isr1-disk-loss"))
	}
	if leavesNoSpare(minISR.Number(), replicas, j.running) {
		j.onTopic(t, minISRKey, minISRTooHigh(factOf(minISR), minISR.Number(), replicas, j.running, ""))
	}
	if unclean.Value == "true" {
		report(uncleanKey, factOf(unclean), j.unclean("the topic's "+factOf(unclean)))
	}
}

// missingFrom says what decides the topic's safety and is not known, or returns nothing.
func (j *liveJudge) missingFrom(t kafkaconf.LiveTopic) string {
	known := t.Effective(minISRKey).Source != kafkaconf.FromUnknown && t.Effective(uncleanKey).Source != kafkaconf.FromUnknown
	switch {
	case known && t.FewestReplicas() > 0:
		return ""
	case j.Complete():
		return "the cluster gave no partitions, min ISR or unclean election"
	case known:
		return "the replica count is not listed; add the output of kafka-topics --describe"
	}
	return "the values that it inherits are not listed; add the output of kafka-configs --describe --all"
}

func (j *liveJudge) partition(t kafkaconf.LiveTopic, index int) {
	replicas, minISR := t.Replicas[index], t.Effective(minISRKey).Number()
	if states := j.Origin.State[t.Name]; index < len(states) {
		if p := states[index]; p.Leader < 0 || len(p.ISR) < min(minISR, len(replicas)) {
			j.onTopic(t, "isr", Finding{
				Rule: "unavailable", Risk: Availability, Fix: "bring its brokers back",
				Problem: "a partition has no leader, or fewer in-sync replicas than its min ISR: it refuses acks=all writes now",
			})
		}
	}
	onRack, fullest := map[string]int{}, 0
	for _, id := range replicas {
		onRack[j.racks[id]]++
		fullest = max(fullest, onRack[j.racks[id]])
	}
	switch {
	case len(replicas) < 2 || onRack[""] > 0:
	case fullest == len(replicas):
		j.onTopic(t, "broker.rack", oneRack("a partition has all its replicas on rack "+j.racks[replicas[0]]))
	case rackOutageStopsWrites(len(replicas), fullest, minISR):
		fact := fmt.Sprintf("a partition is on %d racks", len(onRack))
		j.onTopic(t, "broker.rack", crowdedRack(fact, len(replicas), fullest, minISR))
	}
}

// leaderSkew compares what a broker leads with an even share of the partitions that it holds. Kafka's own topics are
// left out, since their many idle partitions would hide the rest.
func (j *liveJudge) leaderSkew() {
	if !j.Complete() {
		return
	}
	led, share := map[int32]int{}, map[int32]float64{}
	for _, topic := range j.Topics {
		if topic.Internal() {
			continue
		}
		for _, p := range j.Origin.State[topic.Name] {
			led[p.Leader]++
		}
		for _, replicas := range topic.Replicas {
			for _, id := range replicas {
				share[id] += 1 / float64(len(replicas))
			}
		}
	}
	const rounding = 1e-6
	const problem = "it leads %d partitions, where an even share is %.0f: its failure stops that many at once"
	for _, b := range j.Brokers {
		if excess := float64(led[b.ID]) - share[b.ID] + rounding; excess >= 2 && excess >= share[b.ID]/4 {
			j.onBroker(b, kafkaconf.Setting{Key: "leaders"}, Finding{
				Rule: "leader-skew", Risk: Note, Problem: fmt.Sprintf(problem, led[b.ID], share[b.ID]),
				Fix: "run a preferred election with kafka-leader-election; if the skew stays, reassign partitions",
			})
		}
	}
}
