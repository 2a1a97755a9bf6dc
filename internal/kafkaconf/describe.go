package kafkaconf

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const onlyDynamic = "kafka-configs lists only dynamic settings unless it is given --all"

// These match the lines that kafka-configs and kafka-topics print for --describe, with spaces for their tabs.
var (
	configsHeader = regexp.MustCompile(`^(?:(All|Dynamic) c|C)onfigs for (topic|broker)s? '?([\w.-]+)'? ` +
		`are(?::|( \S*)?)$`)
	defaultsHeader = regexp.MustCompile(`^(?:Default configs? for brokers in the cluster|` +
		`Configs for (?:default broker|brokers '<default>')) are(?::|( \S*)?)$`)
	damagedHeader = regexp.MustCompile(`^((All|Dynamic) c|C)onfigs for (topic|broker)s? `)
	otherHeader   = regexp.MustCompile(`^((All|Dynamic|Default|Quota|SCRAM credential) c|C)onfigs? for .* are`)
	configsEntry  = regexp.MustCompile(`^([^\s=]+)=(.*?)\s+sensitive=(true|false)\s+synonyms=\{(?:(\w+):.*)?\}$`)
	topicHeader   = regexp.MustCompile(`^Topic:\s*([\w.-]+)\s+(TopicId:\s*\S+\s+)?PartitionCount:\s*(\d{1,9})\s+` +
		`ReplicationFactor:\s*(\d{1,4})\s+Configs:\s*(\S*?)(?:\s+MarkedForDeletion:\s*true)?$`)
	partitionLine = regexp.MustCompile(`^Topic:\s*([\w.-]+)\s+Partition:\s*\d+\s+Leader:\s*(none|-?\d{1,9})\s+` +
		`Replicas:\s*([\d,]+)\s+Isr:\s*([\d,]*)`)
	// describeMark matches a line that can only come from one of the two tools, even if it is damaged.
	describeMark = regexp.MustCompile(`^(Topic: ?\S+ (TopicId|PartitionCount|Partition):|` +
		`[^\s=#]+=.* sensitive=(true|false) synonyms=)`)
	// damagedLine matches what is left of such a line when it was cut short, wrapped, edited or garbled.
	damagedLine = regexp.MustCompile(`^Topic:|^(\w+\.)+\w+=|sensitive=|synonyms=|PartitionCount:|_CONFIG:|\x00`)
	abridged    = regexp.MustCompile(`\.\.\.|…|,$`)
)

// isDescribeOutput reports whether the text is what kafka-configs or kafka-topics prints for --describe.
func isDescribeOutput(file source) bool {
	return slices.ContainsFunc(describedLines(file.text), func(line string) bool {
		return describeMark.MatchString(line) || configsHeader.MatchString(line) || defaultsHeader.MatchString(line)
	})
}

// describedLines splits the text into lines whose words have one space between them.
func describedLines(text string) []string {
	lines := splitLines(text)
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return lines
}

// describeReader adds one file to the snapshot. Several files may describe the same topic or broker.
type describeReader struct {
	*Snapshot
	file    string
	line    int
	topicAt map[string]int
	// addEntry takes an entry of the section that is being read. It is nil before the first heading.
	addEntry func(key string, value Value, source string)
}

func (r *reader) readDescribeOutput(file source) error {
	path := file.path
	if r.config.Snapshot == nil {
		origin := Origin{State: map[string][]PartitionState{}}
		r.config.Snapshot = &Snapshot{Origin: origin}
		r.snapshotIndex = r.fileIndex
	}
	if r.config.Snapshot.Complete() {
		return errorAt(path, 0, "the output of Kafka's tools cannot be read together with an import")
	}
	d := &describeReader{Snapshot: r.config.Snapshot, file: path, topicAt: map[string]int{}}
	d.Files = append(d.Files, path)
	for i, t := range d.Topics {
		d.topicAt[t.Name] = i
	}
	for i, line := range describedLines(file.text) {
		d.line = i + 1
		if err := d.readLine(line); err != nil {
			return err
		}
	}
	return nil
}

