package drill

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/wire"
)

const (
	stopLeader = "{name: first, fault: stop, target: leader, for: 30s}"
	stopThird  = "{name: second, fault: stop, target: broker-3, for: 5s}"
	dropLeader = "{name: blackout, fault: drop, target: leader, for: 12s}"
)

func shrinkISR(p *history.PartitionState) { p.ISR = p.Replicas[:2] }

func TestARefusedDrillTouchesNothing(t *testing.T) {
	for refusal, arrange := range map[string]func(f *fixture){
		"does not have the ID staging": func(f *fixture) { f.drill.Target.Confirm = "staging" },
		"does not have the ID ,":       func(f *fixture) { f.drill.Target.Confirm = "" },
		"needs --allow-blackout":       func(f *fixture) { f.useSteps(dropLeader) },

		"is for the cluster staging": func(f *fixture) { f.drill.Target.Inventory.ClusterID = "staging" },
		"hosts.yaml lacks node 1":    func(f *fixture) { f.drill.Target.Inventory.Hosts[0].ID = 4 },
		"Node 5 (hosts.yaml:1)":      func(f *fixture) { f.drill.Target.Inventory.Hosts[0].ID = 5 },

		"3 partitions under-replicated": func(f *fixture) { f.existing.editOrders = shrinkISR },
		"3 partitions offline": func(f *fixture) {
			f.existing.editOrders = func(p *history.PartitionState) { p.Leader = history.None }
		},
		"broker-2 does not answer": func(f *fixture) {
			f.bed.Cluster().SetSilent(2, true)
			f.existing.editOrders = func(p *history.PartitionState) { p.ISR = p.Replicas }
		},
		"Controller 8 does not keep up": func(f *fixture) { f.bed.Cluster().SetSilent(8, true) },
		"below min ISR":                 func(f *fixture) { f.existing.minISR = "3" },
		"another drill is running":      func(f *fixture) { f.existing.hasDrillTopic = true },
		"If it has died":                func(f *fixture) { f.existing.createAnswer = kerr.TopicAlreadyExists },
		"cannot be created":             func(f *fixture) { f.existing.createAnswer = kerr.PolicyViolation },

		"ACLs hide 1 topic":     func(f *fixture) { f.existing.hiddenTopic = "payroll" },
		"ACLs hide the min ISR": func(f *fixture) { f.existing.minISR = "" },
		"ACLs may hide topics":  func(f *fixture) { f.existing.failing[kmsg.DescribeLogDirs] = errors.New("denied") },
		"quorum cannot be seen": func(f *fixture) { f.existing.failing[kmsg.DescribeQuorum] = errors.New("denied") },
		"grant Delete.":         func(f *fixture) { f.existing.topicRights &^= 1 << kmsg.ACLOperationDelete },
		"needs Alter": func(f *fixture) {
			f.useSteps("{fault: elect}")
			f.existing.clusterRights &^= 1 << kmsg.ACLOperationAlter
		},

		"must aim at one node": func(f *fixture) { f.useSteps("{fault: stop, target: [broker-1, broker-2], for: 1s}") },
		"has no client port":   func(f *fixture) { f.useSteps("{fault: drop, target: controller, for: 1s}") },

		"delete.topic.enable=false": func(f *fixture) { f.existing.brokerConfig["delete.topic.enable"] = "false" },
		"(hosts.yaml:2): no login":  func(f *fixture) { f.existing.hosts[2].openErr = errors.New("no login") },
		"but to node 3 of cluster":  func(f *fixture) { f.existing.hosts[2].view = f.existing.hosts[3].view },
		"but to no Kafka process":   func(f *fixture) { f.existing.hosts[2].view.Servers = nil },
		"still has a journal":       func(f *fixture) { f.existing.hosts[2].view.Left = []string{"a journal"} },
		"cannot run on broker-3":    func(f *fixture) { f.existing.hosts[3].view.Servers[0].Main = true },
	} {
		t.Run(refusal, func(t *testing.T) {
			onExisting(t, func(f *fixture) {
				f.useSteps(stopLeader)
				arrange(f)
				hadTopic := f.existing.hasDrillTopic
				setUp := f.bed.Log()
				got := f.run(checker.Refused, reason.Refused)
				wantText(f.T, got.Reasons, refusal)
				touched := !slices.Equal(f.bed.Log(), setUp) || f.existing.hasDrillTopic != hadTopic
				if touched || f.existing.creations > 0 || got.exitCode != 5 {
					f.Errorf("it did %q, made %d topics, exits %d", f.bed.Log(), f.existing.creations, got.exitCode)
				}
				f.wantNoAgentRunning()
			})
		})
	}
}

func TestNoAgentStartsOnAClusterThatIsNotConfirmed(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.drill.Target.Confirm = "staging"
		f.run(checker.Refused)
		if f.existing.hosts[1].agentsStarted > 0 {
			f.Error("an agent was started")
		}
	})
}

