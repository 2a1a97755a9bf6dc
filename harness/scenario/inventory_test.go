package scenario

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func readInventoryText(t *testing.T, text string) (*Inventory, error) {
	return ReadInventory(writeFile(t, "inventory.yaml", text))
}

// Every later release must go on reading the sample.
func TestInventoryVersion1Opens(t *testing.T) {
	sample, err := os.ReadFile("testdata/inventory-version1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want := []Host{
		{
			Line: 6, ID: 0, Name: "east", Prefix: "ssh -o BatchMode=yes kafka-0 sudo -n",
			HostSettings: HostSettings{Stop: "systemctl stop kafka", Start: "systemctl start kafka"},
		},
		{
			Line: 9, ID: 100, Prefix: "docker exec -i 'the controller'",
			HostSettings: HostSettings{
				Stop: "service kafka stop", Start: "service kafka start",
				Agent: "/usr/local/bin/ackproof", Dir: "/srv/ackproof",
			},
		},
	}
	for _, text := range []string{string(sample), "\ufeff" + strings.ReplaceAll(string(sample), "\n", "  \r\n")} {
		got, err := readInventoryText(t, text)
		if err != nil || got.ClusterID != "EstateEstateEstate000w" || !slices.Equal(got.Hosts, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestInventoryMistakesNameTheirLine(t *testing.T) {
	const head = "cluster-id: c\nstop: a\nstart: b\nnodes:\n"
	for text, wanted := range map[string]string{
		"":                                                  "drill --init",
		"version: 2\nhosts: []":                             ":1: this ackproof reads inventory version 1",
		"nodes: [{id: 1}]":                                  ":1: an inventory needs the cluster-id",
		head + "- {prefix: x}":                              ":5: this node needs its id",
		head + "- {id: 1, prefx: x}":                        `:5: unknown key "prefx"; did you mean "prefix"`,
		head + `- {id: 1, prefix: ""}`:                      ":5: node 1 needs a prefix",
		head + `- {id: 1, prefix: x, start: ""}`:            ":5: node 1 needs its stop and start",
		head + "- {id: 1, prefix: x, dir: tmp}":             ":5: dir must be an absolute path",
		head + "- {id: 1, prefix: x, name: all}":            `:5: "all" cannot name a node`,
		head + "- {id: 1, prefix: x}\n- {id: 1, prefix: y}": ":6: an earlier node has this id",
	} {
		if _, err := readInventoryText(t, text); err == nil || !strings.Contains(err.Error(), wanted) {
			t.Errorf("%q: got %v, want %q", text, err, wanted)
		}
	}
}
