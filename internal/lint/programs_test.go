package lint

import (
	"strings"
	"testing"
)

// briefSummary is the summary without the notes, except those that make the verdict inconclusive.
func briefSummary(result *Result) string {
	brief := Result{Verdict: result.Verdict}
	for _, f := range result.Findings {
		if f.Risk != Note || f.Rule == "not-understood" || f.Rule == "unresolved" {
			brief.Findings = append(brief.Findings, f)
		}
	}
	return summary(&brief)
}

func TestEachProgramIsReadByItsOwnRules(t *testing.T) {
	const (
		streams = "application.id=tally\nbootstrap.servers=k:1\n"
		worker  = "bootstrap.servers=k:1\noffset.storage.topic=o\n"
		mirror  = "clusters=east, west\neast->west.enabled=true\n"
		binder  = "spring.cloud.stream.kafka.binder.brokers=k\nspring.cloud.stream.bindings.pay-out-0.destination=t\n"
	)
	for name, c := range map[string]struct{ kafka, text, want string }{
		"librdkafka's name":        {"", "metadata.broker.list=k:1\nrequest.required.acks=0", "fail; loss acks a:2"},
		"the later alias wins":     {"", "request.required.acks=1\nacks=ALL", "pass"},
		"a topic's prefix":         {"", "topic.request.required.acks=1", "fail; loss acks a:1"},
		"its default on old Kafka": {"2.8", "queue.buffering.max.ms=0.5", "pass"},
		"no time limit":            {"", "message.timeout.ms=0\nmax.in.flight=9", "pass"},
		"a short time limit":       {"", "message.timeout.ms=900", "pass; availability retries a:1"},
		"its name in Java's file": {
			"", "key.serializer=S\nrequest.required.acks=1", "inconclusive; note not-understood a:2",
		},
		"a misspelt key":       {"", "bootstrap.servers=k:1\nack=1", "inconclusive; note not-understood a:2"},
		"a quoted key":         {"", "bootstrap.servers=k:1\n\"acks\": 1", "inconclusive; note not-understood a:2"},
		"a ZooKeeper consumer": {"", "zookeeper.connect=z:1\nzookeeper.sync.time.ms=9\ngroup.id=g", "pass"},
		"a plug-in's topic": {
			"", safeServer + "confluent.license.topic.replication.factor=1", "pass; availability internal-topic a:4",
		},
		"one changelog replica":    {"", streams + "replication.factor=1", "fail; loss replication a:3"},
		"the cluster's replicas":   {"", streams + "num.standby.replicas=1", "pass"},
		"Streams before 3.0":       {"2.8", streams + "acks=all", "fail; loss replication a"},
		"unknown replicas":         {"", streams + "replication.factor=${RF}", "inconclusive; note unresolved a:3"},
		"the changelogs' min ISR":  {"", streams + "topic.min.insync.replicas=1", "fail; loss min-isr a:3"},
		"a prefix wins in Streams": {"", streams + "producer.acks=1\nacks=all", "fail; loss acks a:3"},
		"a safe worker":            {"2.8", worker + "config.storage.replication.factor=-1", "pass"},
		"a worker's offsets":       {"", worker + "offset.storage.replication.factor=1", "fail; loss replication a:3"},
		"a worker's statuses": {
			"", worker + "status.storage.replication.factor=1", "pass; availability internal-topic a:3",
		},
		"a worker's producer":   {"", worker + "producer.acks=1", "fail; loss acks a:3"},
		"a worker's plain acks": {"", worker + "acks=all", "inconclusive; note not-understood a:3"},
		"mirrored by default":   {"", mirror, "pass; availability replication a"},
		"a flow's own count": {
			"", mirror + "east->west.replication.factor=1\nreplication.factor=3", "fail; loss replication a:3",
		},
		"an overridden count":    {"", mirror + "east->west.replication.factor=3\nreplication.factor=1", "pass"},
		"a flow that is off":     {"", mirror + "replication.factor=3\nwest->east.replication.factor=1", "pass"},
		"the target's producer":  {"", mirror + "replication.factor=3\nwest.producer.acks=0", "fail; loss acks a:4"},
		"a prefix":               {"", "db.url=x\nkafka.bootstrap.servers=k:1\nkafka.acks=1", "fail; loss acks a:3"},
		"a role under a prefix":  {"", "app.kafka.producer.acks=all\napp.kafka.acks=1", "pass"},
		"a producer with a name": {"", "order-producer.properties.acks=1", "fail; loss acks a:1"},
		"two prefixes":           {"", "audit.kafka.acks=0\norders.kafka.acks=all", "fail; loss acks a:1"},
		"a topic under a prefix": {
			"", "kafka.acks=all\nkafka.topic.replicationFactor=1", "inconclusive; note not-understood a:2",
		},
		"another system's keys": {"", "kafka.acks=all\nsearch.replicas=1\nhttp.idempotency.enabled=false", "pass"},
		"Spring's property":     {"", "client.id=shop\nspring.kafka.producer.acks=0", "fail; loss acks a:2"},
		"Spring's map wins": {
			"", "spring.kafka.producer.properties[acks]=1\nspring.kafka.producer.acks=all", "fail; loss acks a:1",
		},
		"Spring's common map loses": {"", "spring.kafka.producer.acks=all\nspring.kafka.properties.acks=1", "pass"},
		"Spring's units": {
			"", "spring.kafka.producer.batchSize=16KB\nspring.kafka.consumer.auto_commit_interval=1S", "pass",
		},
		"no such Spring property": {
			"", "spring.kafka.producer.enable-idempotence=true", "inconclusive; note not-understood a:1",
		},
		"a placeholder's default": {
			"", "spring.kafka.producer.acks=${TEST_UNSET:${TEST_UNSET_TOO:1}}", "fail; loss acks a:1",
		},
		"a placeholder's property": {
			"", "spring.kafka.producer.acks=${shop.safety:all}\nshop.safety=0", "fail; loss acks a:1",
		},
		"a placeholder with no end": {
			"", "spring.kafka.producer.acks=${a}\na=${a}${a}", "inconclusive; note unresolved a:1",
		},
		"an import": {
			"", "spring.kafka.producer.acks=all\nspring.config.import=configserver:",
			"inconclusive; note not-understood a:2",
		},
		"Streams in Spring":          {"", "spring.kafka.streams.replication-factor=1", "fail; loss replication a:1"},
		"YAML with no name":          {"", "spring:\n  kafka:\n    producer:\n      acks: 1", "fail; loss acks a:4"},
		"the binder's default":       {"", binder, "fail; loss acks a"},
		"the binder, told otherwise": {"", binder + "spring.cloud.stream.kafka.binder.requiredAcks=all", "pass"},
		"named binders": {
			"", binder + "spring.cloud.stream.binders.a.type=kafka", "inconclusive; note not-understood a:3",
		},
		"a binder that only reads": {"", strings.ReplaceAll(binder, "-out-", "-in-"), "pass"},
		"a binding's own acks": {
			"", binder + "spring.cloud.stream.kafka.bindings.pay-out-0.producer.configuration.acks=all", "pass",
		},
	} {
		t.Run(name, func(t *testing.T) {
			expectSummary(t, lintTexts(t, c.kafka, c.text), briefSummary, c.want)
		})
	}
}

