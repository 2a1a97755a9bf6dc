//go:build linux && nightly

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/harness/scenario"
)

func TestLongExploreFindsALossAndShrinkItsCause(t *testing.T) {
	found := t.TempDir()
	small := t.TempDir()
	r := start(t, ackproof("explore", "--json", "--runtime", anyRuntime(t), "--out", found,
		"--acks", "1", "--faults", "8", "--seed", "3", "--budget", "10m", "--fail-fast")).wantExit(1).result()
	failed := filepath.Join(found, r.Scenarios[len(r.Scenarios)-1].Dir)
	p := start(t, ackproof("shrink", failed, "--json", "--out", small)).wantExit(0)
	if strings.Contains(p.stdout.String(), "did not finish") {
		t.Errorf("the shrunk scenario has a step that cannot finish:\n%s", p.stdout.String())
	}
	shrunk, err := scenario.Load(filepath.Join(small, "shrunk.yaml"), scenario.Overrides{})
	must(t, err)
	faults := slices.DeleteFunc(shrunk.Steps, func(step scenario.Step) bool { return step.Fault == nil })
	if len(faults) > 2 || shrunk.Cases[0].Workload.Acks != "1" {
		t.Errorf("got:\n%s\n%s", shrunk.Text, p.stderr.String())
	}
}

func TestLongExploreTearsATransactionOfVersionZero(t *testing.T) {
	r := start(t, ackproof("explore", "--json", "--runtime", anyRuntime(t), "--out", t.TempDir(),
		"--feature", "transaction.version=0", "--seed", "6", "--budget", "10m", "--fail-fast", "--allow-known",
	)).wantExit(1).result()
	if found := r.Scenarios[len(r.Scenarios)-1].Anomalies; found["aborted-read"]+found["torn-transaction"] == 0 {
		t.Errorf("it found only %v", found)
	}
}
