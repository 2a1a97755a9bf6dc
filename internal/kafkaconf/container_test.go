package kafkaconf

import (
	"fmt"
	"strings"
	"testing"
)

// onNodes shows a key's value on each node: - where it is not set, and ? where it is not known.
func onNodes(config *Config, key string) string {
	var values []string
	for _, node := range config.Nodes {
		s, set := Last(node.Settings, key)
		switch {
		case s.Unresolved || !set && node.Partial:
			s.Value = "?"
		case !set:
			s.Value = "-"
		}
		values = append(values, node.Name+"="+s.Value)
	}
	return strings.Join(values, " ")
}

func notUnderstoodIn(config *Config) string {
	var keys []string
	for _, s := range config.NotUnderstood {
		keys = append(keys, s.Key)
	}
	return strings.Join(keys, "|")
}

func createdTopics(config *Config) string {
	var all []string
	for _, topic := range config.Topics {
		all = append(all,
			fmt.Sprintf("%s %dx%d [%s]", topic.Name, topic.Partitions, topic.Replicas, pairs(topic.Settings)))
	}
	return strings.Join(all, ", ")
}

func readService(t *testing.T, fields string) *Config {
	t.Helper()
	return mustRead(t, "a.yml", "services: {k: {"+fields+"}}")
}

func TestEachImageTakesItsOwnVariables(t *testing.T) {
	const both = ", environment: {KAFKA_MIN_INSYNC_REPLICAS: 2, KAFKA_CFG_MIN_INSYNC_REPLICAS: 3, " +
		"KAFKA_DEFAULT_REPLICATION_FACTOR: 4, KAFKA_CFG_DEFAULT_REPLICATION_FACTOR: 5}"
	for image, want := range map[string]string{
		"apache/kafka":                  "k=2 k=4 k=-",
		"apache/kafka-native":           "k=2 k=4 k=-",
		"mirror/confluentinc/cp-server": "k=2 k=4 k=-",
		"confluentinc/confluent-local":  "k=2 k=4 k=1",
		"wurstmeister/kafka":            "k=2 k=4 k=1",
		"debezium/kafka":                "k=2 k=4 k=1",
		"bitnami/kafka":                 "k=3 k=4 k=1",
		"bitnamilegacy/kafka":           "k=3 k=4 k=1",
	} {
		config := readService(t, "image: "+image+both)
		got := onNodes(config, "min.insync.replicas") + " " + onNodes(config, "default.replication.factor") + " " +
			onNodes(config, "offsets.topic.replication.factor")
		expect(t, image+" "+got+notUnderstoodIn(config), image+" "+want)
	}
}

func TestAnUnknownImageNeverPasses(t *testing.T) {
	for fields, want := range map[string]string{
		"image: ours/kafka, environment: {KAFKA_MIN_INSYNC_REPLICAS: 2}":                               "k=2",
		"image: '${TEST_UNSET}', environment: {KAFKA_NODE_ID: 1, KAFKA_DEFAULT_REPLICATION_FACTOR: 3}": "k=-",
		"build: ., environment: {KAFKA_NODE_ID: 1}":                                                    "k=?",
	} {
		config := readService(t, fields)
		expect(t, onNodes(config, "min.insync.replicas"), want)
		expect(t, notUnderstoodIn(config), "the image")
	}
}

func TestDebeziumsOwnVariables(t *testing.T) {
	config := mustRead(t, "a.yml", `services:
  c: {image: debezium/kafka, environment: [NODE_ROLE=controller]}
  b: {image: debezium/kafka, environment: [NODE_ROLE=combined, "CREATE_TOPICS=audit:2:1"]}`)
	expect(t, onNodes(config, "process.roles"), "c=controller b=broker,controller")
	expect(t, createdTopics(config), "audit 2x1 []")
}

