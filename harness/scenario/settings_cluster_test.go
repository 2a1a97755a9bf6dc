package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// brokersOn returns the files of a cluster that has a broker on each of the racks.
func brokersOn(t *testing.T, racks ...string) Files {
	var files []string
	for i, rack := range racks {
		const file = "process.roles=broker\nnode.id=%d\nbroker.rack=%s\n" +
			"default.replication.factor=3\nmin.insync.replicas=2"
		files = append(files, fmt.Sprintf(file, i+1, rack))
	}
	return filesOf(t, files...)
}

func statusOf(c Case, key string) history.SettingStatus {
	for _, setting := range c.Given {
		if setting.Key == key {
			return setting.Status
		}
	}
	return ""
}

func TestRackOutageTakesTheUsersLargestRack(t *testing.T) {
	racks := []string{"north", "south", "south", "/dc2/east", "west"}
	s := mustLoad(t, "rack-outage", Overrides{Config: brokersOn(t, racks...)})
	if s.Cluster.Brokers != 5 || !slices.Equal(s.Cluster.Racks, racks) ||
		statusOf(s.Cases[0], "broker.rack") != history.Applied {
		t.Errorf("got %+v", s.Cluster)
	}
	if steps := fmt.Sprint(s.Steps[0].Fault, s.Steps[1].Wait.OutOfISR); strings.Count(steps, "south") != 2 {
		t.Errorf("the steps aim at %s", steps)
	}
	_, err := Load("rack-outage", Overrides{Config: brokersOn(t, "one", "one", "one")})
	if !strings.Contains(fmt.Sprint(err), "two racks or more") {
		t.Errorf("a single rack gave %v", err)
	}
}

func TestEveryBuiltinListsHowItChangesTheUsersCluster(t *testing.T) {
	for _, racks := range [][]string{{"x", "y", "y"}, {"x", "x", "y", "y", "z"}} {
		files := brokersOn(t, racks...)
		for _, name := range Builtins() {
			s, err := Load(name, Overrides{Config: files})
			if err != nil {
				continue // The error tells the user.
			}
			for _, c := range s.Cases {
				for key, differs := range map[string]bool{
					"brokers":            s.Cluster.Brokers != len(racks),
					"racks":              !slices.Equal(s.Cluster.Racks, racks),
					"replication.factor": c.Topic.Replication != 3,
				} {
					if listed := statusOf(c, key) == history.Overridden; listed != differs {
						t.Errorf("%s on %v: %s differs: %t, but is listed: %t", c.Name, racks, key, differs, listed)
					}
				}
			}
		}
	}
}

