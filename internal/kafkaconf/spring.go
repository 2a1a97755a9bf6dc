package kafkaconf

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxSpringSettings bounds the work of binding, which goes through the settings many times for each profile.
const maxSpringSettings = 5000

func (r *reader) finishSpring() error {
	for _, folder := range r.spring {
		if err := r.readSpringFolder(folder); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readSpringFolder(folder springFolder) error {
	path := folder.files[0].path
	if err := folder.addSiblings(); err != nil {
		return err
	}
	count, alreadyFlagged := 0, len(r.config.NotUnderstood)
	for _, file := range folder.files {
		for _, document := range file.documents {
			count += len(document)
			r.flagOpaqueDocument(document)
		}
	}
	if count > maxSpringSettings {
		return errorAt(path, 0,
			"has more than %d settings, with the files of its profiles; give only those about Kafka", maxSpringSettings)
	}
	activations := folder.activations()
	if len(activations) > maxProfiles {
		return errorAt(path, 0, "has more than %d profiles; choose some with SPRING_PROFILES_ACTIVE", maxProfiles)
	}
	var all application
	for _, a := range activations {
		all.add(r.readProfile(path, folder, a))
	}
	if len(all.clients) == 0 && len(r.config.NotUnderstood) == alreadyFlagged {
		return errorAt(path, 0, "is an application's configuration, but has no Kafka client's setting, "+
			"such as spring.kafka.bootstrap-servers")
	}
	return r.addApplication(all)
}

// flagOpaqueDocument records the settings of a document of which it is not known when it applies.
func (r *reader) flagOpaqueDocument(document []Setting) {
	if !conditionOf(document).opaque {
		return
	}
	for _, s := range document {
		if governsDurability(s.Key) {
			r.notUnderstood(s,
				"its document depends on a cloud platform, or on profiles in parentheses or placeholders")
		}
	}
}

// mayReachKafka matches the keys whose placeholders are worth filling in.
var mayReachKafka = regexp.MustCompile(`(?i)kafka|producer|consumer|^spring\.cloud\.stream\.`)

func (r *reader) readProfile(path string, folder springFolder, a activation) application {
	written := folder.merge(folder.expand(a.profiles))
	settings := slices.Clone(written)
	for i, s := range written {
		if !s.Unresolved || !mayReachKafka.MatchString(s.Key) {
			continue
		}
		settings[i] = resolveSpring(s, written)
		if governsDurability(s.Key) && !settings[i].Unresolved && !a.inactive {
			r.notice(s.File, s.Line,
				"%s comes from a placeholder, which may have another value where the application runs", s.Name())
		}
	}

	app := springKafka(path, settings)
	app.add(springCloudStream(path, settings))
	app.add(prefixedClients(path, settings))
	if !a.inactive {
		r.flagUnusedKeys(app, settings)
		for _, s := range relaxedUnder(settings, "spring.config.import") {
			r.notUnderstood(s.asWritten(), "what it imports was not read, and may set acks")
		}
		if binders := otherBinders(settings); len(binders) > 0 {
			r.notUnderstood(binders[0].asWritten(),
				"named binders are not read, and a Kafka binder's acks defaults to 1")
		}
	}
	app = app.withoutConnectionOnlyClients()
	profile := Profile{Name: strings.Join(a.profiles, ","), Inactive: a.inactive}
	for i := range app.clients {
		app.clients[i].Profile = profile
	}
	for i := range app.topics {
		app.topics[i].Profile = profile
	}
	return app
}

// springProperties maps the properties that Spring Boot has for a client to Kafka's keys. Any other key must be
// written under properties.
var springProperties = []struct{ property, key string }{
	{"bootstrap-servers", "bootstrap.servers"},
	{"client-id", "client.id"},
	{"security.protocol", "security.protocol"},
	{"producer.bootstrap-servers", "bootstrap.servers"},
	{"producer.acks", "acks"},
	{"producer.batch-size", "batch.size"},
	{"producer.buffer-memory", "buffer.memory"},
	{"producer.compression-type", "compression.type"},
	{"producer.retries", "retries"},
	{"producer.transaction-id-prefix", "transactional.id"},
	{"consumer.bootstrap-servers", "bootstrap.servers"},
	{"consumer.auto-commit-interval", "auto.commit.interval.ms"},
	{"consumer.auto-offset-reset", "auto.offset.reset"},
	{"consumer.enable-auto-commit", "enable.auto.commit"},
	{"consumer.group-id", "group.id"},
	{"consumer.heartbeat-interval", "heartbeat.interval.ms"},
	{"consumer.isolation-level", "isolation.level"},
	{"consumer.max-poll-interval", "max.poll.interval.ms"},
	{"consumer.max-poll-records", "max.poll.records"},
	{"streams.bootstrap-servers", "bootstrap.servers"},
	{"streams.replication-factor", "replication.factor"},
}

// springLayers follows KafkaProperties for one of producer, consumer and streams. The common properties come first,
// then the common map, then the client's own properties, and last its own map.
func springLayers(settings []Setting, client string) []Setting {
	kafka := relaxedUnder(settings, "spring.kafka")
	var common, own []Setting
	for _, p := range springProperties {
		bound := bindProperty(kafka, p.property, p.key)
		for i := range bound {
			bound[i].Value = convertSpring(bound[i])
		}
		switch owner, _, _ := strings.Cut(p.property, "."); owner {
		case client:
			own = append(own, bound...)
		case "producer", "consumer", "streams":
		default:
			common = append(common, bound...)
		}
	}
	return slices.Concat(common, relaxedUnder(kafka, "properties"), own, relaxedUnder(kafka, client+".properties"))
}

func springKafka(path string, settings []Setting) application {
	var app application
	has := func(prefix string) bool { return len(relaxedUnder(settings, prefix)) > 0 }
	if !has("spring.kafka") {
		return app
	}
	if has("spring.kafka.streams") {
		app = streamsOf(path, "spring.kafka.streams.properties.", springLayers(settings, "streams"))
	}
	// Spring Boot makes both clients whether or not the application uses them. One is judged unless the file
	// configures only other kinds.
	producing := InProducer.only(springLayers(settings, "producer"))
	consuming := InConsumer.only(springLayers(settings, "consumer"))
	produces := has("spring.kafka.producer") || has("spring.kafka.template") ||
		hasOnly(producing, InProducer, InConsumer)
	consumes := has("spring.kafka.consumer") || has("spring.kafka.listener") ||
		hasOnly(consuming, InConsumer, InProducer)
	unspecified := !produces && !consumes && len(app.clients) == 0 && len(producing) > 0
	if produces || unspecified {
		app.clients = append(app.clients, Client{
			File: path, Program: SpringBoot, Producer: true, Settings: producing,
			KeyPrefix: "spring.kafka.producer.properties.",
		})
	}
	if consumes || unspecified {
		// The listener container turns automatic commits off unless they are asked for.
		manual := SpringBoot.defaultOf(path, "spring.kafka.consumer.", "enable-auto-commit", "false")
		app.clients = append(app.clients, Client{
			File: path, Program: SpringBoot, Consumer: true, Settings: consuming,
			Defaults: []Setting{manual.renamed("enable.auto.commit")},
		})
	}
	return app
}

var (
	dataSize       = regexp.MustCompile(`^(\d{1,9})\s*([kmg]?b)$`)
	dataUnits      = map[string]int64{"b": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30}
	springBooleans = map[string]string{
		"on": "true", "yes": "true", "1": "true", "off": "false", "no": "false", "0": "false",
	}
)

// convertSpring spells a value of one of Spring's own properties as Kafka gets it.
func convertSpring(s Setting) string {
	lower := strings.ToLower(s.Value)
	if size := dataSize.FindStringSubmatch(lower); size != nil && clientType(s.Key) != "string" {
		number, _ := strconv.ParseInt(size[1], 10, 64)
		return strconv.FormatInt(number*dataUnits[size[2]], 10)
	}
	duration, err := time.ParseDuration(strings.TrimPrefix(lower, "pt"))
	if err == nil && strings.HasSuffix(s.Key, ".ms") {
		return strconv.FormatInt(duration.Milliseconds(), 10)
	}
	if boolean, ok := springBooleans[lower]; ok && clientType(s.Key) == "boolean" {
		return boolean
	}
	return s.Value
}
