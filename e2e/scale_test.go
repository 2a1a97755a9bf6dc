//go:build linux

package e2e

import (
	"strings"
	"testing"
)

const briefPause = "cluster: {brokers: 1}\ntopic: {replication: 1}\nsteps: [{fault: pause, for: 500ms}]"

func TestTwoSoaksRunAtOnce(t *testing.T) {
	onRuntimes(t, "docker", func(t *testing.T, runtime string) {
		p := start(t, ackproof("run", writeFile(t, "pause.yaml", briefPause), "--json", "--runtime", runtime,
			"--out", t.TempDir(), "--repeat", "2", "--parallel", "2", "--soak", "8s")).wantExit(0)
		must(t, leftovers(t, runtime, p.Process.Pid))
		for _, e := range p.result().Scenarios {
			if len(e.Faults) < 2 {
				t.Errorf("%s had only the faults %+v", e.Name, e.Faults)
			}
		}
		if !strings.Contains(p.output(), "lab 1: == round 2") || !strings.Contains(p.output(), "lab 2: == round 2") {
			t.Errorf("the labs did not both go on to a second round:\n%s", p.output())
		}
	})
}