func TestAnErrorBeforeTheStartTouchesNothing(t *testing.T) {
	lost := errors.New("connection reset")
	for message, arrange := range map[string]func(f *fixture){
		"could not connect":       func(f *fixture) { f.existing.failing[kmsg.Metadata] = lost },
		"state could not be read": func(f *fixture) { f.existing.failing[kmsg.DescribeConfigs] = lost },
		"--allow-heavy-load":      func(f *fixture) { f.useSteps("{fault: stop, for: 3h}") },
		"takes 1 to 1000": func(f *fixture) {
			f.drill.Target.AllowHeavyLoad = true
			f.drill.Scenario = drillFile(f.T, "workload: {rate: 1001}\nsteps: [{fault: stop, for: 1s}]")
		},
	} {
		onExisting(t, func(f *fixture) {
			f.useSteps(stopLeader)
			arrange(f)
			_, err := f.tryRun()
			wantText(f.T, []string{fmt.Sprint(err)}, message)
			if f.existing.creations > 0 || f.existing.hosts[1].agentsStarted > 0 {
				f.Errorf("%s: it created its topic, or started an agent", message)
			}
		})
	}
}

func TestALostReplyToTheTopicsCreationCountsAsALeftover(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.useSteps(stopLeader)
		f.existing.failing[kmsg.CreateTopics] = errors.New("connection reset")
		if _, err := f.tryRun(); !errors.Is(err, broker.ErrLeftovers) {
			f.Errorf("got %v", err)
		}
	})
}

func TestThePortBehindAnAdvertisedAddress(t *testing.T) {
	endpoint := &broker.Host{Endpoint: "lb.example:443", Ports: []uint16{443}}
	readListeners(endpoint, map[string]string{
		"listeners":                    "inside://:9091, OUTSIDE://[::]:9096",
		"advertised.listeners":         "INSIDE://k1:9091,OUTSIDE://lb.example:443",
		"zookeeper.connect":            "z1:2182,z2:2182/kafka",
		"zookeeper.session.timeout.ms": "18000",
	})
	if endpoint.ClientPort != 9096 || !slices.Equal(endpoint.Ports, []uint16{9091, 9096}) {
		t.Errorf("its own ports are wrong: %+v", endpoint)
	}
	if !slices.Equal(endpoint.PeerPorts, []uint16{443, 9091, 2182, 2181}) || endpoint.Rest != 21*time.Second {
		t.Errorf("its peers' ports or its time down are wrong: %+v", endpoint)
	}
}

// twoNodesOnOneMachine has a broker and a controller, each with its own port and commands.
func twoNodesOnOneMachine() *existingCluster {
	c := &existingCluster{id: "c", endpoints: map[int32]*broker.Host{
		1: {ClientPort: 9092, Ports: []uint16{9092}},
		2: {Ports: []uint16{9093}},
	}}
	for id := int32(1); id <= 2; id++ {
		h := &host{service: wire.Service{ClusterID: "c"}}
		h.ID, h.Stop, h.Start = id, fmt.Sprint("stop ", id), fmt.Sprint("start ", id)
		h.view = wire.HostView{Network: "host", Servers: []wire.Process{
			{PID: 11, ClusterID: "c", NodeID: 1, Network: "host"},
			{PID: 12, ClusterID: "c", NodeID: 2, Network: "host"},
		}}
		c.hosts = append(c.hosts, h)
	}
	return c
}

func TestHostsThatCannotTakeAFault(t *testing.T) {
	var c *existingCluster
	var h *host
	for name, test := range map[string]struct {
		kind   string
		change func()
		want   string
	}{
		"a controller beside it": {"stop", func() {}, ""},
		"its own port":           {"drop", func() {}, ""},
		"a shared network":       {"isolate", func() {}, "shares its network"},
		"a shared port":          {"drop", func() { c.endpoints[2].Ports = []uint16{9092} }, "shares its network"},
		"another cluster":        {"drop", func() { h.view.Servers[1].ClusterID = "other" }, "shares its network"},
		"a shared command":       {"kill", func() { h.Start = "start 2" }, "cannot tell it"},
		"Kafka's stop script":    {"stop", func() { h.Stop = "bin/kafka-server-stop.sh" }, "cannot tell it"},
		"a main process":         {"stop", func() { h.view.Servers[0].Main = true }, "end the agent too"},
		"no root":                {"drop", func() { h.view.NoFirewall = "not permitted" }, "needs root"},
		"a container's network":  {"drop", func() { h.view.Servers[0].Network = "pod" }, "another network namespace"},
	} {
		c = twoNodesOnOneMachine()
		h = c.hosts[0]
		test.change()
		got := c.obstacle(stepOfKind(t, test.kind).Kind.Traits.Drill, h)
		if !strings.Contains(got, test.want) || (test.want == "" && got != "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
