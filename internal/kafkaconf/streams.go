package kafkaconf

import (
	"regexp"
	"slices"
	"strings"
)

var streamsKey = regexp.MustCompile(`^(processing\.guarantee|default\.(key|value)\.serde|num\.stream\.threads|` +
	`num\.standby\.replicas|(main|restore|global)\.consumer\..+)$`)

func isStreams(settings []Setting) bool {
	// Other programs have an application.id too, so it needs a second key beside it.
	hasSecondKey := hasKey(settings, "bootstrap.servers", "replication.factor", "state.dir", "acks")
	return hasKey(settings, "application.id") && hasSecondKey || anyKey(settings, streamsKey)
}

// streamsOf follows StreamsConfig: a client takes the plain keys that it knows, and then those under its prefix.
// prefix is what the file puts before a key of Streams.
func streamsOf(path, prefix string, settings []Setting) application {
	producer := Client{File: path, Program: Streams, Producer: true, KeyPrefix: prefix + "producer."}
	producer.Settings = InProducer.only(slices.Concat(settings, under(settings, "producer.")))
	if strings.HasPrefix(ValueOf(settings, "processing.guarantee"), "exactly_once") {
		producer.Defaults = []Setting{Streams.defaultOf(path, prefix+"producer.", "enable.idempotence", "true")}
	}

	consumer := Client{File: path, Program: Streams, Consumer: true}
	consuming := slices.Concat(settings, under(settings, "consumer."), under(settings, "main.consumer."))
	// Streams commits by itself, whatever the file says.
	consuming = slices.DeleteFunc(consuming, func(s Setting) bool { return s.Key == "enable.auto.commit" })
	consumer.Settings = InConsumer.only(consuming)
	consumer.Defaults = []Setting{Streams.defaultOf(path, prefix+"consumer.", "enable.auto.commit", "false")}

	changelogs := ProgramTopic{
		Program:  Streams,
		Holds:    "the changelogs and repartition topics",
		Replicas: lastOr(settings, Streams.defaultOf(path, prefix, "replication.factor", "")),
		Settings: InTopic.only(under(settings, "topic.")),
	}
	return application{clients: []Client{producer, consumer}, topics: []ProgramTopic{changelogs}}
}
