package kafkaconf

import (
	"cmp"
	"slices"
)

// server is one source of server settings: a properties file, a Compose service or a Strimzi pool.
type server struct {
	Node
	fileIndex int
	// identity is the same for the sources of one node. A source without one adds to every node of its role.
	identity string
}

func serverOfFile(path string, fileIndex int, settings []Setting) server {
	s := server{Node: Node{Name: path, File: path, Settings: settings}, fileIndex: fileIndex}
	s.Broker, s.Controller = rolesOf(settings)
	if idOf(settings) != "" {
		s.identity = "file " + path
	}
	return s
}

func idOf(settings []Setting) string {
	return cmp.Or(ValueOf(settings, "node.id"), ValueOf(settings, "broker.id"))
}

// namedRoles is empty for a ZooKeeper broker, and where process.roles is left out or unresolved.
func namedRoles(settings []Setting) []string {
	if roles, _ := Last(settings, "process.roles"); !roles.Unresolved {
		return roles.list()
	}
	return nil
}

func rolesOf(settings []Setting) (broker, controller bool) {
	roles := namedRoles(settings)
	if len(roles) == 0 {
		return true, true
	}
	return slices.Contains(roles, "broker"), slices.Contains(roles, "controller")
}

func onZooKeeper(settings []Setting) bool {
	return ValueOf(settings, "zookeeper.connect") != "" && ValueOf(settings, "process.roles") == ""
}

func (n Node) sharesRole(other Node) bool {
	return n.Broker && other.Broker || n.Controller && other.Controller
}

func (r *reader) finishServers() {
	slices.SortStableFunc(r.servers, func(a, b server) int { return cmp.Compare(a.fileIndex, b.fileIndex) })
	c := &r.config
	c.Broker = settingsOfRole(r.servers, func(n Node) bool { return n.Broker })
	c.Controller = settingsOfRole(r.servers, func(n Node) bool { return n.Controller })
	for _, base := range nodeSources(r.servers) {
		node := base.Node
		node.Settings = nil
		for _, s := range r.servers {
			if s.identity == "" && s.sharesRole(node) || s.identity != "" && s.identity == base.identity {
				node.Settings = append(node.Settings, s.Settings...)
				// A file without a node ID is taken for the source that was not read.
				node.Partial = node.Partial && s.identity != ""
			}
		}
		c.Nodes = append(c.Nodes, node)
	}
	c.countNodes()
	c.findRacks()
}

// settingsOfRole lists once what the nodes of one file agree on.
func settingsOfRole(servers []server, hasRole func(Node) bool) []Setting {
	type entry struct {
		fileIndex  int
		key, value string
	}
	var settings []Setting
	listed := map[entry]bool{}
	for _, server := range servers {
		if !hasRole(server.Node) {
			continue
		}
		for _, s := range server.Settings {
			e := entry{server.fileIndex, s.Key, s.Value}
			if server.Count == 0 || !listed[e] {
				listed[e] = true
				settings = append(settings, s)
			}
		}
	}
	return settings
}

// nodeSources picks the source that stands for each node. It takes the first of each identity,
// and then one for each role that has none yet.
func nodeSources(servers []server) []server {
	var picked []server
	seen := map[string]bool{"": true}
	for _, s := range servers {
		if !seen[s.identity] {
			seen[s.identity] = true
			picked = append(picked, s)
		}
	}
	var withRoles, withoutRoles []server
	for _, s := range servers {
		switch {
		case s.identity != "":
		case len(namedRoles(s.Settings)) > 0:
			withRoles = append(withRoles, s)
		default:
			withoutRoles = append(withoutRoles, s)
		}
	}
	for _, s := range slices.Concat(withRoles, withoutRoles) {
		if !slices.ContainsFunc(picked, func(p server) bool { return p.sharesRole(s.Node) }) {
			picked = append(picked, s)
		}
	}
	return picked
}

// countNodes counts the brokers and controllers, where Strimzi's resources or an import have not.
func (c *Config) countNodes() {
	var brokers, controllers, quorum int
	brokerIDs := map[string]bool{}
	for _, n := range c.Nodes {
		roles := namedRoles(n.Settings)
		c.Combined = c.Combined || len(roles) > 0 && n.Broker && n.Controller
		if n.Broker {
			brokers += n.Count
			brokerIDs[idOf(n.Settings)] = true
		}
		if slices.Contains(roles, "controller") {
			controllers += n.Count
		}
		members, _ := Last(n.Settings, "controller.quorum.voters")
		if onZooKeeper(n.Settings) {
			c.ZooKeeper = true
			members, _ = Last(n.Settings, "zookeeper.connect")
		}
		if !members.Unresolved {
			quorum = max(quorum, len(members.list()))
		}
	}
	// One or two properties files are more likely a sample of the brokers than all of them.
	if brokers == 0 && len(brokerIDs) >= 3 {
		brokers = len(brokerIDs)
	}
	c.Brokers = cmp.Or(c.Brokers, brokers)
	c.Controllers = cmp.Or(c.Controllers, quorum, controllers)
}

func (c *Config) findRacks() {
	var racks []string
	for _, n := range c.Nodes {
		if !n.Broker {
			continue
		}
		rack, _ := Last(n.Settings, "broker.rack")
		if rack.Value == "" || rack.Unresolved {
			return
		}
		racks = append(racks, slices.Repeat([]string{rack.Value}, max(n.Count, 1))...)
	}
	if len(racks) == c.Brokers {
		c.Racks = racks
	}
}
