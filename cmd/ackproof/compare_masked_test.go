package main

import (
	"slices"
	"testing"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

func TestOnlyTheSecretThatChangedIsMarked(t *testing.T) {
	read := func(password string) scenario.Files {
		content := "default.replication.factor=3\nssl.keystore.password=same\nssl.key.password=" + password + "\n"
		files, err := scenario.ReadFiles([]string{writeFile(t, "server.properties", content)})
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
	for _, setting := range s.Cases[0].Given {
		if setting.Differs {
			marked = append(marked, setting.Key)
		}
	}
	if !slices.Equal(marked, []string{"ssl.key.password"}) {
		t.Errorf("got %v", marked)
	}
}

func TestAMaskedChangeToAConnectWorkerIsMarked(t *testing.T) {
	read := func(converter string) scenario.Files {
		content := "bootstrap.servers=a\ngroup.id=c\nkey.converter=x\noffset.storage.topic=o\n" +
			"config.storage.topic=c\nstatus.storage.topic=s\nvalue.converter=" + converter + "\n"
		files, err := scenario.ReadFiles([]string{writeFile(t, "connect.properties", content)})
		if err != nil {
			t.Fatal(err)
		}
		return files
	}
	before, after := read("x"), read("y")
	s, err := scenario.Load("leader-kill", scenario.Overrides{Config: after})
	if err != nil {
		t.Fatal(err)
	}
	markMaskedDifferences([]*scenario.Scenario{s}, before.Config, after.Config)
	var marked []string
	for _, setting := range s.Cases[0].Given {
		if setting.Differs {
			marked = append(marked, setting.Key)
		}
	}
	if !slices.Equal(marked, []string{"value.converter"}) {
		t.Errorf("got %v", marked)
	}
}

func TestAMaskedValueThatCannotBeFoundCountsAsChanged(t *testing.T) {
	if !mayDiffer(kafkaconf.Config{}, kafkaconf.Config{}, "a new role", "door.pin") {
		t.Error("it counts as unchanged")
	}
}
