package nemesis_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
	"github.com/ackproof/ackproof/nemesis"
)

func TestEveryKindIsDeclaredWhole(t *testing.T) {
	seen := map[string]bool{}
	for _, kind := range nemesis.Kinds() {
		if seen[kind.Name] || kind.New() == nil {
			t.Errorf("%s is listed twice, or has no defaults", kind.Name)
		}
		seen[kind.Name] = true
		search, drill := kind.Traits.Search, kind.Traits.Drill
		if (search.Weight > 0) != (search.Choices != nil) {
			t.Errorf("%s needs both a weight and choices, or neither", kind.Name)
		}
		if search.Weight > 0 && search.Targets != trait.OwnTargets && nemesis.TargetsOf(kind.New()) == nil {
			t.Errorf("%s has no target, so it must declare OwnTargets", kind.Name)
		}
		if drill.Allowed() && (drill.Do == "" || drill.Undo == "") {
			t.Errorf("%s has no words for a drill's plan", kind.Name)
		}
		if drill.NeedsHost() && drill.Effects == nil {
			t.Errorf("%s has no effects for when an operator causes it", kind.Name)
		}
	}
}

// Each case lists the actions of the fault and of its heal in order, without the names of their nodes.
func TestFaultsActInOrderAndProveIt(t *testing.T) {
	for _, c := range []struct{ fault, summary, actions string }{
		{"kill", "kill broker-1", "kill, up"},
		{"stop, target: follower", "stop broker-2 gracefully", "stop, up"},
		{"pause", "pause broker-1", "pause, resume"},
		{"bounce, how: kill, target: replicas", "kill broker-1, broker-2, broker-3 and start again",
			"kill, kill, kill, up, up, up"},
		{"rolling-restart", "restart broker-1, broker-2, broker-3 in turn", "stop, up, stop, up, stop, up"},

		{"partition, from: followers", "cut broker-1 off from broker-2, broker-3",
			"apply, apply, apply, undo, undo, undo"},
		{"one-way, from: follower", "drop what broker-2 send to broker-1", "apply, undo"},
		{"one-way, from: follower, direction: out", "drop what broker-1 send to broker-2", "apply, undo"},
		{"isolate", "isolate broker-1 from nodes and clients", "apply, undo"},
		{"split", "split ", strings.Repeat("apply, ", 6) + strings.Repeat("undo, ", 5) + "undo"},
		{"bridge", "cut broker-1, broker-2 off from broker-3, controller-2, controller-3, with controller-1 as a",
			strings.Repeat("apply, ", 5) + strings.Repeat("undo, ", 4) + "undo"},
		{"cut-link, link: controller", "cut the controller link of broker-1", "apply, undo"},
		{"drop, reject: true", "reject inbound TCP to port 9092 on broker-1", "apply, undo"},
		{"drop, port: 7, direction: out", "drop outbound TCP to port 7 on broker-1", "apply, undo"},
		{"packet-loss", "lose 10% of the packets of broker-1", "apply, undo"},
		{"delay, jitter: 1s", "delay by 100ms to 1.1s the packets of broker-1", "apply, undo"},
		{"bandwidth", "cap at 64 kB/s the traffic from broker-1", "apply, undo"},

		{"disk-stall", "freeze the disk of broker-1", "apply, undo, try"},
		{"disk-slow", "freeze for 300ms in every 500ms the disk of broker-1", "apply, undo, try"},
		{"disk-full", "fill the disk of broker-1", "apply, kill, undo, up, try"},
		{"disk-error", "fail all I/O on the disk of broker-1", "break, kill, remount, up, try"},
		{"power-loss", "cut the power of broker-1", "pause, power-off, kill, remount, up"},
		{"wipe, new-disk: true", "kill broker-1 and wipe the data", "kill, try, wipe, replace-disk, up"},

		{"failpoint, at: leader-append", "crash broker-1 at the failpoint leader-append", "arm, disarm"},
		{"failpoint, at: follower-append, do: stall", "stall broker-2 at the failpoint follower-append, by 2s",
			"arm, disarm"},
		{"failpoint, at: segment-write, do: io-error, target: followers", "fail the I/O of broker-2, broker-3",
			"arm, arm, disarm, disarm"},

		{"rack-outage, rack: a", "lose rack a: kill broker-1, broker-3", "kill, kill, up, up"},
		{"quorum-loss", "kill controller-1, controller-2, and with that the quorum", "kill, kill, up, up"},
		{"elect, rotate: true", "prefer the next replica, and hold a preferred election", "reassign, elect"},
		{"reassign, to: [3, 2]", "move partition 0 to brokers [3 2]", "reassign"},
		{"reassign, to: [3, 2], until: started", "move partition 0 to brokers [3 2]", "reassign"},
		{"add-partitions, count: 2", "add 2 partitions", "create-partitions"},

		{"upgrade, brokers: 1", "upgrade controller-1, controller-2, controller-3, broker-1 in turn",
			strings.Repeat("stop, upgrade, up, ", 3) + "stop, upgrade, up"},
		{"finalize", "finalize the upgrade", "finalize"},
		{"member-crash", "crash a member of the group", ""},
		{"member-leave", "make a member leave the group", ""},
	} {
		t.Run(c.fault, func(t *testing.T) {
			onFake(t, func(f *fixture) {
				record := f.heal(f.mustInject(c.fault))
				if !record.Proven || !record.Healed || !strings.HasPrefix(record.Summary, c.summary) {
					f.Errorf("got %+v", record)
				}
				var verbs []string
				for _, action := range f.actions() {
					verbs = append(verbs, strings.Fields(action)[0])
				}
				if got := strings.Join(verbs, ", "); got != c.actions {
					f.Errorf("it did %q, want %q", got, c.actions)
				}
				f.must(f.cluster.Unhealthy())
			})
		})
	}
}

