package kafkaconf

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Program is what reads a client's settings. The zero Program is the Java client itself.
type Program string

// The programs that have names or defaults of their own.
const (
	Librdkafka        Program = "librdkafka"
	SpringBoot        Program = "Spring Boot"
	SpringCloudStream Program = "Spring Cloud Stream"
	Streams           Program = "Kafka Streams"
	Connect           Program = "Kafka Connect"
	MirrorMaker       Program = "MirrorMaker 2"
	// Prefixed is an application that keeps the Java client's keys under a prefix of its own.
	Prefixed Program = "an application"
)

// Profile is the set of Spring profiles under which a client or a topic has its settings.
type Profile struct {
	Name string // empty for the default profile, and for programs that have none
	// Inactive marks a profile for development or tests in files that activate another one.
	Inactive bool
}

// ProgramTopic stands for topics that a program creates by itself, such as a Streams application's changelogs.
type ProgramTopic struct {
	Program Program
	Profile Profile
	Holds   string // what is in the topics, as in "the connectors' offsets"
	// Rebuilt marks topics that the program fills again, so that losing them costs time and no data.
	Rebuilt bool
	// Replicas is the setting that gives the replica count. -1 leaves the count to the cluster.
	// The value is empty where the default depends on Kafka's version.
	Replicas Setting
	Settings []Setting
}

// application holds the clients and topics that one program's settings describe.
type application struct {
	clients []Client
	topics  []ProgramTopic
}

func (a *application) add(other application) {
	a.clients = append(a.clients, other.clients...)
	a.topics = append(a.topics, other.topics...)
}

// understood lists the names, as they are written, of the settings that take effect in the application.
func (a application) understood() map[string]bool {
	names := map[string]bool{}
	for _, client := range a.clients {
		for _, s := range client.Settings {
			if slices.ContainsFunc(client.Places(), func(p Place) bool { return p.Has(s.Key) }) {
				names[s.Name()] = true
			}
		}
	}
	for _, topic := range a.topics {
		names[topic.Replicas.Name()] = true
		for _, s := range topic.Settings {
			names[s.Name()] = true
		}
	}
	return names
}

// Places lists where a client of this kind reads its keys.
func (c Client) Places() []Place {
	switch {
	case c.onlyProduces():
		return []Place{InProducer}
	case c.onlyConsumes():
		return []Place{InConsumer}
	}
	return []Place{InProducer, InConsumer}
}

func (c Client) onlyProduces() bool { return c.Producer && !c.Consumer }
func (c Client) onlyConsumes() bool { return c.Consumer && !c.Producer }

// addApplication adds a program's clients and topics. A lab has one producer, so it gets the least safe of them.
func (r *reader) addApplication(app application) error {
	for _, client := range app.clients {
		if err := checkValues(client.Settings, InProducer, InConsumer); err != nil {
			return err
		}
	}
	for _, topic := range app.topics {
		if err := r.addProgramTopic(topic); err != nil {
			return err
		}
	}
	r.config.Clients = append(r.config.Clients, app.clients...)
	producers := slices.DeleteFunc(slices.Clone(app.clients), Client.onlyConsumes)
	consumers := slices.DeleteFunc(slices.Clone(app.clients), Client.onlyProduces)
	slices.SortStableFunc(producers, func(a, b Client) int { return cmp.Compare(a.safety(), b.safety()) })
	slices.SortStableFunc(consumers, byCommitSafety)
	r.config.Producer = append(r.config.Producer, r.pickForLab(producers, InProducer, InConsumer)...)
	r.config.Consumer = append(r.config.Consumer, r.pickForLab(consumers, InConsumer, InProducer)...)
	return nil
}

// safety ranks a producer, from 0 for the likeliest to lose writes. Clients that may not produce come last.
func (c Client) safety() int {
	acks, _ := Last(slices.Concat(c.Defaults, c.Settings), "acks")
	inFlight, _ := strconv.Atoi(c.value("max.in.flight.requests.per.connection"))
	switch {
	case c.Profile.Inactive:
		return 6
	case !c.Producer:
		return 5
	case acks.Value == "0":
		return 0
	case acks.Value == "1":
		return 1
	case acks.Unresolved:
		return 2
	case c.value(idempotenceKey) == "false", c.value("retries") == "0", inFlight > 5:
		return 3
	}
	return 4
}

