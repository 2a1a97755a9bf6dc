package kafkaconf

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var workerKey = regexp.MustCompile(`^((offset|config|status)\.storage\..+|(key|value)\.converter|plugin\.path)$`)

func (r *reader) readWorker(path string, settings []Setting) error {
	consumer := Client{File: path, Program: Connect, Consumer: true}
	consumer.Settings = InConsumer.only(under(settings, "consumer."))
	consumer.Defaults = []Setting{Connect.defaultOf(path, "consumer.", "enable.auto.commit", "false")}
	app := application{clients: []Client{workerProducer(Connect, path, "", settings), consumer}}
	// A standalone worker keeps its offsets in a file, and has no topics.
	if !hasKey(settings, "offset.storage.file.filename") || hasKey(settings, "offset.storage.topic") {
		app.topics = workerTopics(Connect, path, settings)
	}
	return r.addProgram(Connect, app, settings)
}

// workerProducer is the producer of a worker's source tasks. It takes none of the worker's plain keys.
func workerProducer(program Program, path, prefix string, settings []Setting) Client {
	idempotent := strings.EqualFold(ValueOf(settings, "exactly.once.source.support"), "enabled")
	prefix += "producer."
	return Client{
		File: path, Program: program, Producer: true,
		Settings: InProducer.only(under(settings, "producer.")),
		Defaults: []Setting{
			program.defaultOf(path, prefix, "acks", "all"),
			program.defaultOf(path, prefix, "enable.idempotence", strconv.FormatBool(idempotent)),
			program.defaultOf(path, prefix, "max.in.flight.requests.per.connection", "1"),
		},
	}
}

func workerTopics(program Program, path string, settings []Setting) []ProgramTopic {
	topic := func(prefix, holds string, rebuilt bool) ProgramTopic {
		own := under(settings, prefix)
		return ProgramTopic{
			Program: program, Holds: holds, Rebuilt: rebuilt, Settings: InTopic.only(own),
			Replicas: lastOr(own, program.defaultOf(path, prefix, "replication.factor", "3")),
		}
	}
	return []ProgramTopic{
		topic("offset.storage.", "the source connectors' offsets", false),
		// MirrorMaker writes its connectors' configurations again from its file at each start.
		topic("config.storage.", "the connectors' configurations", program == MirrorMaker),
		topic("status.storage.", "the connectors' statuses", true),
	}
}

// maxMirroredClusters bounds the flows, of which there is one for each pair.
const maxMirroredClusters = 32

var flowKey = regexp.MustCompile(`^[\w-]+->[\w-]+\.`)

func isMirrorMaker(settings []Setting) bool {
	clusters, _ := Last(settings, "clusters")
	aliases := clusters.list()
	return anyKey(settings, flowKey) || len(aliases) > 0 && hasKey(settings, aliases[0]+".bootstrap.servers")
}

// readMirrorMaker follows MirrorMakerConfig. Each cluster has a worker, and each enabled flow has its connectors.
func (r *reader) readMirrorMaker(path string, settings []Setting) error {
	clusters, _ := Last(settings, "clusters")
	aliases := clusters.list()
	if clusters.Unresolved || len(aliases) < 2 || len(aliases) > maxMirroredClusters {
		const problem = "is MirrorMaker 2's configuration, " +
			"and needs a line such as clusters=east,west that names 2 to %d clusters"
		return errorAt(path, clusters.Line, problem, maxMirroredClusters)
	}
	var app application
	var noEffect []string
	for _, target := range aliases {
		// For these topics alone, a plain key wins over the cluster's own.
		worker := slices.Concat(under(settings, target+"."), settings)
		app.topics = append(app.topics, workerTopics(MirrorMaker, path, worker)...)
		for _, source := range aliases {
			flow := under(settings, source+"->"+target+".")
			if isEnabled(settings, source, target) {
				app.add(flowOf(path, target, settings, flow))
				continue
			}
			for _, s := range flow {
				noEffect = append(noEffect, s.Name())
			}
		}
	}
	if len(app.clients) == 0 {
		return errorAt(path, 0,
			"is MirrorMaker 2's configuration, but enables no flow; add a line such as %s->%s.enabled=true", aliases[0],
			aliases[1])
	}
	// A plain key that every flow overrides is known to have no effect.
	for _, topic := range mirrorTopics(path, settings) {
		noEffect = append(noEffect, topic.Replicas.Name())
	}
	return r.addProgram(MirrorMaker, app, settings, noEffect...)
}

func flowOf(path, target string, settings, flow []Setting) application {
	producer := workerProducer(MirrorMaker, path, target+".", under(settings, target+"."))
	producer.Settings = append(producer.Settings, InProducer.only(under(flow, "producer.override."))...)
	return application{clients: []Client{producer}, topics: mirrorTopics(path, slices.Concat(settings, flow))}
}

func mirrorTopics(path string, settings []Setting) []ProgramTopic {
	topic := func(key, replicas, holds string, rebuilt bool) ProgramTopic {
		return ProgramTopic{
			Program: MirrorMaker, Holds: holds, Rebuilt: rebuilt,
			Replicas: lastOr(settings, MirrorMaker.defaultOf(path, "", key, replicas)),
		}
	}
	return []ProgramTopic{
		topic("replication.factor", "2", "the mirrored records", false),
		topic("checkpoints.topic.replication.factor", "3", "the groups' checkpoints", true),
		topic("offset-syncs.topic.replication.factor", "3", "the offset syncs", true),
		topic("heartbeats.topic.replication.factor", "3", "the heartbeats", true),
	}
}