func TestSpringProfiles(t *testing.T) {
	const base, eu = "application.yml", "application-eu.properties"
	const safe, weak = "spring.kafka.producer.acks: all\n", "spring.kafka.producer.acks: 1\n"
	on := func(profiles string) string { return "---\nspring.config.activate.on-profile: '" + profiles + "'\n" }
	active := func(profiles string) string { return "spring.profiles.active: " + profiles + "\n" }
	for name, c := range map[string]struct {
		variable string
		files    []string
		want     string
	}{
		"any profile may be deployed": {
			"", files(base, safe+active("local")+on("eu")+weak), "fail; loss acks application.yml:5",
		},
		"an inactive one":             {"", files(base, safe+active("eu")+on("dev")+weak), "pass"},
		"the active one overrides":    {"", files(base, weak+active("eu")+on("eu")+safe), "pass"},
		"the default one counts once": {"", files(base, weak+on("eu")+"a: b\n"), "fail; loss acks application.yml:1"},
		"the variable chooses":        {"us", files(base, safe+on("eu")+weak), "pass"},
		"a negation":                  {"us", files(base, safe+on("!eu")+weak), "fail; loss acks application.yml:4"},
		"two at once": {
			"", files(base, safe+on("eu & fast")+weak), "fail; loss acks application.yml:4",
		},
		"parentheses": {
			"", files(base, safe+on("a & (b | c)")+weak), "inconclusive; note not-understood application.yml:4",
		},
		"a group": {
			"us", files(base, safe+"spring.profiles.group.us: [eu]\n", "+"+eu, weak), "fail; loss acks " + eu + ":1",
		},
		"a file beside it":     {"", files(base, safe, "+"+eu, weak), "fail; loss acks " + eu + ":1"},
		"a named file chooses": {"", files(eu, safe, base, weak), "pass"},
		"its base is found":    {"", files(eu, "server.port=1", "+"+base, weak), "fail; loss acks application.yml:1"},
		"documents in properties": {
			"", files("a", weak+"#"+strings.ReplaceAll(on("eu"), "'", "")+safe), "fail; loss acks a:1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("SPRING_PROFILES_ACTIVE", c.variable)
			expectSummary(t, lintNamed(t, "", c.files...), briefSummary, c.want)
		})
	}
}

func TestAdviceIsInTheFilesOwnNames(t *testing.T) {
	for text, want := range map[string]string{
		"request.required.acks=1":         "set request.required.acks=all",
		"spring.kafka.producer.acks=1":    "set spring.kafka.producer.acks=all",
		"message.send.max.retries=2":      "delete message.send.max.retries, and let message.timeout.ms limit the wait",
		"plugin.path=/p\nproducer.acks=0": "set producer.acks=all",
		"config.storage.replication.factor=1": "set config.storage.replication.factor=3, " +
			"and reassign the topics that exist",
	} {
		if got := lintTexts(t, "", text).Findings[0].Fix; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAdviceForAnUnsetKeyHasItsPrefix(t *testing.T) {
	for text, want := range map[string]string{
		"spring.kafka.producer.acks=1": "set spring.kafka.producer.properties.enable.idempotence=true",
		"shop.kafka.acks=1":            "set shop.kafka.enable.idempotence=true",
	} {
		if got := lintTexts(t, "", text).Findings[1].Fix; !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
