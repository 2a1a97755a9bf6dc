package scenario

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/nemesis"
)

// Inventory says how to reach the hosts of an attached cluster. docs/drill.md has the format.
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
	// Prefix is a command line for sh that runs its further arguments on the host.
	Prefix string
	HostSettings
}

// HostSettings are the keys that an inventory may set once for all nodes, and again for any one.
type HostSettings struct {
	Stop  string `yaml:"stop"`
	Start string `yaml:"start"`
	Agent string `yaml:"agent"`
	Dir   string `yaml:"dir"`
}

// ReadInventory reads and checks an inventory. Its errors are *Error.
func ReadInventory(file string) (*Inventory, error) {
	d := newDecoder(file, inventoryFormat)
	content, err := readFile(file)
	if err != nil {
		return nil, d.errorAt(0, "it cannot be read (%v); `ackproof drill --init` drafts one", rootCause(err))
	}
	root, err := d.readDocument(content)
	if err != nil {
		return nil, err
	}
	var shared HostSettings
	var top struct {
		Version   int        `yaml:"version"`
		ClusterID string     `yaml:"cluster-id"`
		Nodes     *yaml.Node `yaml:"nodes"`
	}
	if err := d.decode(root, &top, &shared); err != nil {
		return nil, err
	}
	if top.ClusterID == "" {
		const problem = "an inventory needs the cluster-id that it is for; `ackproof drill --init` drafts one"
		return nil, d.errorAt(root.Line, problem)
	}
	if !isNonEmptyList(top.Nodes) {
		return nil, d.errorOn("nodes", "an inventory needs a list of nodes, each starting with `- id:`")
	}
	if err := d.countItems(top.Nodes, "nodes", len(top.Nodes.Content)); err != nil {
		return nil, err
	}
	inventory := &Inventory{File: file, ClusterID: top.ClusterID}
	for _, node := range top.Nodes.Content {
		host, err := d.readHost(followAlias(node), shared)
		if err != nil {
			return nil, err
		}
		if err := d.checkHost(host, inventory.Hosts); err != nil {
			return nil, err
		}
		inventory.Hosts = append(inventory.Hosts, host)
	}
	return inventory, nil
}

func (d *decoder) readHost(node *yaml.Node, settings HostSettings) (Host, error) {
	keys := struct {
		ID     int32    `yaml:"id" range:"0 2147483647"`
		Name   string   `yaml:"name"`
		Prefix []string `yaml:"prefix"`
	}{ID: -1}
	if err := d.decode(node, &keys, &settings); err != nil {
		return Host{}, err
	}
	// A list holds arguments, which need quoting. A single string is already a command line.
	prefix := text.Shell(keys.Prefix...)
	if len(keys.Prefix) == 1 {
		prefix = strings.TrimSpace(keys.Prefix[0])
	}
	return Host{Line: node.Line, ID: keys.ID, Name: keys.Name, Prefix: prefix, HostSettings: settings}, nil
}

func (d *decoder) checkHost(host Host, earlier []Host) error {
	isBlank := func(command string) bool { return strings.TrimSpace(command) == "" }
	isSameNode := func(other Host) bool { return other.ID == host.ID || (host.Name != "" && other.Name == host.Name) }
	roles := append(nemesis.Roles(broker.Spec{}), "zookeeper")
	switch {
	case host.ID < 0:
		return d.errorAt(host.Line, "this node needs its id, as Kafka's node.id or broker.id has it")
	case slices.ContainsFunc(earlier, isSameNode):
		return d.errorAt(host.Line, "an earlier node has this id or name; list each node once")
	case host.Name != "" && (!plainWord.MatchString(host.Name) || slices.Contains(roles, host.Name)):
		const problem = "%q cannot name a node; use letters, digits, dots and dashes, and no role"
		return d.errorAt(host.Line, problem, host.Name)
	case isBlank(host.Prefix):
		const problem = "node %d needs a prefix that runs a command on its host, as in `ssh HOST sudo -n`"
		return d.errorAt(host.Line, problem, host.ID)
	case isBlank(host.Stop) || isBlank(host.Start):
		return d.errorAt(host.Line, "node %d needs its stop and start commands, as in `systemctl stop kafka`", host.ID)
	case host.Dir != "" && !path.IsAbs(host.Dir):
		return d.errorAt(host.Line, "dir must be an absolute path on the host")
	}
	return nil
}
