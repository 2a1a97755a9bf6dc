package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

// clusterLinter holds what the rules for a cluster's effective values share. The values come from the cluster itself,
// from an import, or from the output of Kafka's tools.
type clusterLinter struct {
	*findings
	*kafkaconf.Snapshot
	target  Version // to check removed keys against, if given
	running Version // the cluster's own, else the target
	racks   map[int32]string
}

// checkSnapshot adds the findings for a cluster's effective values.
func (all *findings) checkSnapshot(s *kafkaconf.Snapshot, target Version) {
	l := &clusterLinter{findings: all, Snapshot: s, target: target, running: target, racks: map[int32]string{}}
	if own, err := ParseVersion(s.Cluster.Kafka); err == nil {
		l.running = own
	}
	for _, broker := range s.JudgedBrokers() {
		l.racks[broker.ID] = broker.Rack
		l.checkBroker(broker)
	}
	for _, topic := range s.Topics {
		l.checkTopic(topic)
	}
	l.checkLeaderSkew()
	if count := s.Cluster.Controllers; !s.Cluster.ZooKeeper && tooFew(count) {
		l.add(kafkaconf.Setting{Key: "controller.quorum.voters"}, smallQuorum(count))
	}
}

func (l *clusterLinter) addOnBroker(b kafkaconf.LiveBroker, at kafkaconf.Setting, f Finding) {
	if b.ID != kafkaconf.AllBrokers {
		f.Brokers = []string{strconv.Itoa(int(b.ID))}
	}
	l.add(at, f)
}

func (l *clusterLinter) addOnTopic(t kafkaconf.LiveTopic, key string, f Finding) {
	f.Topics = []string{t.Name}
	at := t.Effective(key).Setting
	if at.File == "" {
		at.File, at.Line = t.File, t.Line
	}
	l.add(at, f)
}

func (l *clusterLinter) unreadable(why string) Finding {
	l.inconclusive = true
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
	if at < 0 {
		return internalTopic{}, false
	}
	return internalTopics[at], true
}

// noteIfOverridden lowers a finding about a broker's value to a note where every existing topic has its own value.
// It leaves the finding alone for the output of Kafka's tools, which may not list every topic.
func (l *clusterLinter) noteIfOverridden(key string, f Finding) Finding {
	if !l.Complete() {
		return f
	}
	overriding := 0
	for _, topic := range l.Topics {
		if topic.Internal() {
			continue
		}
		if topic.Effective(key).Source != kafkaconf.FromTopic {
			return f
		}
		overriding++
	}
	if overriding > 0 {
		f.Risk = Note
		f.Problem += ". Every existing topic has its own value, so this reaches only new ones"
	}
	return f
}

// uncleanFinding is only a note where the cluster is known to ignore the setting.
func (l *clusterLinter) uncleanFinding(fact string) Finding {
	namesRoles := func(b kafkaconf.LiveBroker) bool { return l.OnBroker(b, "process.roles").Value != "" }
	kraft := l.Cluster.MetadataVersion != "" || slices.ContainsFunc(l.Brokers, namesRoles)
	if kraft && l.running.before(3, 9) && !l.target.atLeast(3, 9) {
		return ignoredUnclean(fact)
	}
	return uncleanElection(fact, runCommand(uncleanControl))
}

