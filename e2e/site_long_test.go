//go:build linux && nightly

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestLongSiteDrillOnExistingClusters(t *testing.T) {
	s := newExistingSites(t)
	t.Run("the default", func(t *testing.T) { s.wantMeasured(t, s.drill(t), "switchover") })
	t.Run("killed and cleaned", s.testKilledAndCleaned)

	loss := []string{"--steps", "sudden-loss", "--confirm-cluster-id", s.primary.clusterID}
	t.Run("a real loss", func(t *testing.T) {
		loss := append(loss, "--inventory", s.primary.inventory(t))
		s.drill(t, loss...).wantExit(5)
		s.wantMeasured(t, s.drill(t, append(loss, "--allow-blackout")...), "sudden-loss")
		if s.primary.hosts[0].hasOurRule(t) {
			t.Error("a rule is left")
		}
	})
	t.Run("a real loss by hand", func(t *testing.T) {
		p := s.drill(t, append(loss, "--manual", "--allow-blackout")...)
		p.awaitOutput("take down every broker")
		s.primary.hosts[0].signal(t, "KILL")
		p.awaitOutput("bring the primary back")
		s.primary.hosts[0].start(t)
		s.wantMeasured(t, p, "sudden-loss")
	})
}

func (s existingSites) testKilledAndCleaned(t *testing.T) {
	p := s.drill(t)
	p.awaitOutput("waiting for the group to read")
	must(t, p.Process.Signal(syscall.SIGKILL))
	<-p.exited
	if made := s.ours(t); len(made) < 6 {
		t.Fatalf("the drill had made only %v", made)
	}
	t.Log(start(t, s.primary.command(binary, "clean")).wantExit(0).output())
	if left := s.ours(t); len(left) > 0 {
		t.Errorf("clean left %v", left)
	}
}

func siteDrill(t *testing.T, args ...string) *process {
	return start(t, ackproof(append([]string{"drill", "--lab", "--json", "--out", t.TempDir()}, args...)...))
}

func TestLongKillingTheMirrorDoublesRecordsUnlessItIsExactlyOnce(t *testing.T) {
	for range 5 {
		for name, doubles := range map[string]bool{"mirror-duplicates": true, "mirror-duplicates-safe": false} {
			e := siteDrill(t, name, "--runtime", anyRuntime(t)).wantExit(0).result().Scenarios[0]
			t.Logf("%s: %d duplicates", name, e.Anomalies["duplicate"])
			if (e.Anomalies["duplicate"] > 0) != doubles {
				t.Errorf("%s found %v", name, e.Anomalies)
			}
		}
	}
}

func TestLongSiteFailoverUnderTheIdentityPolicy(t *testing.T) {
	file := writeFile(t, "identity.yaml", strings.Replace(
		start(t, ackproof("show", "site-failover")).wantExit(0).stdout.String(),
		"    config:\n", "    policy: identity\n    config:\n", 1))
	r := siteDrill(t, file, "--steps", "sudden-loss,failback", "--runtime", anyRuntime(t)).wantExit(0).result()
	wantCheckpoint(t, r, "failback", "consumer-resume", "pass")
}

// The test reads both clusters' segment files itself, while the drill waits to fail back and the primary is down.
func TestLongTheRecoveryPointIsWhatTheLogsShow(t *testing.T) {
	needRuntime(t, "namespace")
	out := t.TempDir()
	cmd := ackproof("drill", "site-failover", "--lab", "--json", "--runtime", "namespace", "--out", out,
		"--steps", "switchover,cut-link,failback", "--pause")
	answers, err := cmd.StdinPipe()
	must(t, err)
	p := start(t, cmd)
	_, err = io.WriteString(answers, "yes\nyes\n")
	must(t, err)
	p.awaitOutput("Next is failback")
	onPrimary := valuesOnDisk(t, p, "*-primary", "ackproof-site-*-cut-link-*")
	onStandby := valuesOnDisk(t, p, "*-standby", "primary.ackproof-site-*-cut-link-*")
	_, err = io.WriteString(answers, "yes\n")
	must(t, err)
	r := p.wantExit(0).result()

	var lacking int64
	export := start(t, ackproof("export", filepath.Join(out, "ackproof-drill"))).wantExit(0)
	for line := range strings.Lines(export.stdout.String()) {
		var op struct {
			Type, Outcome string
			Value         int64
		}
		if json.Unmarshal([]byte(line), &op) == nil && op.Outcome == "acked" &&
			onPrimary[op.Value] && !onStandby[op.Value] {
			lacking++
		}
	}
	point := wantCheckpoint(t, r, "cut-link", "recovery-point", "pass")
	t.Logf("the drill: %+v; the logs: %d on the primary, %d on the standby, %d of the difference acknowledged",
		point, len(onPrimary), len(onStandby), lacking)
	if point.Records != lacking || point.Seconds < 4.5 || point.Seconds > 6 {
		t.Errorf("got %+v, and the logs show %d", point, lacking)
	}
	if planned := wantCheckpoint(t, r, "switchover", "recovery-point", "pass"); planned.Records != 0 {
		t.Errorf("got %+v", planned)
	}
}

// valuesOnDisk finds the workload's values in the segment files of a lab's nodes and partitions, both given as globs.
func valuesOnDisk(t *testing.T, p *process, nodes, partitions string) map[int64]bool {
	pattern := fmt.Sprintf("*%s*/%s/disk/data/%s/*.log", labPrefix(p.Process.Pid), nodes, partitions)
	segments, err := filepath.Glob(filepath.Join(os.TempDir(), pattern))
	must(t, err)
	payload := regexp.MustCompile(`([0-9a-f]{16})[A-Z]{76}`)
	values := map[int64]bool{}
	for _, segment := range segments {
		content, err := os.ReadFile(segment)
		must(t, err)
		for _, found := range payload.FindAllSubmatch(content, -1) {
			value, err := strconv.ParseInt(string(found[1]), 16, 64)
			must(t, err)
			values[value] = true
		}
	}
	return values
}
