package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func printedPlan(t *testing.T, args ...string) string {
	t.Helper()
	return newFixture(t).run(append([]string{"run", "--plan"}, args...)...).want(0).stdout
}

func TestAPlanDescribesTheRunAndWritesNothing(t *testing.T) {
	steps := writeFile(t, "mine.yaml", "steps:\n- {fault: pause, for: 2s}\n- {fault: kill, for: 3s, background: true}")
	server := writeFile(t, "server.properties",
		"default.replication.factor=3\nmin.insync.replicas=3\nssl.key.password=swordfish")
	out := filepath.Join(t.TempDir(), "results")
	plan := printedPlan(t, steps, "--config", server, "--out", out)
	for _, want := range []string{
		"3 brokers", "min.insync.replicas=3", "heals after 2s, before the next step starts",
		"heals after 3s, while the next steps go on", "Not applied from your files: ssl.key.password",
	} {
		if !strings.Contains(plan, want) {
			t.Errorf("the plan lacks %q:\n%s", want, plan)
		}
	}
	if _, err := os.Stat(out); err == nil || strings.Contains(plan, "swordfish") {
		t.Errorf("the plan wrote results or showed a secret:\n%s", plan)
	}
}

func TestTheNightlySuiteSkipsNothingOnAnyVersion(t *testing.T) {
	server := writeFile(t, "server.properties", "default.replication.factor=3\nmin.insync.replicas=2")
	producer := writeFile(t, "producer.properties", "acks=all\ndelivery.timeout.ms=60000\nlinger.ms=5")
	for _, version := range []string{"3.1.2", "3.3.2", "3.6.1", "3.9.2", "4.0.2", "4.4.0"} {
		for _, files := range [][]string{nil, {"--config", server, "--config", producer}} {
			printed := printedPlan(t, append(files, "--suite", "nightly", "--kafka", version, "--json")...)
			var plan jobPlan
			if err := json.Unmarshal([]byte(printed), &plan); err != nil || len(plan.Scenarios) < 15 {
				t.Fatalf("%s: %d scenarios, error %v", version, len(plan.Scenarios), err)
			}
			for _, s := range plan.Scenarios {
				if s.Skipped != "" {
					t.Errorf("%s is skipped on %s with %v: %s", s.Name, version, files, s.Skipped)
				}
			}
		}
	}
}