// readLine skips what surrounds the output in a terminal, such as prompts and warnings.
func (d *describeReader) readLine(line string) error {
	if match := configsHeader.FindStringSubmatch(line); match != nil {
		listsAll, kind, name := match[1] == "All", match[2], match[3]
		if kind == "topic" {
			d.startTopic(name, listsAll)
		} else if err := d.startBroker(name, listsAll); err != nil {
			return err
		}
		return d.readList(match[4], d.addDynamic)
	}
	if match := defaultsHeader.FindStringSubmatch(line); match != nil {
		d.addEntry = func(key string, value Value, _ string) { d.Cluster.Dynamic.Set(key, value) }
		return d.readList(match[1], d.addDynamic)
	}
	if match := configsEntry.FindStringSubmatch(line); match != nil {
		return d.readEntry(match[1], match[2], match[3] == "true", match[4])
	}
	if match := topicHeader.FindStringSubmatch(line); match != nil {
		return d.readTopic(match[1], match[2] != "", match[3], match[4], match[5])
	}
	if match := partitionLine.FindStringSubmatch(line); match != nil {
		d.readPartition(match[1], match[2], match[3], match[4])
		return nil
	}
	switch {
	case damagedHeader.MatchString(line):
		return d.damaged()
	case otherHeader.MatchString(line):
		d.addEntry = func(string, Value, string) {} // users, clients, groups and loggers have no bearing on loss
	case damagedLine.MatchString(line) && !strings.HasPrefix(line, "#"):
		return d.damaged()
	}
	return nil
}

func (d *describeReader) damaged() error {
	return errorAt(d.file, d.line, "this line is not as kafka-configs or kafka-topics prints it, "+
		"and may be wrapped or cut short; send the tool's output straight to a file")
}

// addDynamic takes an entry of the one-line form that kafka-configs --zookeeper prints.
func (d *describeReader) addDynamic(key string, value Value) { d.addEntry(key, value, "") }

func (d *describeReader) topic(name string) *LiveTopic {
	if _, ok := d.topicAt[name]; !ok {
		d.topicAt[name] = len(d.Topics)
		d.Topics = append(d.Topics, LiveTopic{Name: name, File: d.file, Line: d.line})
	}
	return &d.Topics[d.topicAt[name]]
}

func (d *describeReader) startTopic(name string, all bool) {
	d.topic(name)
	d.addEntry = func(key string, value Value, source string) {
		t := d.topic(name)
		if source == "DYNAMIC_TOPIC_CONFIG" || source == "" && !all {
			t.Dynamic.Set(key, value)
		} else if slices.Contains(InheritedKeys, key) {
			t.Inherited.Set(key, value)
		}
	}
}

func (d *describeReader) startBroker(name string, all bool) error {
	id, err := strconv.ParseInt(name, 10, 32)
	if err != nil {
		return errorAt(d.file, d.line, "a broker's ID is a number; send the tool's output straight to a file")
	}
	at := slices.IndexFunc(d.Brokers, func(b LiveBroker) bool { return b.ID == int32(id) })
	if at < 0 {
		at = len(d.Brokers)
		d.Brokers = append(d.Brokers, LiveBroker{ID: int32(id), Unread: onlyDynamic})
	}
	if all {
		d.Brokers[at].Unread = ""
	}
	d.addEntry = func(key string, value Value, source string) {
		b := &d.Brokers[at]
		switch {
		case source == "DYNAMIC_BROKER_CONFIG" || source == "" && !all:
			b.Dynamic.Set(key, value)
		case source == "DYNAMIC_DEFAULT_BROKER_CONFIG":
			d.Cluster.Dynamic.Set(key, value)
		case source == "STATIC_BROKER_CONFIG":
			b.Static.Set(key, value)
		default:
			b.Default.Set(key, value)
		}
		if key == "broker.rack" {
			b.Rack = value.Text
		}
	}
	return nil
}

