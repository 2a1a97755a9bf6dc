//go:build linux

package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

// drill runs under a context's login, from outside the pods.
func (s statefulSet) drill(t testing.TB, context string, args ...string) *process {
	flags := []string{
		binary, "drill", "--kube-context", context, "--namespace", "default", "--selector", "app=" + s.Name, "--json",
	}
	return start(t, s.k.command(append(flags, args...)...))
}

// run runs the drill as the shipped service account, which has the Role that was applied last and nothing more.
func (s statefulSet) run(t testing.TB, args ...string) *process {
	flags := []string{"--confirm-cluster-id", s.ClusterID(), "--allow-blackout", "--out", t.TempDir()}
	return s.drill(t, "drill", append(flags, args...)...)
}

func manifest(t testing.TB, name string, oldAndNew ...string) string {
	content, err := os.ReadFile("../deploy/kubernetes/" + name)
	must(t, err)
	for pair := range slices.Chunk(oldAndNew, 2) {
		if !strings.Contains(string(content), pair[0]) {
			t.Fatalf("%s lacks %q", name, pair[0])
		}
	}
	return strings.NewReplacer(oldAndNew...).Replace(string(content))
}

// addDrillLogin applies the shipped CronJob, and makes a context for its service account.
func (s statefulSet) addDrillLogin(t testing.TB) {
	s.k.apply(t, manifest(t, "drill-cronjob.yaml", "CLUSTER_ID", s.ClusterID()))
	s.k.kubectl(t, "config", "set-credentials", "drill", "--token", s.k.kubectl(t, "create", "token", "ackproof-drill"))
	s.k.kubectl(t, "config", "set-context", "drill", "--cluster", "test", "--user", "drill")
}

// grant applies the Role that the plan prints for those flags, and returns it.
func (s statefulSet) grant(t testing.TB, args ...string) string {
	var plan struct {
		Role     string
		Refusals []string
	}
	printed := s.drill(t, "admin", append(args, "--plan", "--allow-blackout")...).wantExit(0).stdout.String()
	must(t, json.Unmarshal([]byte(printed), &plan))
	if plan.Refusals != nil {
		t.Fatalf("it would be refused: %q", plan.Refusals)
	}
	s.k.apply(t, plan.Role)
	return plan.Role
}

// wantFaults wants a drill that kept its data, proved that many faults, and cleaned up. It may have missed a budget.
func wantFaults(t testing.TB, p *process, faults int) result {
	t.Helper()
	<-p.exited
	if code := p.ProcessState.ExitCode(); code != 0 && code != 3 {
		t.Fatalf("it exited with %d:\n%s", code, p.stderr.String())
	}
	r := p.result()
	if len(r.Scenarios[0].Faults) != faults || r.Cleanup != "verified" {
		t.Errorf("got the faults %+v, and the clean-up %q", r.Scenarios[0].Faults, r.Cleanup)
	}
	t.Log(p.stderr.String()[strings.LastIndex(p.stderr.String(), "checking the history"):])
	return r
}

func TestDrillOnKubernetes(t *testing.T) {
	s := newKubernetes(t).startKafka(t, statefulSet{Name: "kafka", Nodes: 3})
	s.addDrillLogin(t)
	steps := []string{
		"--steps", "graceful-stop,port-drop", "--hold", "3s", "--budget", "port-drop:partition-unavailable=2s",
	}
	s.grant(t, steps...)
	r := wantFaults(t, s.run(t, steps...), 2)
	wantCheckpoint(t, r, "port-drop", "partition-unavailable", "over-budget")
}