// byCommitSafety puts the consumers that commit automatically first, and those of an inactive profile last.
func byCommitSafety(a, b Client) int {
	safety := func(c Client) int {
		switch {
		case c.Profile.Inactive:
			return 2
		case c.value(autoCommitKey) == "false":
			return 1
		}
		return 0
	}
	return cmp.Compare(safety(a), safety(b))
}

// pickForLab returns the first client's settings for one place, and records where the other clients differ from it.
func (r *reader) pickForLab(clients []Client, place, opposite Place) []Setting {
	if len(clients) == 0 {
		return nil
	}
	first := clients[0]
	picked := slices.DeleteFunc(slices.Concat(first.Defaults, first.Settings), func(s Setting) bool {
		return first.Producer == first.Consumer && opposite.Has(s.Key) && !place.Has(s.Key)
	})
	for _, other := range clients[1:] {
		for _, s := range other.Settings {
			if _, replaced := s.Replaced(); place.Has(s.Key) && !replaced && ValueOf(picked, s.Key) != s.Value {
				r.notTested(s, "the lab has one "+string(place)+", which follows another of this file's clients")
			}
		}
	}
	return picked
}

func (r *reader) addProgramTopic(topic ProgramTopic) error {
	if err := checkValues(topic.Settings, InTopic); err != nil {
		return err
	}
	if replicas := topic.Replicas; replicas.DefaultOf == "" && !replicas.Unresolved {
		value, wanted := canonical(replicas, Definition{Type: "short"})
		if wanted != "" || value != "-1" && (value == "0" || value[0] == '-') {
			const problem = "%s is %+.60q; it takes a number of replicas, or -1 for the cluster's default, " +
				"with nothing after it"
			return errorAt(replicas.File, replicas.Line, problem, replicas.Name(), replicas.Shown())
		}
		topic.Replicas.Value = value
	}
	r.config.ProgramTopics = append(r.config.ProgramTopics, topic)
	for _, s := range append(slices.Clone(topic.Settings), topic.Replicas) {
		if s.DefaultOf == "" {
			r.notTested(s.asWritten(), "a lab does not create the topics of "+string(topic.Program))
		}
	}
	return nil
}

// addProgram adds an application whose whole file is about Kafka, and records the keys that reach no client or topic.
// harmlessKeys are those that look as if they govern durability in this program, and do not.
func (r *reader) addProgram(program Program, app application, settings []Setting, harmlessKeys ...string) error {
	understood := app.understood()
	for _, s := range settings {
		switch {
		case understood[s.Name()]:
		case governsDurability(s.Key) && !slices.Contains(harmlessKeys, s.Key):
			r.notUnderstood(s, "ackproof knows of no effect that it has in "+string(program))
		default:
			r.notTested(s, "a lab does not run "+string(program))
		}
	}
	return r.addApplication(app)
}

// dropShadowedDefaults keeps a program's default from hiding what another file sets.
func dropShadowedDefaults(settings []Setting) []Setting {
	set := map[string]bool{}
	for _, s := range settings {
		set[s.Key] = set[s.Key] || s.DefaultOf == ""
	}
	return slices.DeleteFunc(settings, func(s Setting) bool { return s.DefaultOf != "" && set[s.Key] })
}

// under returns the settings that start with the prefix, each under the rest of its key.
func under(settings []Setting, prefix string) []Setting {
	return cutKeys(settings, prefix, strings.CutPrefix)
}

func cutKeys(settings []Setting, prefix string, cut func(key, prefix string) (string, bool)) []Setting {
	var found []Setting
	for _, s := range settings {
		if rest, ok := cut(s.Key, prefix); ok {
			found = append(found, s.renamed(rest))
		}
	}
	return found
}

// only returns the settings that the place reads.
func (p Place) only(settings []Setting) []Setting {
	return slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool { return !p.Has(s.Key) })
}

// defaultOf makes the setting that a program uses where the file has none. prefix is how the file would set it.
func (p Program) defaultOf(file, prefix, key, value string) Setting {
	return Setting{Key: prefix + key, Value: value, File: file, DefaultOf: p}.renamed(key)
}

// lastOr returns the setting of the fallback's key that wins, or else the fallback.
func lastOr(settings []Setting, fallback Setting) Setting {
	if s, ok := Last(settings, fallback.Key); ok {
		return s
	}
	return fallback
}

func hasKey(settings []Setting, keys ...string) bool {
	return slices.ContainsFunc(settings, func(s Setting) bool { return slices.Contains(keys, s.Key) })
}
