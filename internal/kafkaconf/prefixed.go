package kafkaconf

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	// clientPrefix matches what applications put before a client's keys, such as kafka., app.kafka.producer. or
	// consumer.props.
	clientPrefix = regexp.MustCompile(`(?i)kafka|(producer|consumer)s?\.`)
	// prefixEnd matches the last parts of a prefix, such as producer.props. The rest is common to both clients.
	prefixEnd = regexp.MustCompile(`(?i)(^|\.)((producer|consumer)\.)?` +
		`((properties|props|config|configs|configuration)\.)?$`)
	// prefixRole finds the kind of client anywhere in a prefix.
	prefixRole = regexp.MustCompile(`(?i)producer|consumer`)
	// otherOwner matches prefixes under which a client's key belongs to something else.
	otherOwner = regexp.MustCompile(`(?i)^(spring|management|logging|log4j)\.|schema.?registry|` +
		`\.(topics?|admin|streams?|listener)\.`)
	camelCaseBreak = regexp.MustCompile(`([a-z])([A-Z])`)
	wordSeparators = strings.NewReplacer("-", ".", "_", ".")
)

// splitPrefix finds the longest key of a client at the end of a key, however its words are joined.
func splitPrefix(key string) (prefix, clientKey string) {
	for start := 0; start < min(len(key), maxKeyLength); start++ {
		if start > 0 && key[start-1] != '.' || len(key)-start > maxKeyLength {
			continue
		}
		prefix, clientKey = key[:start], key[start:]
		if start > 0 {
			clientKey = camelCaseBreak.ReplaceAllString(clientKey, "$1.$2")
			clientKey = wordSeparators.Replace(strings.ToLower(clientKey))
		}
		isClientPrefix := prefix == "" || clientPrefix.MatchString(prefix) && !otherOwner.MatchString(prefix)
		if isClientPrefix && clientType(clientKey) != "" {
			return prefix, clientKey
		}
	}
	return "", ""
}

// maxKeyLength is longer than any key of Kafka's, and than any prefix in use.
const maxKeyLength = 200

func hasPrefixedClient(settings []Setting) bool {
	return slices.ContainsFunc(settings, func(s Setting) bool {
		prefix, _ := splitPrefix(s.Key)
		return prefix != ""
	})
}

func (r *reader) readPrefixed(path string, settings []Setting) error {
	app := prefixedClients(path, settings)
	if len(app.clients) == 0 {
		return errorAt(path, 0, "has no setting that a Kafka client would take; %s", supported)
	}
	r.notice(path, 0,
		"keys under a prefix are taken for the Java client's settings; what the application's code sets is not known")
	r.flagUnusedKeys(app, settings)
	return r.addApplication(app)
}

// clientGroup names the settings under one prefix. A producer's or a consumer's group adds to that of its base.
type clientGroup struct{ base, role string }

// prefixedClients makes a client of each prefix.
func prefixedClients(path string, settings []Setting) application {
	groups := map[clientGroup][]Setting{}
	for _, s := range settings {
		prefix, key := splitPrefix(s.Key)
		s = s.renamed(key)
		if key == "" || !usable(s) {
			continue
		}
		end := prefixEnd.FindStringSubmatch(prefix)
		group := clientGroup{base: strings.TrimSuffix(prefix, end[0]), role: strings.ToLower(end[3])}
		groups[group] = append(groups[group], s)
	}
	var app application
	for _, group := range slices.SortedFunc(maps.Keys(groups), compareGroups) {
		app.clients = append(app.clients, clientOfGroup(path, group, groups))
	}
	return app.withoutConnectionOnlyClients()
}

func clientOfGroup(path string, group clientGroup, groups map[clientGroup][]Setting) Client {
	client := Client{File: path, Program: Prefixed, Settings: groups[group]}
	role := group.role
	if role == "" {
		role = strings.ToLower(prefixRole.FindString(group.base))
	} else {
		client.Settings = slices.Concat(groups[clientGroup{base: group.base}], client.Settings)
	}
	switch role {
	case "producer":
		client.Producer = true
		client.Settings = InProducer.only(client.Settings)
	case "consumer":
		client.Consumer = true
		client.Settings = InConsumer.only(client.Settings)
	default:
		// Keys with no prefix may reach a client as they are. A prefix with a role below it only holds common settings.
		isProducerBase := group.base != "" && groups[clientGroup{group.base, "producer"}] != nil
		isConsumerBase := groups[clientGroup{group.base, "consumer"}] != nil
		client.Producer = hasOnly(client.Settings, InProducer, InConsumer) && !isProducerBase
		client.Consumer = hasOnly(client.Settings, InConsumer, InProducer) && !isConsumerBase
	}
	if len(client.Settings) > 0 {
		client.KeyPrefix, _ = splitPrefix(client.Settings[len(client.Settings)-1].Name())
	}
	return client
}

func compareGroups(a, b clientGroup) int {
	return strings.Compare(a.base+" "+a.role, b.base+" "+b.role)
}

// withoutConnectionOnlyClients drops the clients that have only connection settings, unless there is no other.
func (a application) withoutConnectionOnlyClients() application {
	connectionOnly := func(c Client) bool { return !c.Producer && !c.Consumer }
	if slices.ContainsFunc(a.clients, func(c Client) bool { return !connectionOnly(c) }) {
		a.clients = slices.DeleteFunc(a.clients, connectionOnly)
	}
	return a
}

// usable reports whether Kafka would take the value as it stands. The application may convert any other, such as 10s.
func usable(s Setting) bool {
	_, wanted := canonical(s, Definition{Type: clientType(s.Key)})
	return s.Unresolved || wanted == "" && checkComment(s, Definition{}) == nil
}

var (
	// ambiguousWord matches names that applications also use for their databases and their HTTP requests.
	ambiguousWord = regexp.MustCompile(`(?i)idempoten|replicas?$|replication$`)
	aboutKafka    = regexp.MustCompile(`(?i)kafka|producer|topic|enable.?idempoten`)
	otherBroker   = regexp.MustCompile(`(?i)rabbit|amqp|jms|mqtt|pulsar|redis|cassandra|hdfs`)
)

// flagUnusedKeys records the keys of an application's file that may govern durability, and reach no client or topic.
func (r *reader) flagUnusedKeys(app application, settings []Setting) {
	understood := app.understood()
	for _, s := range settings {
		mayBeForeign := ambiguousWord.MatchString(s.Key) || otherBroker.MatchString(s.Key)
		foreign := mayBeForeign && !aboutKafka.MatchString(s.Key)
		if governsDurability(s.Key) && !foreign && !understood[s.Name()] {
			r.notUnderstood(s,
				"no Kafka client takes that name and value, so only the application's code can give it an effect")
		}
	}
}