func (l *clusterLinter) checkBroker(b kafkaconf.LiveBroker) {
	minISR, unclean := l.OnBroker(b, minISRKey), l.OnBroker(b, uncleanKey)
	switch {
	case b.Unread != "":
		l.addOnBroker(b, kafkaconf.Setting{}, l.unreadable(b.Unread))
	case minISR.Source == kafkaconf.FromUnknown || unclean.Source == kafkaconf.FromUnknown:
		l.addOnBroker(b, kafkaconf.Setting{}, l.unreadable("the min ISR or unclean election is not among them"))
	case b.Rack == "":
		l.addOnBroker(b, kafkaconf.Setting{Key: "broker.rack"}, noRack())
	}
	if minISR.Number() == 1 {
		f := minISROne(factOf(minISR), runCommand(minISRControl))
		f.Fix += ", in the files of brokers and controllers, " +
			"and with kafka-configs --entity-type brokers --entity-default"
		if minISR.Source == kafkaconf.FromBroker {
			f.Fix = "delete the override with kafka-configs --entity-type brokers --alter --delete-config " + minISRKey
		}
		l.addOnBroker(b, minISR.Setting, l.noteIfOverridden(minISRKey, f))
	}
	if unclean.Value == "true" {
		l.addOnBroker(b, unclean.Setting, l.noteIfOverridden(uncleanKey, l.uncleanFinding(factOf(unclean))))
	}
	if replicas := l.OnBroker(b, replicationKey); tooFew(replicas.Number()) {
		l.addOnBroker(b, replicas.Setting, Finding{
			Rule: "replication", Risk: Availability, Fix: "set default.replication.factor=3",
			Problem: factOf(replicas) + ": a new topic that is given no replica count has too few",
		})
	}
	l.checkFutureInternalTopics(b)
	l.checkBrokerLogDirs(b)
	l.checkRemovedKeys(b)
}

// checkFutureInternalTopics judges the keys of Kafka's own topics, which matter only until each is created.
func (l *clusterLinter) checkFutureInternalTopics(b kafkaconf.LiveBroker) {
	for _, topic := range internalTopics {
		if slices.ContainsFunc(l.Topics, func(t kafkaconf.LiveTopic) bool { return t.Name == topic.name }) {
			continue
		}
		replicas, minISR := l.OnBroker(b, topic.replicasKey), l.OnBroker(b, topic.minISRKey)
		switch count := replicas.Number(); {
		case refusesAll(minISR.Number(), count, l.running):
			l.addOnBroker(b, replicas.Setting, unwritableInternalTopic(factOf(replicas), minISR.Number(), topic))
		case tooFew(count):
			l.addOnBroker(b, replicas.Setting, weakInternalTopic(factOf(replicas), topic.holds, "set it to 3"))
		case leavesNoSpare(minISR.Number(), count, l.running):
			fact := factOf(minISR) + " for " + topic.name
			l.addOnBroker(b, minISR.Setting, minISRTooHigh(fact, minISR.Number(), count, l.running, ""))
		}
		if minISR.Number() == 1 && topic.minISRKey != minISRKey {
			l.addOnBroker(b, minISR.Setting, weakInternalTopic(factOf(minISR), topic.holds, "set it to 2"))
		}
	}
}

// checkBrokerLogDirs allows for a volume, because a cluster does not show its mounts.
func (l *clusterLinter) checkBrokerLogDirs(b kafkaconf.LiveBroker) {
	dirs := l.OnBroker(b, logDirsKey)
	if dirs.Value == "" {
		dirs = l.OnBroker(b, logDirKey)
	}
	for _, e := range []kafkaconf.Effective{dirs, l.OnBroker(b, metadataLogDirKey)} {
		if f, found := volatileDir(e.Setting, true); found {
			l.addOnBroker(b, e.Setting, f)
		}
	}
}

func (l *clusterLinter) checkRemovedKeys(b kafkaconf.LiveBroker) {
	for _, values := range []kafkaconf.Values{b.Dynamic, l.Cluster.Dynamic, b.Static, l.Origin.Settings[b.ID]} {
		for _, s := range values.Settings() {
			if definition, _ := kafkaconf.InServer.Define(s.Key); l.target.dropped(definition.Removed) {
				l.addOnBroker(b, s, removedKey(s.Key, definition.Removed))
			}
		}
	}
}

