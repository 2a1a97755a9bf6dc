//go:build linux

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func wantProven(t *testing.T, r result) {
	t.Helper()
	for _, e := range r.Scenarios {
		if e.Verdict != "pass" || len(e.Faults) == 0 {
			t.Errorf("%s: %+v", e.Name, e)
		}
		for _, fault := range e.Faults {
			if !fault.Proven || !fault.Healed {
				t.Errorf("%s: %+v", e.Name, fault)
			}
		}
	}
	if r.Cleanup != "verified" {
		t.Errorf("clean-up is %q", r.Cleanup)
	}
}

// TestDemo is the one test on real Kafka that make test runs.
func TestDemo(t *testing.T) {
	r, _ := run(t, 0, anyRuntime(t))
	wantDemo(t, r)
}

func TestCoreScenariosPass(t *testing.T) {
	onRuntimes(t, "docker", func(t *testing.T, runtime string) {
		r, _ := run(t, 0, runtime, "--suite", "core")
		wantProven(t, r)
		if len(r.Scenarios) != 4 {
			t.Errorf("%d scenarios ran, want 4", len(r.Scenarios))
		}
	})
}

func TestAcksOneFails(t *testing.T) {
	onRuntimes(t, "namespace", func(t *testing.T, runtime string) {
		r, out := run(t, 1, runtime, "leader-isolate", "--acks", "1", "--allow-known")
		live := r.Scenarios[0]
		if live.Anomalies["lost-write"] == 0 || live.Linearizability.Verdict != "violated" {
			t.Fatalf("got %+v, want lost writes and a violation", live)
		}
		// The saved run and its export must give the same result, even with no Java on the PATH.
		dir := filepath.Join(out, live.Dir)
		exported := writeFile(t, "history.jsonl", start(t, ackproof("export", dir)).wantExit(0).stdout.String())
		for _, path := range []string{dir, exported} {
			check := ackproof("check", "--json", path)
			check.Env = []string{"PATH=/nowhere"}
			again := start(t, check).wantExit(1).result().Scenarios[0]
			if !maps.Equal(again.Anomalies, live.Anomalies) || again.Writes != live.Writes {
				t.Errorf("check %s found %+v, and the run %+v", path, again, live)
			}
		}
	})
}

func TestEveryKernelFaultHoldsAndHeals(t *testing.T) {
	needRuntime(t, "docker") // The agent has the fewest rights there.
	r, _ := run(t, 0, "docker", "network-faults", "disk-faults")
	wantProven(t, r)
}

func TestWorkloadsPass(t *testing.T) {
	r, _ := run(t, 0, anyRuntime(t), "group-rebalance", "transaction-coordinator-kill", "java-client-leader-kill")
	wantProven(t, r)
}

func TestCombinedControllersAndCompression(t *testing.T) {
	file := writeFile(t, "shapes.yaml", `
cluster: {brokers: 3, controllers: 3, combined: true}
topic: {replicas: [[3, 1, 2], [2, 3, 1]]}
cases:
  - {name: snappy, workload: {compression: snappy}}
  - {name: lz4, workload: {compression: lz4, size: 2000}}
  - {name: zstd, workload: {compression: zstd}}
  - {name: gzip, workload: {compression: gzip}, topic: {config: {cleanup.policy: compact}}}
steps:
  - assert: {leader: broker-3}
  - {fault: stop, target: "leader:1"}
  - wait: {partition: 1, leader: broker-3}
`)
	needRuntime(t, "docker") // The codecs' native libraries must load in the image that we make.
	r, _ := run(t, 0, "docker", file)
	wantProven(t, r)
}

func TestRunsThatProveNothingAreInconclusive(t *testing.T) {
	wantInconclusive(t, []inconclusiveCase{
		{"no-effect", "steps: [{fault: drop, port: 4444, for: 200ms}]", "no packet met its rules"},
		// The workload's smallest records fit this topic, and the sentinel does not.
		{
			"no-sentinel",
			"topic: {config: {max.message.bytes: 110}}\nworkload: {producers: 1, size: 24, rate: 100, linger: 0s}\n" +
				"steps: [{sleep: 100ms}]",
			"the final read did not finish",
		},
		{
			"bad-setting",
			"cluster: {config: {num.io.threads: many}}\nsteps: [{sleep: 1s}]",
			"Invalid value many for configuration num.io.threads",
		},
	})
}

type inconclusiveCase struct{ name, scenario, reason string }

func wantInconclusive(t *testing.T, cases []inconclusiveCase) {
	var files []string
	for _, c := range cases {
		files = append(files, writeFile(t, c.name+".yaml", c.scenario))
	}
	r, _ := run(t, 4, anyRuntime(t), files...)
	for i, c := range cases {
		wantReason(t, r.Scenarios[i], "inconclusive", c.reason)
		if len(r.Scenarios[i].Anomalies) > 0 {
			t.Errorf("%s raised a false alarm: %v", c.name, r.Scenarios[i].Anomalies)
		}
	}
}

func TestUsersOwnProducer(t *testing.T) {
	needProgram(t, "kcat")
	script, err := filepath.Abs("../examples/kcat-producer.sh")
	must(t, err)
	file := writeFile(t, "own.yaml", "workload: {kind: command, command: ['"+script+"']}\n"+
		"steps: [{fault: kill}, {wait: {new-leader: true, acked: 20}}]")
	r, out := run(t, 0, anyRuntime(t), file)
	wantProven(t, r)
	described, err := os.ReadFile(filepath.Join(out, "own", "run.json"))
	must(t, err)
	if !strings.Contains(string(described), "kcat-producer.sh") {
		t.Errorf("the run does not name its client:\n%s", described)
	}
}
