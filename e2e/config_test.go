//go:build linux

package e2e

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestLintsCommandLosesWritesWithThatFile(t *testing.T) {
	file := writeFile(t, "server.properties",
		"\ufeffdefault.replication.factor = 3\r\nmin.insync.replicas = 1\r\nlog.dirs=/var/kafka\r\n")
	var linted struct {
		Findings []struct{ Key, Risk, Command string }
	}
	printed := start(t, ackproof("lint", "--json", file)).wantExit(1).stdout.String()
	must(t, json.Unmarshal([]byte(printed), &linted))
	finding := linted.Findings[0]
	if finding.Key != "min.insync.replicas" || finding.Risk != "loss" {
		t.Fatalf("got %+v", linted)
	}
	r, _ := run(t, 1, anyRuntime(t), strings.Fields(finding.Command)[2:]...)
	if e := r.Scenarios[0]; e.Anomalies["lost-write"] == 0 || e.Effective["min.insync.replicas"] != "1" {
		t.Errorf("%s gave %+v", finding.Command, e)
	}
}

func TestMinISRInTheBrokersFileAloneIsWeakened(t *testing.T) {
	brokers := writeFile(t, "broker.properties",
		"process.roles=broker\ndefault.replication.factor=3\nmin.insync.replicas=2\n")
	r, _ := run(t, 1, anyRuntime(t), writeFile(t, "idle.yaml", "steps: [{sleep: 10ms}]"), "--config", brokers)
	if e := r.Scenarios[0]; len(e.Anomalies) != 1 || e.Anomalies["weakened-config"] != 1 {
		t.Errorf("got %+v", e)
	}
}

func TestZooKeeper(t *testing.T) {
	r, _ := run(t, 0, anyRuntime(t), "zookeeper-isolate")
	wantProven(t, r)
}
