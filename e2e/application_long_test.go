//go:build linux && nightly

package e2e

import "testing"

func (e examples) java(class string, args ...string) []string {
	return append(application("java", "-cp", e.path("java")+":"+e.path("jars/*"), class), args...)
}

func (e examples) streams(guarantee string, anomalies ...string) judgement {
	args := []string{"app-kill", "--feed", `{"order":{id}}`, "--output", "enriched", "--id", "key"}
	command := e.java("Enrich", "--output", "enriched", "--guarantee", guarantee)
	return judgement{"Streams " + guarantee, args, command, anomalies}
}

func TestLongApplicationsGetTheirVerdicts(t *testing.T) {
	built := buildExamples(t, "python", "java", "go")
	for _, j := range []judgement{
		built.acksOne(),
		{"acks=all", []string{"leader-isolate"}, built.python("orders.py", "--acks", "all"), nil},
		{
			"ignored delivery errors", []string{"iptables-drop", "--id", "json:order", "--accepted", `accepted (\S+)`},
			built.python("orders.py", "--give-up-ms", "1000"), []string{"dropped-write"},
		},
		built.worker("before", "unprocessed"),
		built.worker("after"),
		built.streams("at_least_once", "duplicate"),
		built.streams("exactly_once_v2"),
		{
			"sarama 1.41.0", []string{"preferred-election"},
			application(built.path("sarama")), []string{"reorder", "duplicate"},
		},
	} {
		t.Run(j.name, func(t *testing.T) { j.check(t, anyRuntime(t)) })
	}
}

func TestLongOurCountIsTheApplicationsOwn(t *testing.T) {
	built := buildExamples(t, "java", "node", "go")
	// With more partitions, KafkaJS 2.2.4 reports writes as sent that it never retried after a failover.
	onePartition := writeFile(t, "one-partition.yaml", `
topic: {partitions: 1, replication: 3, min-isr: 2}
allow: [duplicate] # Two of these clients are not idempotent.
steps:
  - {fault: kill, target: leader}
  - wait: {acked: 100}
  - heal: all
`)
	for name, command := range map[string][]string{
		"Java":     built.java("Orders", "--compression", "lz4"),
		"KafkaJS":  application("node", built.path("node/orders.js")),
		"kafka-go": application(built.path("kafkago")),
	} {
		t.Run(name, func(t *testing.T) {
			r, out := run(t, 0, anyRuntime(t), append([]string{onePartition}, command...)...)
			wantOwnCount(t, r.Scenarios[0], out)
		})
	}
}
