package kafkaconf

import (
	"regexp"
	"slices"
	"strings"
)

const (
	binderPrefix        = "spring.cloud.stream.kafka.binder"
	streamsBinderPrefix = "spring.cloud.stream.kafka.streams.binder"
)

// outputBinding matches a key of a binding that produces, after bindings.
var outputBinding = regexp.MustCompile(`(?i)^([^.]+-out-\d+|[^.]*output[^.]*)\.|^([^.]+)\.producer\.`)

// springCloudStream reads the settings of the Kafka binder and of the Kafka Streams binder.
func springCloudStream(path string, settings []Setting) application {
	var app application
	stream := relaxedUnder(settings, "spring.cloud.stream")
	binder := relaxedUnder(settings, binderPrefix)
	usesStreams := len(relaxedUnder(stream, "kafka.streams")) > 0
	if usesStreams {
		own := relaxedUnder(settings, streamsBinderPrefix)
		app = streamsOf(path, streamsBinderPrefix+".configuration.", slices.Concat(
			springLayers(settings, "streams"),
			bindProperty(own, "replication-factor", "replication.factor"),
			relaxedUnder(own, "configuration"),
		))
	}
	onKafka := len(relaxedUnder(stream, "kafka")) > 0 || len(relaxedUnder(settings, "spring.kafka")) > 0
	if len(stream) == 0 || !onKafka || len(otherBinders(settings)) > 0 || usesStreams && len(binder) == 0 {
		return app
	}

	app.clients = append(app.clients, binderConsumer(path, binder, settings))
	common := binderProducerSettings(binder, settings)
	outputs := outputBindings(stream)
	if len(outputs) == 0 && hasOnly(common, InProducer, InConsumer) {
		outputs = []string{""} // The application names its outputs in its code.
	}
	for _, output := range outputs {
		defaults := relaxedUnder(stream, "kafka.default.producer")
		own := relaxedUnder(stream, "kafka.bindings."+output+".producer")
		app.add(binderOutput(path, binder, common, slices.Concat(defaults, own)))
	}
	replicas := bindProperty(binder, "replication-factor", "replication.factor")
	if len(replicas) > 0 && len(outputs) == 0 {
		app.topics = append(app.topics, binderTopic(replicas[len(replicas)-1], nil))
	}
	return app
}

func binderConsumer(path string, binder, settings []Setting) Client {
	manual := SpringCloudStream.defaultOf(path, binderPrefix+".consumer-properties.", "enable.auto.commit", "false")
	return Client{
		File: path, Program: SpringCloudStream, Consumer: true, Defaults: []Setting{manual},
		Settings: InConsumer.only(slices.Concat(
			bindProperty(binder, "brokers", "bootstrap.servers"),
			springLayers(settings, "consumer"),
			relaxedUnder(binder, "configuration"),
			relaxedUnder(binder, "consumer-properties"),
		)),
	}
}

// binderProducerSettings lists what the producers of all bindings have in common.
func binderProducerSettings(binder, settings []Setting) []Setting {
	common := slices.Concat(
		bindProperty(binder, "brokers", "bootstrap.servers"),
		bindProperty(binder, "required-acks", "acks"),
		springLayers(settings, "producer"),
		relaxedUnder(binder, "configuration"),
		relaxedUnder(binder, "producer-properties"),
	)
	transaction := relaxedUnder(binder, "transaction")
	if len(relaxedUnder(transaction, "transaction-id-prefix")) > 0 {
		common = append(common, relaxedUnder(transaction, "producer.configuration")...)
	}
	return InProducer.only(common)
}

// otherBinders returns the settings that show more than one binder. Which binding uses which is not followed.
func otherBinders(settings []Setting) []Setting {
	stream := relaxedUnder(settings, "spring.cloud.stream")
	return slices.Concat(relaxedUnder(stream, "binders"), relaxedUnder(stream, "rabbit"))
}

func outputBindings(stream []Setting) []string {
	var names []string
	for _, s := range slices.Concat(relaxedUnder(stream, "bindings"), relaxedUnder(stream, "kafka.bindings")) {
		name, _, _ := strings.Cut(s.Key, ".")
		if outputBinding.MatchString(s.Key) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// binderOutput is the producer of one binding, and the topic that the binder creates for it.
func binderOutput(path string, binder, common, own []Setting) application {
	// Unlike the Java client, the binder asks for acks=1 unless it is told otherwise.
	acks := Setting{Key: binderPrefix + ".required-acks", Value: "1", File: path, DefaultOf: SpringCloudStream}
	producer := Client{
		File: path, Program: SpringCloudStream, Producer: true, KeyPrefix: binderPrefix + ".producer-properties.",
		Settings: slices.Concat(common, InProducer.only(relaxedUnder(own, "configuration"))),
		Defaults: []Setting{acks.renamed("acks")},
	}
	unset := Setting{Key: binderPrefix + ".replication-factor", Value: "-1", File: path, DefaultOf: SpringCloudStream}
	replicas := lastOr(slices.Concat(
		bindProperty(binder, "replication-factor", "replication.factor"),
		bindProperty(own, "topic.replication-factor", "replication.factor"),
	), unset.renamed("replication.factor"))
	topic := binderTopic(replicas, InTopic.only(relaxedUnder(own, "topic.properties")))
	return application{clients: []Client{producer}, topics: []ProgramTopic{topic}}
}

func binderTopic(replicas Setting, settings []Setting) ProgramTopic {
	return ProgramTopic{
		Program: SpringCloudStream, Holds: "the topics that the binder creates", Replicas: replicas, Settings: settings,
	}
}
