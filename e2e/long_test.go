//go:build linux && nightly

package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/ackproof/ackproof/harness/scenario"
)

func TestLongEveryStepOfTheDrill(t *testing.T) {
	for name, cluster := range map[string]struct {
		version string
		roles   []string
	}{
		"dedicated controllers": {"", []string{"broker", "broker", "broker", "controller", "controller", "controller"}},
		"ZooKeeper":             {"3.9.2", []string{"broker", "broker", "broker", "zookeeper"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDrilled(t, cluster.version, cluster.roles...)
			p := d.run(t, "--steps", "all", "--hold", "11s,controller-kill=10s,hard-kill=10s,isolation=10s")
			r := p.wantExit(3).result()
			t.Log(p.stderr.String())
			wantCheckpoint(t, r, "", "no-loss", "pass")
			wantCheckpoint(t, r, "port-drop", "partition-unavailable", "over-budget")
			for _, c := range r.Checkpoints {
				wantCheckpoint(t, r, c.Step, c.Name, "pass", "over-budget")
			}
			if len(r.Scenarios[0].Faults) != 8 {
				t.Errorf("got the faults %+v", r.Scenarios[0].Faults)
			}
			d.wantClean(t)
		})
	}
}

func TestLongExploreFindsALossAndShrinkItsCause(t *testing.T) {
	found, small := t.TempDir(), t.TempDir()
	r := start(t, ackproof("explore", "--json", "--runtime", anyRuntime(t), "--out", found,
		"--acks", "1", "--faults", "8", "--seed", "3", "--budget", "10m", "--fail-fast")).wantExit(1).result()
	p := start(t, ackproof("shrink", filepath.Join(found, r.Scenarios[len(r.Scenarios)-1].Dir), "--json", "--out", small)).wantExit(0)
	shrunk, err := scenario.Load(filepath.Join(small, "shrunk.yaml"), scenario.Overrides{})
	must(t, err)
	if faults := slices.DeleteFunc(shrunk.Steps, func(step scenario.Step) bool { return step.Fault == nil }); len(faults) > 2 || shrunk.Cases[0].Workload.Acks != "1" {
		t.Errorf("got:\n%s\n%s", shrunk.Text, p.stderr.String())
	}
}