// readEntry takes the source from the first synonym, which is the one that wins.
func (d *describeReader) readEntry(key, text string, sensitive bool, source string) error {
	if d.addEntry == nil {
		return errorAt(d.file, d.line,
			"no heading says whose setting this is; keep the line \"... configs for ... are:\" of kafka-configs")
	}
	if sensitive || text == "null" {
		return nil
	}
	value, err := d.value(key, text)
	if err == nil {
		d.addEntry(key, value, source)
	}
	return err
}

func (d *describeReader) value(key, text string) (Value, error) {
	values := Values{key: {Text: text, Line: d.line}}
	err := checkSnapshotValues(d.file, InServer, values)
	return values[key], err
}

func (d *describeReader) readTopic(name string, hasID bool, partitions, replication, configs string) error {
	t := d.topic(name)
	t.Partitions, _ = strconv.Atoi(partitions)
	t.Replication, _ = strconv.Atoi(replication)
	t.Replicas = nil
	d.Origin.State[name] = nil
	// With --bootstrap-server, the tool lists every value that is not Kafka's default, the brokers' too. Older output,
	// which has no topic IDs, may come from --zookeeper, which lists only the topic's own.
	if hasID {
		for _, key := range InheritedKeys {
			t.Inherited.Set(key, Value{Text: apacheDefaults[key], File: d.file, Line: d.line})
		}
	}
	return d.readList(configs, t.Inherited.Set)
}

// readList reads settings of the form a=1,b=2.
func (d *describeReader) readList(list string, add func(string, Value)) error {
	list = strings.TrimSpace(list)
	pairs := splitConfigs(list)
	if abridged.MatchString(list) || list != "" && len(pairs) == 0 {
		return d.damaged()
	}
	for _, pair := range pairs {
		key, text, _ := strings.Cut(pair, "=")
		if text == "null" {
			continue
		}
		value, err := d.value(key, text)
		if err != nil {
			return err
		}
		add(key, value)
	}
	return nil
}

// splitConfigs splits at commas, except those within a value such as cleanup.policy=compact,delete.
func splitConfigs(configs string) []string {
	var pairs []string
	for part := range strings.SplitSeq(configs, ",") {
		if strings.Contains(part, "=") {
			pairs = append(pairs, part)
		} else if len(pairs) > 0 {
			pairs[len(pairs)-1] += "," + part
		}
	}
	return pairs
}

func (d *describeReader) readPartition(name, leader, replicas, isr string) {
	state := PartitionState{Leader: -1, ISR: brokerIDs(isr)}
	if ids := brokerIDs(leader); len(ids) > 0 {
		state.Leader = ids[0]
	}
	t := d.topic(name)
	t.Replicas = append(t.Replicas, brokerIDs(replicas))
	d.Origin.State[name] = append(d.Origin.State[name], state)
}

func brokerIDs(list string) []int32 {
	var ids []int32
	for item := range strings.SplitSeq(list, ",") {
		if id, err := strconv.ParseInt(item, 10, 32); err == nil {
			ids = append(ids, int32(id))
		}
	}
	return ids
}

// inheritFromBrokers gives a topic the value that all the described brokers agree on, where its own is not known.
func (s *Snapshot) inheritFromBrokers() {
	brokers := s.JudgedBrokers()
	if len(brokers) == 0 {
		return
	}
	for _, key := range InheritedKeys {
		first := s.OnBroker(brokers[0], key)
		differs := func(b LiveBroker) bool { return s.OnBroker(b, key).Value != first.Value }
		if first.Source == FromUnknown || slices.ContainsFunc(brokers, differs) {
			continue
		}
		for i, t := range s.Topics {
			// A topic that only has lines for its partitions may have overrides that were not listed.
			if t.Effective(key).Source == FromUnknown && (t.Replication > 0 || len(t.Replicas) == 0) {
				s.Topics[i].Inherited.Set(key, Value{Text: first.Value, File: first.File, Line: first.Line})
			}
		}
	}
}
