package kafkaconf

import (
	"fmt"
	"strings"
	"testing"
)

func TestCompose(t *testing.T) {
	config, err := Read("testdata/compose.yaml")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, shape(config), "2+1 combined=false zk=false racks=[east west] 4.1.1")
	expect(t, pairs(config.Controller),
		"node.id=9|process.roles=controller|unclean.leader.election.enable=false|num.partitions=${TEST_UNSET}")
	expect(t, pairs(config.Broker),
		"process.roles=broker|default.replication.factor=2|controller.quorum.voters=9@quorum:9093|"+
			"min.insync.replicas=2|KAFKA_HEAP_OPTS=-Xmx1g|node.id=1|broker.rack=east|"+
			"node.id=2|broker.rack=west|min.insync.replicas=1")
	expect(t, config.Controller[3].Unresolved, true)
	expect(t, config.Broker[3].Line, 5)
	_, replaced := config.Broker[4].Replaced()
	expect(t, replaced, true)
	if len(config.Notices) != 1 || !strings.Contains(config.Notices[0].Text, "spare") {
		t.Errorf("got %v, want a notice of the service left out", config.Notices)
	}
}

func TestInterpolation(t *testing.T) {
	t.Setenv("TEST_SET", "shell")
	t.Setenv("TEST_EMPTY", "")
	const env = "# a\r\nTEST_SET=file\r\nexport TEST_A = one # b\nTEST_B=\"${TEST_A}\\ttwo #\"\nTEST_C='$TEST_A\nx'\n"
	for text, want := range map[string]string{
		"$TEST_SET/${TEST_SET}": "shell/shell", "${TEST_A}": "one", "$TEST_B": "one\ttwo #", "$TEST_C": "$TEST_A\nx",
		"${TEST_EMPTY:-d}": "d", "${TEST_EMPTY-d}": "", "${TEST_UNSET-d}": "d", "${TEST_UNSET:-${TEST_A:-d}}": "one",
		"${TEST_SET:+r}": "r", "${TEST_EMPTY:+r}": "", "${TEST_EMPTY+r}": "r", "${TEST_UNSET+r}": "",
		"${TEST_SET:?e}": "shell", "${TEST_EMPTY:?e}": "${TEST_EMPTY}", "$TEST_UNSET": "${TEST_UNSET}",
		"$$TEST_SET 5$": "$TEST_SET 5$", "$(id)": "$(id)",
	} {
		config := mustRead(t, "+.env", env, "a.yml", "services: {k: {image: kafka, environment: {A: '"+text+"'}}}")
		if got := config.Broker[0].Value; got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestVariablesCannotExplode(t *testing.T) {
	env := "V0=x\n"
	for i := 1; i < 60; i++ {
		env += fmt.Sprintf("V%d=${V%d}${V%d}\n", i, i-1, i-1)
	}
	if _, err := read(t, "+.env", env, "a.yml", "services: {}"); !isBadInput(err, "8 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestLayersOfAService(t *testing.T) {
	config := mustRead(t,
		"+base.yml", "services: {base: {image: 'bitnami/kafka:3.6', "+
			"environment: [KAFKA_CFG_NUM_PARTITIONS=1, KAFKA_CFG_NUM_IO_THREADS=2]}}",
		"+kafka.env", "KAFKA_CFG_NUM_PARTITIONS=9\nKAFKA_CFG_A__B___C_D=1",
		"a.yml", "services: {k: {extends: {file: base.yml, service: base}, env_file: kafka.env, "+
			"environment: {KAFKA_CFG_MIN_INSYNC_REPLICAS: 1}}}",
		"b.yml", "services: {k: {deploy: {replicas: 3}, environment: {KAFKA_CFG_MIN_INSYNC_REPLICAS: 2}}}")
	expect(t, pairs(config.Broker), "num.partitions=1|a_b-c.d=1|num.io.threads=2|min.insync.replicas=2|"+
		"offsets.topic.replication.factor=1|transaction.state.log.replication.factor=1|transaction.state.log.min.isr=1")
	expect(t, shape(config), "3+0 combined=false zk=false racks=[] 3.6.0")
}

func TestComposeWithZooKeeper(t *testing.T) {
	config := mustRead(t, "a.yml", `services:
  z: {image: 'confluentinc/cp-zookeeper:7.5.3', scale: 3}
  k: {image: 'confluentinc/cp-kafka:7.5.3', environment: {KAFKA_ZOOKEEPER_CONNECT: z, KAFKA_CFG_NUM_PARTITIONS: 2}}
  tools: {image: 'confluentinc/cp-kafka:7.5.3', command: sleep 9, environment: {KAFKA_BROKER_ID: ignored}}`)
	expect(t, shape(config), "1+3 combined=false zk=true racks=[] 3.5.0")
	expect(t, fmt.Sprint(config.Notices), "[{a.yml 3 KAFKA_CFG_NUM_PARTITIONS has no effect: "+
		"this image does not know Bitnami's prefix; leave out CFG_}]")
}

func TestImageVersions(t *testing.T) {
	for image, want := range map[string]string{
		"apache/kafka:3.9.1": "3.9.1",
		"localhost:5000/apache/kafka-native:4.0.0@sha256:0": "4.0.0",
		"apache/kafka:latest":                               "",
		"bitnami/kafka:3.4.1-debian-11-r0":                  "3.4.1",
		"wurstmeister/kafka:2.13-2.8.1":                     "2.8.1",
		"strimzi/kafka:0.45.0-kafka-3.8.1":                  "3.8.1",
		"confluentinc/cp-kafka:4.1.4":                       "1.1.0",
		"confluentinc/cp-kafka:5.5.0":                       "2.5.0",
		"confluentinc/cp-kafka:6.0.3":                       "2.6.0",
		"confluentinc/cp-kafka:6.2.9":                       "2.8.0",
		"confluentinc/cp-kafka:7.0.1":                       "3.0.0",
		"confluentinc/cp-kafka:7.9.2.arm64":                 "3.9.0",
		"confluentinc/cp-server:8.1.0":                      "4.1.0",
		"debezium/kafka:2.7":                                "",
		"ours/kafka:22.04":                                  "",
		"ours/kafka:1.0":                                    "",
		"ours/broker:3.0":                                   "",
	} {
		expect(t, image+" "+imageVersion(image), image+" "+want)
	}
}

func TestMisspeltVariableIsNoSetting(t *testing.T) {
	for _, entry := range []string{
		"KAFKA_MIN_INSYNC_REPLICAS = 2", "KAFKA_MIN_INSYNC_REPLICAS:2", "kafka_min_insync_replicas=2",
	} {
		config := mustRead(t, "a.yml", "services: {k: {image: kafka, environment: ['"+entry+"']}}")
		hasNotice := strings.Contains(fmt.Sprint(config.Notices), "does not set min.insync.replicas")
		if !config.Broker[0].Variable || !hasNotice {
			t.Errorf("%s: got %v and %v", entry, config.Broker, config.Notices)
		}
	}
}

func TestAVariableNeverShowsWhatItHolds(t *testing.T) {
	for _, entry := range []string{
		"KAFKA_OPTS=-Dstore.pin=hunter2", "KAFKA_SSL_KEY_PASSWORD hunter2", "KAFKA_SSL_KEY_PASSWORD:hunter2",
	} {
		config := mustRead(t, "a.yml", "services: {k: {image: kafka, environment: ['"+entry+"']}}")
		shown := fmt.Sprint(config.Broker[0].Key, config.Broker[0].Shown(), config.Notices)
		if strings.Contains(shown, "hunter2") {
			t.Errorf("%s is shown as %s", entry, shown)
		}
	}
}
