package drill

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

func partition(topic string, replicas, isr []int32) history.PartitionState {
	return history.PartitionState{Partition: history.Partition{Topic: topic}, Leader: append(slices.Clip(isr), history.None)[0], Replicas: replicas, ISR: isr}
}

func pictureOf(partitions ...history.PartitionState) picture {
	return picture{partitions: partitions, minISR: map[string]int{"orders": 2, "strict": 3, "lonely": 1, ownTopic: 2}, voters: []int32{7, 8, 9}, following: []int32{7, 8, 9}}
}

func wantOnly(t *testing.T, name string, got []string, wanted string) {
	t.Helper()
	if wanted == "" && got != nil || wanted != "" && (len(got) != 1 || !strings.Contains(got[0], wanted)) {
		t.Errorf("%s: got %q, want only %q", name, got, wanted)
	}
}

func TestRisks(t *testing.T) {
	all := []int32{1, 2, 3}
	healthy, lone := pictureOf(partition("orders", all, all)), pictureOf()
	lone.voters, lone.following = []int32{7}, []int32{7}
	for name, c := range map[string]struct {
		picture
		kind     string
		node     int32
		blackout bool
		want     string
	}{
		"a spare replica":        {healthy, "stop", 1, false, ""},
		"one replica":            {pictureOf(partition("lonely", all[:1], all[:1])), "stop", 1, false, "1 partition offline: lonely-0"},
		"one replica elsewhere":  {pictureOf(partition("lonely", all[:1], all[:1])), "stop", 2, false, ""},
		"min ISR 3":              {pictureOf(partition("strict", all, all)), "kill", 2, false, "below min ISR: strict-0"},
		"a blackout":             {healthy, "drop", 1, false, "--allow-blackout"},
		"an allowed blackout":    {healthy, "drop", 1, true, ""},
		"a follower's port":      {healthy, "drop", 2, false, ""},
		"our own topic":          {pictureOf(partition(ownTopic, all, all)), "drop", 1, false, ""},
		"a blackout is not more": {pictureOf(partition("lonely", all[:1], all[:1])), "drop", 1, true, "offline"},
		"one voter of three":     {healthy, "kill", 7, false, ""},
		"the only voter":         {lone, "stop", 7, false, "0 of 1 voters"},
	} {
		wantOnly(t, name, c.risks(strike{"step", c.kind, history.Node{ID: c.node}}, c.blackout), c.want)
	}
}

func TestUnsoundAndDamage(t *testing.T) {
	all := []int32{1, 2, 3}
	lagging := pictureOf()
	lagging.following = []int32{7, 9}
	wantOnly(t, "healthy", pictureOf(partition("orders", all, all)).unsound(), "")
	wantOnly(t, "an internal topic", pictureOf(partition("__consumer_offsets", all, all[:2])).unsound(), "under-replicated: __consumer_offsets-0")
	wantOnly(t, "no leader", pictureOf(partition("orders", all, nil)).unsound(), "offline")
	wantOnly(t, "a voter", lagging.unsound(), "Controller 8")

	wantOnly(t, "the struck follower", pictureOf(partition("orders", all, all[:2])).damage(3, false), "")
	wantOnly(t, "the struck leader's followers", pictureOf(partition("orders", all, all[:1])).damage(1, false), "")
	wantOnly(t, "another follower", pictureOf(partition("orders", all, all[:1])).damage(3, false), "short of another replica")
	wantOnly(t, "offline", pictureOf(partition("orders", all, nil)).damage(3, false), "offline")
	wantOnly(t, "an election", pictureOf(partition("orders", all, nil)).damage(3, true), "")
	wantOnly(t, "offline elsewhere", pictureOf(partition("orders", all, nil)).damage(4, true), "offline")
}

