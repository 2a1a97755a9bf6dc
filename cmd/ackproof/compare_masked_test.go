package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ackproof/ackproof/harness/scenario"
)

func TestOnlyTheSecretThatChangedIsMarked(t *testing.T) {
	read := func(password string) scenario.Files {
		path := filepath.Join(t.TempDir(), "server.properties")
		content := "default.replication.factor=3\nssl.keystore.password=same\nssl.key.password=" + password + "\n"
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		files, err := scenario.ReadFiles([]string{path})
		if err != nil {
			t.Fatal(err)
		}
		return files
	}
	before, after := read("old"), read("new")
	s, err := scenario.Load("leader-kill", scenario.Overrides{Config: after})
	if err != nil {
		t.Fatal(err)
	}
	markMaskedDifferences([]*scenario.Scenario{s}, before.Config, after.Config)
	var marked []string
	for _, given := range s.Cases[0].Given {
		if given.Differs {
			marked = append(marked, given.Key)
		}
	}
	if !slices.Equal(marked, []string{"ssl.key.password"}) {
		t.Errorf("got %v", marked)
	}
}
