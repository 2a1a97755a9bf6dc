package lint

import (
	"strings"
	"testing"
)

func TestEphemeralStorageIsALoss(t *testing.T) {
	const kafka = `apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: orders}
spec:
  kafka:
    replicas: 3
    rack: {topologyKey: zone}
    config: {default.replication.factor: 3, min.insync.replicas: 2}
    storage: `
	for storage, want := range map[string]Verdict{
		"ephemeral": Fail, "persistent-claim": Pass, "Ephemeral": Inconclusive,
	} {
		result := lintTexts(t, "", kafka+"{type: "+storage+"}")
		if result.Verdict != want || want == Fail && result.Findings[0].Rule != "volatile-storage" {
			t.Errorf("%s: got %s, want %s", storage, summary(result), want)
		}
	}
}

func TestATopicThatComposeCreatesIsJudged(t *testing.T) {
	result := lintTexts(t, "",
		"services: {setup: {image: apache/kafka, command: kafka-topics.sh --create --topic t --replication-factor 1}}")
	if result.Verdict != Fail || !strings.HasPrefix(result.Findings[0].Problem, "replicas is 1:") {
		t.Errorf("got %s", result)
	}
}