func TestEveryBrokerMustAgreeThatTheClusterIsSound(t *testing.T) {
	all := []int32{1, 2, 3}
	full, short := pictureOf(partition("orders", all, all)), pictureOf(partition("orders", all, all[:2]))
	brokers := []history.Node{{ID: 1, Name: "broker-1"}, {ID: 2, Name: "broker-2"}, {ID: 3, Name: "broker-3"}}
	for name, c := range map[string]struct {
		second picture
		err    error
		want   string
	}{
		"all agree":              {full, nil, ""},
		"one knows better":       {short, nil, "under-replicated: orders-0"},
		"one is not yet fenced":  {picture{}, errors.New("connection refused"), "broker-2 does not answer: connection refused."},
		"one has no topics, yet": {picture{}, nil, ""},
	} {
		p := canvass(full, brokers, func(id int32) (picture, error) {
			if id == 2 {
				return c.second, c.err
			}
			return full, nil
		})
		if wantOnly(t, name, p.unsound(), c.want); len(p.partitions) != 1 {
			t.Errorf("%s: the rails would see %v", name, p.partitions)
		}
	}
}

func TestThePortBehindAnAdvertisedAddress(t *testing.T) {
	host := &broker.Host{Endpoint: "lb.example:443", Ports: []uint16{443}}
	peers := readListeners(host, map[string]string{
		"listeners": "inside://:9091, OUTSIDE://[::]:9096", "advertised.listeners": "INSIDE://k1:9091,OUTSIDE://lb.example:443",
		"zookeeper.connect": "z1:2182,z2:2182/kafka", "zookeeper.session.timeout.ms": "18000",
	})
	if host.ClientPort != 9096 || !slices.Equal(host.Ports, []uint16{9091, 9096}) || !slices.Contains(peers, 2182) || host.Rest < 18*time.Second {
		t.Errorf("got %+v and the peer ports %v", host, peers)
	}
}

func TestHostsThatCannotTakeAFault(t *testing.T) {
	kafka := func(id int32) wire.Process {
		return wire.Process{PID: 10 + int(id), ClusterID: "c", NodeID: id, Network: "host"}
	}
	for name, c := range map[string]struct {
		kind   string
		change func(s *site, h *hand)
		want   string
	}{
		"a controller beside it": {"stop", func(*site, *hand) {}, ""},
		"its own port":           {"drop", func(*site, *hand) {}, ""},
		"a shared network":       {"isolate", func(*site, *hand) {}, "shares its network"},
		"a shared port":          {"drop", func(s *site, _ *hand) { s.hosts[2].Ports = []uint16{9092} }, "shares its network"},
		"another cluster":        {"drop", func(_ *site, h *hand) { h.view.Servers[1].ClusterID = "other" }, "shares its network"},
		"a shared command":       {"kill", func(_ *site, h *hand) { h.Start = "start 2" }, "cannot tell it"},
		"Kafka's stop script":    {"stop", func(_ *site, h *hand) { h.Stop = "/opt/kafka/bin/kafka-server-stop.sh" }, "cannot tell it"},
		"a main process":         {"stop", func(_ *site, h *hand) { h.view.Servers[0].Main = true }, "end the agent too"},
		"no root":                {"drop", func(_ *site, h *hand) { h.view.NoFirewall = "not permitted" }, "needs root"},
		"a container's network":  {"drop", func(_ *site, h *hand) { h.view.Servers[0].Network = "container" }, "another network namespace"},
	} {
		s := &site{clusterID: "c", hosts: map[int32]*broker.Host{1: {ClientPort: 9092, Ports: []uint16{9092}}, 2: {Ports: []uint16{9093}}}}
		for id := int32(1); id <= 2; id++ {
			h := &hand{service: wire.Service{ClusterID: "c"}, view: wire.HostView{Network: "host", Servers: []wire.Process{kafka(1), kafka(2)}}}
			h.ID, h.Stop, h.Start = id, fmt.Sprint("stop ", id), fmt.Sprint("start ", id)
			s.crew = append(s.crew, h)
		}
		c.change(s, s.crew[0])
		if got := s.cannot(c.kind, 1); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
