package scenario

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/nemesis"
)

const inventoryVersion = 1

// Inventory says how to reach the hosts of an existing cluster. docs/drill.md has the format.
type Inventory struct {
	File      string
	ClusterID string
	Hosts     []Host
}

// Host is one node of an Inventory.
type Host struct {
	Line int
	ID   int32
	Name string
	// Prefix is a command line for sh.
	Prefix string
	HostSettings
}

// HostSettings may be given once for all nodes.
type HostSettings struct {
	Stop  string `yaml:"stop"`
	Start string `yaml:"start"`
	Agent string `yaml:"agent"`
	Dir   string `yaml:"dir"`
}

// ReadInventory reads and checks an inventory. Its errors are *Error.
func ReadInventory(file string) (*Inventory, error) {
	content, err := readFile(file)
	if err != nil {
		return nil, &Error{File: file, Problem: fmt.Sprintf("it cannot be read (%v); `ackproof drill --init` drafts one", err)}
	}
	d := &decoder{file: file, lines: map[string]int{}, subject: "an inventory", example: "ackproof drill --init"}
	root, err := d.document(content)
	if err != nil {
		return nil, err
	}
	if err := d.checkVersion(root, inventoryVersion); err != nil {
		return nil, err
	}
	var shared HostSettings
	var top struct {
		Version   int        `yaml:"version"`
		ClusterID string     `yaml:"cluster-id"`
		Nodes     *yaml.Node `yaml:"nodes"`
	}
	if err := d.into(root, "", reflect.ValueOf(&top).Elem(), reflect.ValueOf(&shared).Elem()); err != nil {
		return nil, err
	}
	switch {
	case top.ClusterID == "":
		return nil, d.errorAt(root.Line, "an inventory needs the cluster-id that it is for; `ackproof drill --init` drafts one")
	case top.Nodes == nil || top.Nodes.Kind != yaml.SequenceNode || len(top.Nodes.Content) == 0:
		return nil, d.errorOn("an inventory needs a list of nodes, each starting with `- id:`", "nodes")
	}
	if err := d.count(top.Nodes, "nodes", len(top.Nodes.Content)); err != nil {
		return nil, err
	}
	inventory := &Inventory{File: file, ClusterID: top.ClusterID}
	for _, node := range top.Nodes.Content {
		host, err := d.host(resolved(node), shared, inventory.Hosts)
		if err != nil {
			return nil, err
		}
		inventory.Hosts = append(inventory.Hosts, host)
	}
	return inventory, nil
}

func (d *decoder) host(node *yaml.Node, settings HostSettings, earlier []Host) (Host, error) {
	keys := struct {
		ID     int32    `yaml:"id" range:"0 2147483647"`
		Name   string   `yaml:"name"`
		Prefix []string `yaml:"prefix"`
	}{ID: -1}
	if err := d.into(node, "", reflect.ValueOf(&keys).Elem(), reflect.ValueOf(&settings).Elem()); err != nil {
		return Host{}, err
	}
	host := Host{Line: node.Line, ID: keys.ID, Name: keys.Name, Prefix: text.Shell(keys.Prefix...), HostSettings: settings}
	if len(keys.Prefix) == 1 {
		host.Prefix = strings.TrimSpace(keys.Prefix[0])
	}
	blank := func(command string) bool { return strings.TrimSpace(command) == "" }
	problem := ""
	switch {
	case host.ID < 0:
		problem = "this node needs its id, as Kafka's node.id or broker.id has it"
	case slices.ContainsFunc(earlier, func(other Host) bool { return other.ID == host.ID || host.Name != "" && other.Name == host.Name }):
		problem = "an earlier node has this id or name; list each node once"
	case host.Name != "" && (!plainWord.MatchString(host.Name) || slices.Contains(append(nemesis.Roles(broker.Spec{}), "zookeeper"), host.Name)):
		problem = fmt.Sprintf("%q cannot name a node; use letters, digits, dots and dashes, and no role", host.Name)
	case blank(host.Prefix):
		problem = "node " + strconv.Itoa(int(host.ID)) + " needs a prefix that runs a command on its host, as in `ssh HOST sudo -n`"
	case blank(host.Stop) || blank(host.Start):
		problem = "node " + strconv.Itoa(int(host.ID)) + " needs its stop and start commands, as in `systemctl stop kafka`"
	case !path.IsAbs(cmp.Or(host.Dir, "/")):
		problem = "dir must be an absolute path on the host"
	default:
		return host, nil
	}
	return Host{}, d.errorAt(node.Line, problem)
}
