//go:build linux && nightly

package e2e

import "testing"

func TestLongEveryStepOfTheDrill(t *testing.T) {
	for name, cluster := range map[string]struct {
		version string
		roles   []string
	}{
		"dedicated controllers": {"", []string{"broker", "broker", "broker", "controller", "controller", "controller"}},
		"ZooKeeper":             {"3.9.2", []string{"broker", "broker", "broker", "zookeeper"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDrillTarget(t, cluster.version, cluster.roles...)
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