func TestAFaultThatShowsNothingIsNotProven(t *testing.T) {
	for fault, why := range map[string]string{
		"partition":               "no packet met its rules",
		"bandwidth":               "no packet met its rules",
		"delay":                   "no packet was held for 100ms",
		"disk-stall":              "a trial write did not wait",
		"disk-full":               "a trial write worked",
		"elect":                   "no partition needed that election",
		"elect, type: unclean":    "no partition needed that election",
		"reassign, to: [1, 2, 3]": "already there",
		"reassign, topic: __consumer_offsets, to: [1]": "does not exist",
		"rollback": "every node was on that version already",
	} {
		t.Run(fault, func(t *testing.T) {
			onFake(t, func(f *fixture) {
				f.bed.FaultsShowNothing = true
				if record := f.heal(f.mustInject(fault)); record.Proven || !strings.Contains(record.Proof, why) {
					f.Errorf("got %+v", record)
				}
			})
		})
	}
}

func TestKillingADeadBrokerProvesNothing(t *testing.T) {
	onFake(t, func(f *fixture) {
		first := f.mustInject("kill, name: first")
		second := f.mustInject("kill, name: second, target: broker-1")
		if record := f.heal(second); record.Proven || f.cluster.Node(1).Running() {
			f.Errorf("got %+v, and the broker is running: %t", record, f.cluster.Node(1).Running())
		}
		if record := f.heal(first); !record.Proven || !record.Healed {
			f.Errorf("got %+v", record)
		}
	})
}

func TestAFaultThatFailsHalfWayIsUndoneAtOnce(t *testing.T) {
	for fault, failing := range map[string]string{
		"partition":               "apply broker-2",
		"pause, target: replicas": "pause broker-3",
		"power-loss":              "power-off",
		"upgrade":                 "upgrade controller-2",
		"elect, rotate: true":     "elect",
		"add-partitions":          "create-partitions",
	} {
		t.Run(fault, func(t *testing.T) {
			onFake(t, func(f *fixture) {
				f.bed.Errors = map[string]error{failing: errScripted}
				name, err := f.inject(fault)
				record := f.nemesis.Follow(name)(f.Context())
				if !errors.Is(err, errScripted) || record.Proven || f.nemesis.InForce() {
					f.Errorf("got %+v (%v)", record, err)
				}
				f.must(f.cluster.Unhealthy())
			})
		})
	}
}

func TestAnUndoThatFailsIsAnErrorAndNoHeal(t *testing.T) {
	onFake(t, func(f *fixture) {
		name := f.mustInject("isolate")
		f.bed.Errors = map[string]error{"undo": errScripted}
		err := f.nemesis.Heal(f.Context(), name)
		f.close()
		if record := f.nemesis.Follow(name)(f.Context()); !errors.Is(err, errScripted) || record.Healed {
			f.Errorf("got %+v (%v)", record, err)
		}
	})
}

