package kafkaconf

import "testing"

func TestStrimzi(t *testing.T) {
	config, err := Read("testdata/strimzi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, shape(config), "5+3 combined=true zk=false racks=[] 4.2.0")
	expect(t, pairs(config.Broker), "min.insync.replicas=2|default.replication.factor=3|broker.rack=${zone}")
	expect(t, pairs(config.Controller), pairs(config.Broker))
	expect(t, config.Broker[0].Line, 9)
	expect(t, len(config.Notices), 1)
	topic := config.Topics[0]
	expect(t, topic.Name+" "+pairs(topic.Settings), "Orders_v2 retention.ms=604800000")
	expect(t, [2]int{topic.Partitions, topic.Replicas}, [2]int{12, 3})
}

func TestStrimziWithZooKeeperInAList(t *testing.T) {
	config := mustRead(t, "a.yml", `kind: List
items:
- apiVersion: kafka.strimzi.io/v1beta2
  kind: Kafka
  spec:
    zookeeper: {replicas: 5}
    kafka:
      replicas: 4
      config:
        min.insync.replicas: {{ .Values.isr }}`)
	expect(t, shape(config), "4+5 combined=false zk=true racks=[] ")
	expect(t, config.Broker[0].Unresolved, true)
}

func TestStrimziMetadataVersion(t *testing.T) {
	const kafka = "apiVersion: kafka.strimzi.io/v1\nkind: Kafka\nspec: {kafka: {version: 4.1.0, metadataVersion: "
	for written, want := range map[string]string{"3.9-IV0": "3.9-IV0", "4.0": "4.0", "3.8.1": "3.8"} {
		expect(t, mustRead(t, "a.yml", kafka+written+"}}").MetadataVersion, want)
	}
	expect(t, notUnderstoodIn(mustRead(t, "a.yml", kafka+"'${V}'}}")), "metadataVersion")
	if _, err := read(t, "a.yml", kafka+"newest}}"); err == nil {
		t.Error("a metadataVersion that is no version was accepted")
	}
}