func (l *clusterLinter) checkTopic(t kafkaconf.LiveTopic) {
	replicas, minISR, unclean := t.FewestReplicas(), t.Effective(minISRKey), t.Effective(uncleanKey)
	if why := cmp.Or(t.Unread, l.missingFrom(t)); why != "" {
		l.addOnTopic(t, "", l.unreadable(why))
	}
	for i := range t.Replicas {
		l.checkPartition(t, i)
	}
	internal, isInternal := internalTopicOf(t)
	report := func(key, fact string, f Finding) {
		if isInternal && f.Risk != Note {
			f = weakInternalTopic(fact, internal.holds, f.Fix)
		}
		l.addOnTopic(t, key, f)
	}
	fewest := "a partition has " + text.Counted(replicas, "replica")
	if isInternal && refusesAll(minISR.Number(), replicas, l.running) {
		l.addOnTopic(t, "replicas", unwritableInternalTopic(fewest, minISR.Number(), internal))
		return
	}
	if tooFew(replicas) {
		report("replicas", fewest,
			fewReplicas(fewest, replicas, "add replicas with kafka-reassign-partitions, up to 3"))
	}
	if minISR.Number() == 1 {
		report(minISRKey, factOf(minISR), minISROne("the topic's "+factOf(minISR), runCommand(minISRControl)))
	}
	if leavesNoSpare(minISR.Number(), replicas, l.running) {
		l.addOnTopic(t, minISRKey, minISRTooHigh(factOf(minISR), minISR.Number(), replicas, l.running, ""))
	}
	if unclean.Value == "true" {
		report(uncleanKey, factOf(unclean), l.uncleanFinding("the topic's "+factOf(unclean)))
	}
}

// missingFrom says what decides the topic's safety and is not known. It is empty if nothing is missing.
func (l *clusterLinter) missingFrom(t kafkaconf.LiveTopic) string {
	known := t.Effective(minISRKey).Source != kafkaconf.FromUnknown &&
		t.Effective(uncleanKey).Source != kafkaconf.FromUnknown
	switch {
	case known && t.FewestReplicas() > 0:
		return ""
	case l.Complete():
		return "the cluster gave no partitions, min ISR or unclean election"
	case known:
		return "the replica count is not listed; add the output of kafka-topics --describe"
	}
	return "the values that it inherits are not listed; add the output of kafka-configs --describe --all"
}

func (l *clusterLinter) checkPartition(t kafkaconf.LiveTopic, index int) {
	replicas, minISR := t.Replicas[index], t.Effective(minISRKey).Number()
	if states := l.Origin.State[t.Name]; index < len(states) {
		if p := states[index]; p.Leader < 0 || len(p.ISR) < min(minISR, len(replicas)) {
			l.addOnTopic(t, "isr", Finding{
				Rule: "unavailable", Risk: Availability, Fix: "bring its brokers back",
				Problem: "a partition has no leader, or fewer in-sync replicas than its min ISR: " +
					"it refuses acks=all writes now",
			})
		}
	}
	onRack, fullest := map[string]int{}, 0
	for _, id := range replicas {
		onRack[l.racks[id]]++
		fullest = max(fullest, onRack[l.racks[id]])
	}
	switch {
	case len(replicas) < 2 || onRack[""] > 0:
	case fullest == len(replicas):
		l.addOnTopic(t, "broker.rack", oneRack("a partition has all its replicas on rack "+l.racks[replicas[0]]))
	case rackOutageStopsWrites(len(replicas), fullest, minISR):
		fact := fmt.Sprintf("a partition is on %d racks", len(onRack))
		l.addOnTopic(t, "broker.rack", crowdedRack(fact, len(replicas), fullest, minISR))
	}
}

// checkLeaderSkew compares what a broker leads with an even share of the partitions that it holds.
// Kafka's own topics are left out, since their many idle partitions would hide the rest.
func (l *clusterLinter) checkLeaderSkew() {
	if !l.Complete() {
		return
	}
	led, share := map[int32]int{}, map[int32]float64{}
	for _, topic := range l.Topics {
		if topic.Internal() {
			continue
		}
		for _, p := range l.Origin.State[topic.Name] {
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
	for _, b := range l.Brokers {
		excess := float64(led[b.ID]) - share[b.ID] + rounding
		if excess >= 2 && excess >= share[b.ID]/4 {
			l.addOnBroker(b, kafkaconf.Setting{Key: "leaders"}, Finding{
				Rule: "leader-skew", Risk: Note, Problem: fmt.Sprintf(problem, led[b.ID], share[b.ID]),
				Fix: "run a preferred election with kafka-leader-election; if the skew stays, reassign partitions",
			})
		}
	}
}