func TestALabKeepsTheBrokersMinISR(t *testing.T) {
	const brokers = "process.roles=broker\ndefault.replication.factor=3\nmin.insync.replicas=2"
	for name, c := range map[string]struct {
		cluster   broker.Spec
		overrides Overrides
		want      string // This is the topic's own value, and the one that it would inherit.
	}{
		"the lab's controller would overrule it": {overrides: Overrides{Config: filesOf(t, brokers)}, want: "2 1"},
		"the user's controller overrules it": {
			overrides: Overrides{Config: filesOf(t, brokers, "process.roles=controller")}, want: "0 1",
		},
		"3.x reads the brokers' files": {
			overrides: Overrides{Config: filesOf(t, brokers), Kafka: dist.Source{Version: "3.9.2"}}, want: "0 2",
		},
		"the Go API sets it": {cluster: broker.Spec{Config: map[string]string{minISRKey: "3"}}, want: "3 3"},
	} {
		s, err := ForLab("up", c.cluster, Topic{}, c.overrides)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(s.Cases[0].Topic.MinISR, " ", s.InheritedMinISR()); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestTheLabTakesTheMetadataVersionAndFeatures(t *testing.T) {
	withLevels := func(version string, features map[string]int) Overrides {
		return Overrides{Config: Files{Config: kafkaconf.Config{MetadataVersion: version, Features: features}}}
	}
	for _, c := range []struct {
		scenario  string
		overrides Overrides
		want      string // This is the metadata version, the features, whether ELR is on, and the number of cases.
	}{
		{"leader-kill", Overrides{}, " map[] true 1"},
		{"leader-kill", withLevels("3.9-IV0", nil), "3.9-IV0 map[] false 1"},
		{"leader-kill", withLevels("4.1", map[string]int{elrFeature: 0}), "4.1 map[" + elrFeature + ":0] false 1"},
		{"last-replica-standing-safe", withLevels("3.9", nil), "3.9 map[] false 1"},
		{
			"late-end-txn", withLevels("", map[string]int{"transaction.version": 2}),
			" map[transaction.version:0] true 1",
		},
		{"group-rebalance", withLevels("4.0", nil), "4.0 map[] false 2"},
		{"group-rebalance", withLevels("3.8", nil), "3.8 map[] false 1"},
		{"group-rebalance", withLevels("", map[string]int{"group.version": 0}), " map[group.version:0] true 1"},
	} {
		s := mustLoad(t, c.scenario, c.overrides)
		got := fmt.Sprintf("%s %v %t %d", s.Cluster.MetadataVersion, s.Cluster.Features, s.hasELR(), len(s.Cases))
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.scenario, got, c.want)
		}
	}
	tooNew := withLevels("4.1", nil)
	tooNew.Kafka.Version = "3.9.2"
	c := mustLoad(t, "leader-kill", tooNew).Cases[0]
	if status := statusOf(c, metadataVersionKey); status != history.Overridden {
		t.Errorf("a metadata version that 3.9.2 lacks is %q", status)
	}
}

func TestTheProducersLimitsAreKeptOrListed(t *testing.T) {
	const limits = "delivery.timeout.ms=4000\nmax.block.ms=0\nrequest.timeout.ms=1000\n"
	for _, c := range []struct{ scenario, file, want string }{
		{"leader-kill", limits + "acks=1\n" + inFlightKey + "=3", "4s true 3 false: applied applied applied"},
		{"leader-kill", limits + "acks=all\n" + inFlightKey + "=1", "4s true 0 true: applied applied unsupported"},
		{"leader-kill", "acks=all\n" + inFlightKey + "=8", "0s false 8 false:   applied"},
		{"leader-kill", "acks=1\nretries=4", "0s false 5 false:   "},
		{
			"java-client-leader-kill", limits + "acks=all\n" + inFlightKey + "=1",
			"4s true 1 true: applied applied applied",
		},
		{"late-end-txn", limits + "acks=all", "0s false 0 true: unsupported unsupported "},
	} {
		own := mustLoad(t, c.scenario, Overrides{Config: filesOf(t, c.file)}).Cases[0]
		w := own.Workload
		got := fmt.Sprintf("%s %t %d %t: %s %s %s", w.DeliveryTimeout, w.MaxBlock != nil, w.InFlight, w.Idempotent(),
			statusOf(own, deliveryTimeoutKey), statusOf(own, maxBlockKey), statusOf(own, inFlightKey))
		if got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.scenario, c.file, got, c.want)
		}
	}
}

func TestWhatTheReaderSkippedIsListed(t *testing.T) {
	skipped := func(key string) []kafkaconf.Skipped {
		setting := kafkaconf.Setting{Key: key, File: "app.properties", Line: 2}
		return []kafkaconf.Skipped{{Setting: setting, Why: "a reason"}}
	}
	const untested = "status.storage.replication.factor"
	config := kafkaconf.Config{NotUnderstood: skipped("orders.acks"), NotTested: skipped(untested)}
	c := mustLoad(t, "leader-kill", Overrides{Config: Files{Config: config}}).Cases[0]
	if statusOf(c, "orders.acks") != history.Unread || statusOf(c, untested) != history.Unsupported {
		t.Errorf("got %+v", c.Given)
	}
}