func TestACommandChangesWhatReachesKafka(t *testing.T) {
	const service = "image: apache/kafka, environment: {KAFKA_MIN_INSYNC_REPLICAS: 2}, "
	const run = "/etc/kafka/docker/run"
	const start = "command: kafka-server-start.sh /own.properties"
	for _, c := range []struct{ fields, want string }{
		{start, "k=? "},
		{start + " --override min.insync.replicas=1", "k=1 "},
		{"command: export KAFKA_MIN_INSYNC_REPLICAS=1; " + run, "k=1 "},
		{"command: if true; then export KAFKA_MIN_INSYNC_REPLICAS=3; fi; " + run, "k=? KAFKA_MIN_INSYNC_REPLICAS"},
		{"command: unset KAFKA_MIN_INSYNC_REPLICAS; " + run, "k=2 MIN_INSYNC_REPLICAS"},
		{
			"post_start: [{command: kafka-configs.sh --alter --add-config min.insync.replicas=1}]",
			"k=2 min.insync.replicas",
		},
	} {
		config := readService(t, service+c.fields)
		expect(t, c.fields+": "+onNodes(config, "min.insync.replicas")+" "+notUnderstoodIn(config),
			c.fields+": "+c.want)
	}
}

func TestAMountedFileReplacesBitnamisVariables(t *testing.T) {
	config := readService(t, "image: bitnami/kafka, environment: {KAFKA_CFG_MIN_INSYNC_REPLICAS: 2}, "+
		"volumes: ['./own:/bitnami/kafka/config/server.properties']")
	expect(t, onNodes(config, "min.insync.replicas"), "k=?")
	expect(t, onNodes(config, "offsets.topic.replication.factor"), "k=?")
}

func TestAMountedFolderMayReplaceBitnamisVariables(t *testing.T) {
	config := readService(t, "image: bitnami/kafka, environment: {KAFKA_CFG_MIN_INSYNC_REPLICAS: 2}, "+
		"volumes: ['./own:/bitnami/kafka/config']")
	expect(t, notUnderstoodIn(config), "KAFKA_CFG_MIN_INSYNC_REPLICAS")
}

func TestTopicsThatAComposeFileCreates(t *testing.T) {
	config := mustRead(t, "a.yml", `services:
  k:
    image: wurstmeister/kafka
    environment: {KAFKA_CREATE_TOPICS: "refunds:4:1,users:1:3:compact"}
  ignoring:
    image: apache/kafka
    environment: {KAFKA_CREATE_TOPICS: "never:1:1"}
  setup:
    image: apache/kafka
    command:
      - sh
      - -c
      - |
        # kafka-topics.sh --create --topic old --replication-factor 1
        kafka-topics.sh --create --topic ledger --partitions=6 \
          --replication-factor 3 --config min.insync.replicas=1
        (kafka-topics.sh --create --replication-factor $$COPIES --topic late)`)
	expect(t, createdTopics(config),
		"refunds 4x1 [], users 1x3 [cleanup.policy=compact], ledger 6x3 [min.insync.replicas=1], late 0x0 []")
	expect(t, config.Topics[2].Line, 15)
	expect(t, notUnderstoodIn(config), "a topic's replication factor")
	expect(t, len(config.Nodes), 2)
}

func TestWhatOtherServicesMayChangeIsNotUnderstood(t *testing.T) {
	for fields, want := range map[string]string{
		"image: apache/kafka, command: sh /setup.sh, volumes: ['./s.sh:/setup.sh']": "a mounted script",

		"image: ours/connect, environment: {OFFSET_STORAGE_REPLICATION_FACTOR: 1}": "OFFSET_STORAGE_REPLICATION_FACTOR",

		"image: ours/tools, command: rpk topic create a -r 1": "rpk topic create",
		"image: postgres, environment: {PGDATA: /data}":       "",
	} {
		config := mustRead(t, "a.yml", "services: {k: {image: apache/kafka}, other: {"+fields+"}}")
		expect(t, notUnderstoodIn(config), want)
	}
}
