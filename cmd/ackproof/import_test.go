package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/ackproof/ackproof/internal/lint"
)

func TestImportSaysWhatItCouldNotRead(t *testing.T) {
	safe := map[string]string{"min.insync.replicas": "2", "unclean.leader.election.enable": "false"}
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.BrokerConfigs(safe))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	importTo := func(dir string) int {
		return newFixture(t).run("import", "--bootstrap", cluster.ListenAddrs()[0], "--out", dir).code
	}
	parent := t.TempDir()
	dir := filepath.Join(parent, "prod")
	// The fake cluster has no quorum to describe.
	if code := importTo(dir); code != exitInconclusive {
		t.Errorf("import exited with %d", code)
	}
	if result, err := lint.Files(lint.Version{}, dir); err != nil || result.Verdict != lint.Inconclusive {
		t.Errorf("lint gave %v, %v", result, err)
	}
	code := importTo(parent)
	if entries, _ := os.ReadDir(parent); code != exitUsage || len(entries) != 1 {
		t.Errorf("into a folder in use, import exited with %d and left %v", code, entries)
	}
}
