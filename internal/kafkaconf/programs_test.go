package kafkaconf

import (
	"fmt"
	"testing"
)

func TestFilesOfOtherKindsAreRefused(t *testing.T) {
	const isr = "min.insync.replicas=2\n"
	for _, c := range []struct{ name, text, want string }{
		{"main.tf", isr, "is Terraform"},
		{"a", "resource \"kafka_topic\" \"t\" {\n" + isr + "}", "ackproof import"},
		{"site.yml", "- hosts: brokers\n  roles: [kafka]", "is Ansible"},
		{"hosts.yml", "all:\n  vars:\n    kafka_broker_custom_properties: {}", "ackproof import"},
		{"a.j2", "node.id=1\n{% if safe %}\n" + isr + "{% endif %}", "a.j2:2: is a template"},
		{"a.conf", "producer {\n  acks = 1\n}", "nested blocks"},
		{"a.ini", "[fast]\nacks=0\n[safe]\nacks=all", "several sections"},
		{"a", "client.id=web\noauth.scope=x\noauth.issuer=y", "no kind that ackproof knows"},
		{"a", "node.id=1\nnode.environment=x\nnode.data-dir=y", "no kind that ackproof knows"},
		{"a", "listeners=http://a:1\nkafkastore.topic=s", "Schema Registry"},
		{"application.properties", "kafka.bootstrap.servers=k:1\nmp.messaging.outgoing.a.topic=t", "Quarkus"},
		{"application.yml", "server:\n  port: 1", "no Kafka client's setting"},
		{"a", "clusters=a,b\na.bootstrap.servers=k:1", "enables no flow"},
		{"a", "offset.storage.replication.factor=three", "a:1: offset.storage.replication.factor is"},
		{"a", "spring.kafka.producer.acks=some", "a:1: spring.kafka.producer.acks is"},
	} {
		_, err := read(t, c.name, c.text)
		if !isBadInput(err, c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestALabGetsTheProducerUnderJavasKeys(t *testing.T) {
	for text, want := range map[string]string{
		"request.required.acks=1\nmessage.timeout.ms=9000": "enable.idempotence=false|acks=1|delivery.timeout.ms=9000",

		"queue.buffering.max.ms=0.2\nenable.idempotence=T":     "acks=all|linger.ms=1|enable.idempotence=true",
		"spring.kafka.producer.batch-size=2KB\ndb.password=pw": "batch.size=2048",
		"a.kafka.acks=all\nb.kafka.acks=0\nc.kafka.acks=1":     "acks=0",
	} {
		expect(t, pairs(mustRead(t, "a", text).Producer), want)
	}
}

func TestADefaultDoesNotHideAnotherFilesSetting(t *testing.T) {
	config := mustRead(t, "a", "acks=1", "b", "sasl.username=u")
	acks, _ := Last(config.Producer, "acks")
	expect(t, acks.Value, "1")
}

func TestWhatALabDoesNotTryIsListed(t *testing.T) {
	config := mustRead(t, "a", "application.id=x\nreplication.factor=3", "b", "a.kafka.acks=all\nb.kafka.acks=0")
	var names []string
	for _, s := range config.NotTested {
		names = append(names, s.Name())
	}
	expect(t, fmt.Sprint(names), "[application.id replication.factor a.kafka.acks]")
}
