package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/workloads"
)

// harm is what a fault does to a broker's data, which is what Kafka's promise is about.
type harm int

const (
	harmless harm = iota
	unclean       // the broker dies without a clean shutdown
	lossy         // and comes back with less than it acknowledged
)

// move is a kind of fault that may come at any moment.
type move struct {
	kind   string
	weight int
	harm   harm
	aims   aiming
	// keys lists the ways to set it. One is drawn.
	keys []string
}

type aiming int

const (
	atAnyNode aiming = iota
	atBroker
	atNobody // the fault picks its own nodes
)

var moves = []move{
	{kind: "kill", weight: 5, harm: unclean},
	{kind: "bounce", weight: 2, harm: unclean, keys: []string{"how: kill"}},
	{kind: "pause", weight: 4},
	{kind: "partition", weight: 5},
	{kind: "one-way", weight: 2, keys: []string{"direction: in", "direction: out"}},
	{kind: "isolate", weight: 2},
	{kind: "split", weight: 1, aims: atNobody},
	{kind: "bridge", weight: 1},
	{kind: "cut-link", weight: 3, aims: atBroker, keys: []string{
		"link: replication", "link: controller", "link: client", "link: replication, reject: true", "link: controller, reject: true",
	}},
	{kind: "drop", weight: 1, aims: atBroker, keys: []string{"port: 9092", "port: 9092, reject: true"}},
	{kind: "packet-loss", weight: 1, aims: atBroker, keys: []string{"percent: 10", "percent: 40"}},
	{kind: "delay", weight: 2, keys: []string{"by: 50ms, jitter: 100ms", "by: 400ms"}},
	{kind: "bandwidth", weight: 1, aims: atBroker, keys: []string{"kilobytes-per-second: 4"}},
	{kind: "disk-stall", weight: 2},
	{kind: "disk-slow", weight: 1},
	{kind: "disk-full", weight: 1, harm: unclean, aims: atBroker},
	{kind: "disk-error", weight: 1, harm: unclean, aims: atBroker},
	{kind: "power-loss", weight: 3, harm: lossy},
	{kind: "wipe", weight: 1, harm: lossy, aims: atBroker, keys: []string{"new-disk: false", "new-disk: true"}},
	{kind: "rack-outage", weight: 1, harm: unclean, aims: atNobody},
	{kind: "quorum-loss", weight: 1, aims: atNobody},
}

// fits says whether the move can take hold on the cluster, and show that it did.
func (g *ground) fits(m move, keys string) bool {
	c := g.cluster
	alone, replicates := len(c.Nodes()) == 1, g.topic.Replication > 1
	switch m.kind {
	case "rack-outage":
		return c.Racks != nil
	case "quorum-loss":
		return !c.ZooKeeper
	case "wipe":
		return !c.Combined // a voter that forgets its log breaks Raft's own premise
	case "bridge":
		return len(c.Nodes()) > 2 && replicates
	case "partition", "one-way", "split":
		return !alone
	case "cut-link":
		return !strings.Contains(keys, "replication") && !alone || replicates
	}
	return true
}

// opener is a fault that needs a healthy cluster, and so can only start an episode. The next fault follows it at once.
type opener struct {
	kind, keys string
	// late says that the request is held until the episode has healed.
	late bool
}

// openers lists what can open an episode. The zero opener is none.
func (g *ground) openers(load string) []opener {
	all := []opener{
		{}, {}, {},
		{kind: "stop", keys: "target: leader"}, {kind: "bounce", keys: "target: controller"}, {kind: "add-partitions", keys: "count: 1"},
		{kind: "drop-reply", keys: "request: produce"}, {kind: "hold-request", keys: "request: produce", late: true},
	}
	if g.topic.Replication > 1 {
		all = append(all, opener{kind: "stop", keys: "target: follower"}, opener{kind: "rolling-restart", keys: "target: [follower, leader]"},
			opener{kind: "elect", keys: "rotate: true"})
	}
	if g.topic.Replication > 2 { // with fewer, the new order could be the one that is in force
		all = append(all, opener{kind: "reassign"})
	}
	spec := workloads.Spec{Kind: load}
	if spec.Grouped() {
		all = append(all, opener{kind: "member-crash"}, opener{kind: "member-leave"}, opener{kind: "member-crash"})
	}
	if load == workloads.Group {
		all = append(all, opener{kind: "drop-reply", keys: "request: offset-commit"}, opener{kind: "hold-request", keys: "request: offset-commit", late: true})
	}
	if spec.Transactional() {
		endings := []string{"commit"}
		if load == workloads.Transaction { // a pipeline aborts only when something has gone wrong
			endings = append(endings, "commit", "abort")
		}
		for _, request := range endings {
			all = append(all, opener{kind: "drop-reply", keys: "request: " + request},
				opener{kind: "hold-request", keys: "request: " + request + ", until: next-write"},
				opener{kind: "hold-request", keys: "request: " + request + ", until: next-write"})
		}
		all = append(all, opener{kind: "hold-request", keys: "request: commit", late: true})
	}
	return all
}

// shifted is the assignment that puts partition 0 on brokers first, first+1 and so on.
func (g *ground) shifted(first int) string {
	var ids []string
	for r := range g.topic.Replication {
		ids = append(ids, fmt.Sprint((first+r)%g.cluster.Brokers+1))
	}
	slices.Reverse(ids) // so that no rotation of the first assignment is the same
	return "to: [" + strings.Join(ids, ", ") + "]"
}
