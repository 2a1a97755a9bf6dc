//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestExploreSavesTheScheduleAndDropsARunThatPassed(t *testing.T) {
	out := t.TempDir()
	p := start(t, ackproof("explore", "--json", "--runtime", anyRuntime(t), "--out", out,
		"--budget", "1ms", "--faults", "2", "--seed", "1", "--shard", "2/2"))
	r := p.wantExit(0).result()
	must(t, leftovers(t, anyRuntime(t), p.Process.Pid))
	e := r.Scenarios[0]
	if len(r.Scenarios) != 1 || e.Name != "schedule-2" || e.Dir != "" || len(e.Faults) == 0 || r.Cleanup != "verified" {
		t.Errorf("got %+v", r)
	}
	if _, err := os.Stat(filepath.Join(out, "schedule-2")); err == nil {
		t.Error("the run directory was kept")
	}
	start(t, ackproof("show", filepath.Join(out, "schedules/schedule-2.yaml"))).wantExit(0)
	start(t, ackproof("report", out)).wantExit(4).awaitOutput("Shard 1 of 2 is missing")
}
