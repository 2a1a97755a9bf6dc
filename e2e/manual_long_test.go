//go:build linux && nightly

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// blockOf returns the content of a page's first code block in that language.
func blockOf(t *testing.T, page, language string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../docs", page))
	must(t, err)
	_, rest, found := strings.Cut(string(content), "```"+language+"\n")
	if !found {
		t.Fatalf("%s has no block of %s", page, language)
	}
	block, _, _ := strings.Cut(rest, "```")
	return block
}

func wantLoss(t *testing.T, e entry, wanted bool) {
	t.Helper()
	if lost := e.Anomalies["lost-write"]; (lost > 0) != wanted || e.Writes.Acked == 0 {
		t.Errorf("%s lost %d of %d acknowledged writes", e.Name, lost, e.Writes.Acked)
	}
}

func TestLongTheTutorialGoesAsItSays(t *testing.T) {
	runtime := anyRuntime(t)
	r, first := run(t, 1, runtime, "leader-isolate", "--acks", "1")
	wantLoss(t, r.Scenarios[0], true)
	start(t, ackproof("check", filepath.Join(first, "leader-isolate"))).wantExit(1)

	settings := blockOf(t, "tutorial.md", "properties")
	risky := writeFile(t, "server.properties", settings)
	start(t, ackproof("lint", risky)).wantExit(1).awaitOutput("ackproof run lone-leader-loses-disk --config")
	r, _ = run(t, 1, runtime, "lone-leader-loses-disk", "--config", risky)
	wantLoss(t, r.Scenarios[0], true)

	safe := writeFile(t, "server.properties", strings.Replace(settings, "replicas=1", "replicas=2", 1))
	mine := writeFile(t, "mine.yaml", blockOf(t, "tutorial.md", "yaml"))
	r, _ = run(t, 0, runtime, "lone-leader-loses-disk", mine, "--config", safe)
	wantProven(t, r)
}

func TestLongTheMatrixShowsWhatAcksCosts(t *testing.T) {
	r := start(t, ackproof("matrix", "leader-isolate", "--acks", "1,all", "--min-isr", "2",
		"--json", "--runtime", anyRuntime(t), "--out", t.TempDir())).wantExit(0).result()
	if len(r.Scenarios) != 2 {
		t.Fatalf("got %+v, want two cells", r)
	}
	for _, cell := range r.Scenarios {
		wantLoss(t, cell, cell.Effective["acks"] == "1")
	}
}

func TestLongCompareRefusesAWeakerSetting(t *testing.T) {
	const replicas = "default.replication.factor=3\n"
	out := t.TempDir()
	start(t, ackproof("compare", "leader-kill", "--repeat", "1", "--runtime", anyRuntime(t), "--out", out,
		"--config", writeFile(t, "old.properties", replicas+"min.insync.replicas=2\n"),
		"--to-config", writeFile(t, "new.properties", replicas+"min.insync.replicas=1\n"),
	)).wantExit(1).awaitOutput("NO-GO")

	type change struct{ Key, Before, After string }
	var report struct {
		ConfigChanges []change `json:"config_changes"`
	}
	content, err := os.ReadFile(filepath.Join(out, "compare.json"))
	must(t, err)
	must(t, json.Unmarshal(content, &report))
	if !slices.Contains(report.ConfigChanges, change{"min.insync.replicas", "2", "1"}) {
		t.Errorf("the labs differed in %+v", report.ConfigChanges)
	}
}
