//go:build linux

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func wantProof(t *testing.T, e entry, wanted string) {
	t.Helper()
	if !strings.Contains(strings.Join(e.Proofs, "\n"), wanted) {
		t.Errorf("%s has no proof with %q, only %q", e.Name, wanted, e.Proofs)
	}
}

// productionConfig is the flags for the example of a production cluster's files.
func productionConfig(t *testing.T) (flags []string) {
	files, err := filepath.Glob("../examples/production/*")
	must(t, err)
	for _, file := range files {
		flags = append(flags, "--config", file)
	}
	return flags
}

func wantProductionFeatures(t *testing.T, r result) {
	t.Helper()
	wantProven(t, r)
	for _, e := range r.Scenarios {
		if e.Effective["security.protocol"] != "SASL_SSL" {
			t.Errorf("%s ran with %v", e.Name, e.Effective)
		}
		wantProof(t, e, "a user with no ACL")
		wantProof(t, e, "2 log directories online")
		wantProof(t, e, "the log cleaner had gone over every partition")
	}
}

func TestAProductionConfigRunsWithItsFeatures(t *testing.T) {
	r, _ := run(t, 0, anyRuntime(t), append(productionConfig(t), "log-dir-failure")...)
	wantProductionFeatures(t, r)
}

func TestTheFinalReadComesFromTheRemoteStore(t *testing.T) {
	onRuntimes(t, "docker", func(t *testing.T, runtime string) {
		r, _ := run(t, 0, runtime, "tiered-leader-kill")
		wantProven(t, r)
		wantProof(t, r.Scenarios[0], "only the remote store had offsets")
	})
}

func TestADeletedKeyReturns(t *testing.T) {
	r, _ := run(t, 0, anyRuntime(t), "deleted-key-returns")
	if r.Scenarios[0].Anomalies["stale-key"] == 0 {
		t.Errorf("the control showed %v", r.Scenarios[0].Anomalies)
	}
}
