//go:build linux && nightly

package e2e

import "testing"

func TestLongRequestAndMemberFaultsShowTheirAnomalies(t *testing.T) {
	r, _ := run(t, 0, anyRuntime(t), "retry-duplicates", "retry-duplicates-safe", "auto-commit-loss", "late-end-txn")
	wantProven(t, r)
}

func TestLongShardsMergeAndAFalseAssertionFails(t *testing.T) {
	runtime := anyRuntime(t)
	files := []string{
		writeFile(t, "true.yaml", "name: <b>holds</b>\nsteps: [{assert: {isr: 3}}]"),
		writeFile(t, "false.yaml", "steps: [{assert: {leader: broker-2}}]"),
	}
	_, first := run(t, 0, runtime, append(files, "--shard", "1/2")...)
	_, second := run(t, 1, runtime, append(files, "--shard", "2/2")...)
	merged := start(t, ackproof("report", "--json", "--out", t.TempDir(), second, first)).wantExit(1).result()
	entries := merged.Scenarios
	if len(entries) != 2 || entries[0].Name != "<b>holds</b>" || entries[0].Verdict != "pass" {
		t.Fatalf("got %+v", merged)
	}
	wantReason(t, entries[1], "fail", "broker-1 leads")
	start(t, ackproof("report", "--out", t.TempDir(), first)).wantExit(4)
}

func TestLongRunsThatProveNothingAreInconclusive(t *testing.T) {
	wantInconclusive(t, []inconclusiveCase{
		{"no-acks", "workload: {acks: 0}\nsteps: [{fault: pause, target: follower, for: 200ms}]", "acknowledged"},
		{
			"control-that-loses-nothing",
			"expect: [lost-write]\nsteps: [{fault: pause, target: follower, for: 200ms}]",
			"lost-write",
		},
		// A killed broker cannot register again until its session has expired.
		{
			"no-recovery",
			"patience: 6s\ncluster: {config: {broker.session.timeout.ms: 60000}}\nsteps: [{fault: kill}]",
			"no final read",
		},
	})
}

func TestLongKnownDefectsAreRecognised(t *testing.T) {
	r, _ := run(t, 0, anyRuntime(t), "skipped-marker", "restart-duplicates", "forgotten-partition")
	for _, e := range r.Scenarios {
		if len(e.Known) != 1 || e.Known[0] != e.Name {
			t.Errorf("%s was taken for %q", e.Name, e.Known)
		}
	}
}

func TestLongNightlySuiteOnKafka3(t *testing.T) {
	run(t, 0, anyRuntime(t), "--suite", "nightly", "--strict", "--kafka", "3.9.2")
}

func TestLongUpgradeIsFinalizedBelowKafka36(t *testing.T) {
	r, _ := run(t, 0, anyRuntime(t), "rolling-upgrade", "--kafka", "3.4.1", "--to", "3.5.1")
	wantProven(t, r)
}
