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

	brokers := bindProperty(binder, "brokers", "bootstrap.servers")
	configuration := relaxedUnder(binder, "configuration")
	app.clients = append(app.clients, Client{
		File: path, Program: SpringCloudStream, Consumer: true,
		Settings: InConsumer.only(slices.Concat(
			brokers, springLayers(settings, "consumer"), configuration, relaxedUnder(binder, "consumer-properties"),
		)),
		Defaults: []Setting{SpringCloudStream.defaultOf(path, binderPrefix+".consumer-properties.", "enable.auto.commit", "false")},
	})
	common := InProducer.only(slices.Concat(
		brokers,
		bindProperty(binder, "required-acks", "acks"),
		springLayers(settings, "producer"),
		configuration,
		relaxedUnder(binder, "producer-properties"),
	))
	if transaction := relaxedUnder(binder, "transaction"); len(relaxedUnder(transaction, "transaction-id-prefix")) > 0 {
		common = append(common, InProducer.only(relaxedUnder(transaction, "producer.configuration"))...)
	}
	outputs := outputBindings(stream)
	if len(outputs) == 0 && hasOnly(common, InProducer, InConsumer) {
		outputs = []string{""} // The application names its outputs in its code.
	}
	for _, output := range outputs {
		own := slices.Concat(relaxedUnder(stream, "kafka.default.producer"), relaxedUnder(stream, "kafka.bindings."+output+".producer"))
		app.add(binderOutput(path, binder, common, own))
	}
	if replicas := bindProperty(binder, "replication-factor", "replication.factor"); len(replicas) > 0 && len(outputs) == 0 {
		app.topics = append(app.topics, binderTopic(replicas[len(replicas)-1], nil))
	}
	return app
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
	return ProgramTopic{Program: SpringCloudStream, Holds: "the topics that the binder creates", Replicas: replicas, Settings: settings}
}