func TestARollbackReversesAnUpgrade(t *testing.T) {
	onFake(t, func(f *fixture) {
		upgraded := f.heal(f.mustInject("upgrade, brokers: 2")).Nodes
		record := f.heal(f.mustInject("rollback"))
		slices.Reverse(upgraded)
		if len(upgraded) != 5 || !slices.Equal(record.Nodes, upgraded) || !strings.Contains(record.Proof, "4.3.1") {
			f.Errorf("after upgrading %v, got %+v", upgraded, record)
		}
	})
}

func TestNetworkFaultsSetTheirRulesAndEffects(t *testing.T) {
	clientPorts := []uint16{broker.ClientPort, broker.LoopbackPort}
	replication := wire.Rule{Action: wire.Reject, Ports: []uint16{broker.ReplicationPort}}
	outbound := replication
	outbound.Outbound = true
	for _, c := range []struct {
		fault  string
		rules  []wire.Rule
		effect history.Effect
	}{
		{"drop", []wire.Rule{{Action: wire.Drop, Ports: clientPorts}}, history.CutsClients},
		{"cut-link, reject: true", []wire.Rule{replication, outbound}, history.CutsReplication},
		{"delay", []wire.Rule{{Action: wire.Queue, Outbound: true}}, history.SlowsNetwork},
	} {
		onFake(t, func(f *fixture) {
			name := f.mustInject(c.fault)
			if got := f.bed.Cluster().Faults(1)[0].Rules; fmt.Sprint(got) != fmt.Sprint(c.rules) {
				f.Errorf("%s set %+v, want %+v", c.fault, got, c.rules)
			}
			if got := f.heal(name).Effects; !slices.Equal(got, []history.Effect{c.effect}) {
				f.Errorf("%s has the effects %v", c.fault, got)
			}
		})
	}
}

func TestSettingsThatDoNotFitTheClusterAreRefusedByKey(t *testing.T) {
	attached := broker.Spec{Existing: []history.Node{{ID: 1}}}
	onFake(t, func(f *fixture) {
		for _, c := range []struct {
			fault, key string
			cluster    broker.Spec
		}{
			{"elect, type: unclean", "type", attached},
			{"drop, direction: both", "port", attached},
			{"quorum-loss", "fault", broker.Spec{ZooKeeper: true}},
			{"rack-outage, rack: b", "rack", broker.Spec{Racks: []string{"a"}}},
			{"reassign, to: [3]", "to", broker.Spec{Brokers: 2}},
		} {
			if key, err := nemesis.Conflict(f.step(c.fault).Fault, c.cluster); key != c.key || err == nil {
				f.Errorf("%s: got %q (%v)", c.fault, key, err)
			}
		}
	})
}

func TestATrialLeavesNothingInForce(t *testing.T) {
	onFake(t, func(f *fixture) {
		node := f.cluster.Node(1)
		f.must(nemesis.Disks.Try(f.Context(), node))
		f.must(nemesis.TryPowerLoss(f.Context(), node))
		want := []string{"apply broker-1", "undo broker-1", "power-off broker-1", "remount broker-1"}
		if !slices.Equal(f.actions(), want) || len(f.bed.Cluster().Faults(1)) > 0 {
			f.Errorf("it did %q", f.actions())
		}
	})
}

func TestOnlyAGracefulStopIsRecordedAsOne(t *testing.T) {
	for fault, want := range map[string]bool{
		"stop": true, "bounce": true, "rolling-restart": true, "kill": false, "bounce, how: kill": false,
	} {
		onFake(t, func(f *fixture) {
			name := f.mustInject(fault)
			f.close()
			if record := f.nemesis.Follow(name)(f.Context()); record.Has(history.StopsGracefully) != want {
				f.Errorf("%s has the effects %v", fault, record.Effects)
			}
		})
	}
}

func TestAWipeSparesTheDataOfABrokerThatWasNotKilled(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.bed.Errors = map[string]error{"kill": errScripted}
		name := f.mustInject("wipe")
		f.close()
		if record := f.nemesis.Follow(name)(f.Context()); record.Proven || len(f.bed.Log("wipe")) > 0 {
			f.Errorf("got %+v after %q", record, f.actions())
		}
	})
}
