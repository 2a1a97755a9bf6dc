package checker

import (
	"fmt"
	"testing"

	"github.com/ackproof/ackproof/history"
)

// safeScript has six brokers in two racks, and t-0 on brokers 1, 2 and 3 with every protecting setting.
func safeScript() *script {
	s := newScript()
	for id := int32(1); id <= 6; id++ {
		s.run.Nodes = append(s.run.Nodes, history.Node{
			ID: id, Name: fmt.Sprint("b", id), Broker: true, Rack: fmt.Sprint("r", id%2),
			Config: map[string]string{
				"transaction.partition.verification.enable": "true",
				"offsets.topic.replication.factor":          "3",
				"min.insync.replicas":                       "2",
			},
		})
	}
	s.run.Topics = []history.Topic{
		{Name: "t", Replicas: [][]int32{{1, 2, 3}}, Config: map[string]string{"min.insync.replicas": "2"}},
	}
	s.run.Features = map[string]int16{"eligible.leader.replicas.version": 1, "transaction.version": 2}
	s.run.Workload.TransactionDeadline = 1
	s.state(1, 1, 2, 3)
	s.kept(p0, 1)
	return s
}

func (s *script) state(leader int32, isr ...int32) {
	s.event(history.Event{
		State: &history.PartitionState{Partition: p0, Leader: leader, Replicas: s.run.Topics[0].Replicas[0], ISR: isr},
	})
}

func TestCause(t *testing.T) {
	type change = func(*script)
	topic := func(key, value string) change { return func(s *script) { s.run.Topics[0].Config[key] = value } }
	off := func(feature string) change { return func(s *script) { delete(s.run.Features, feature) } }
	brokers := func(key, value string) change {
		return func(s *script) { each(s.run.Nodes, func(n history.Node) { n.Config[key] = value }) }
	}
	state := func(leader int32, isr ...int32) change { return func(s *script) { s.state(leader, isr...) } }
	fault := func(effect history.Effect, nodes ...string) change { return func(s *script) { s.fault(nodes, effect) } }
	var (
		acks1   = func(s *script) { s.run.Workload.Acks, s.run.Workload.Idempotence = "1", false }
		oneRack = func(s *script) {
			s.run.Topics[0].Replicas[0] = []int32{1, 3, 5}
			s.state(1, 1, 3, 5)
		}
		oneCopy = func(s *script) {
			s.run.Topics[0].Replicas[0] = []int32{1}
			s.state(1, 1)
		}
		automatic = func(s *script) { s.run.Workload.Commit = "auto" }

		lose   = func(s *script) { s.acked(p0, 1, 1) }
		vanish = func(s *script) {
			s.unknown(p0, 2)
			s.poll(7, p0, 2, 2)
		}
		rewind     = func(s *script) { s.poll(8, p0, 0, 1000, 0, 1000) }
		repeat     = func(s *script) { s.final(p0, 1, 1000) }
		corrupt    = func(s *script) { s.corrupt = []history.Corrupt{{Partition: p0, Offset: 5}} }
		commitPast = func(s *script) { s.answer(1, true) }
		loseCommit = func(s *script) {
			s.commit(0, history.Acked)
			s.answer(history.None, true)
		}
		hang        = func(s *script) { s.bounds = []history.Bounds{{Partition: p0, Time: 9, HighWatermark: 1}} }
		readRefused = func(s *script) { s.sends[0].Outcome = history.Refused }
		tearAborted = func(s *script) {
			s.sends[0].Txn = 0
			s.acked(p0, 1, 1).Txn = 0
			s.txn(0, history.TxnAborted)
		}
	)
	const (
		elr     = "eligible.leader.replicas.version"
		tv      = "transaction.version"
		verify  = "transaction.partition.verification.enable"
		unclean = "unclean.leader.election.enable"
		wipe    = history.LosesDisk
		power   = history.LosesUnsynced
		late    = history.DelaysRequest
	)

	for _, test := range []struct {
		name    string
		changes []change
		class   CauseClass
		setting string
	}{
		{"isolated leader", []change{
			acks1, lose, fault(history.CutsController, "b1"), state(2, 2, 3),
		}, SettingsAllow, "acks"},
		{"a paused leader wakes up deposed", []change{
			acks1, fault(history.PausesProcess, "b1"), state(2, 2, 3), lose,
		}, SettingsAllow, "acks"},
		{"min ISR 1", []change{
			topic("min.insync.replicas", "1"), off(elr), state(1, 1), lose, vanish,
			fault(wipe, "b1"), state(-1), state(1, 1),
		}, SettingsAllow, "min.insync.replicas"},
		{"unclean election", []change{
			topic(unclean, "true"), state(1, 1, 2), lose, vanish, state(-1), state(3, 3), rewind,
		}, SettingsAllow, unclean},
		{"forced unclean election", []change{
			state(1, 1, 2), lose, fault(history.ElectsUnclean), state(3, 3),
		}, BeyondPromise, ""},
		{"retries", []change{func(s *script) {
			s.run.Workload.Idempotence = false
		}, repeat}, SettingsAllow, "enable.idempotence"},
		{"last replica standing", []change{
			off(elr), lose, state(1, 1), fault(power, "b1"), state(-1, 1), state(1, 1),
		}, SettingsAllow, elr},
		{"no eligible replica is left", []change{
			lose, state(1, 1), fault(power, "b1"), state(-1), state(1, 1),
		}, BeyondPromise, ""},
		{"the other eligible replica was killed", []change{
			state(1, 1, 2), lose, fault(history.StopsProcess, "b2"), fault(power, "b1"), state(1, 1),
		}, BeyondPromise, ""},
		{"an eligible replica was passed over", []change{
			fault(history.StopsProcess, "b3"), state(1, 1, 2), lose,
			fault(history.PausesProcess, "b2"), fault(power, "b1"), state(1, 1),
		}, BrokenPromise, ""},
		{"as many replicas as min ISR", []change{
			off(elr), state(1, 1, 2), lose, fault(power, "b1", "b2"), state(2, 2),
		}, BeyondPromise, ""},
		{"power loss everywhere", []change{
			acks1, lose, fault(power, "b1", "b2"), fault(power, "b3"),
		}, BeyondPromise, "flush.messages"},
		{"power loss in every rack", []change{
			oneRack, lose, fault(power, "b1", "b2", "b3", "b4", "b5", "b6"),
		}, BeyondPromise, "flush.messages"},
		{"every disk", []change{lose, fault(wipe, "b1", "b2", "b3")}, BeyondPromise, ""},
		{"one rack", []change{oneRack, lose, fault(wipe, "b1", "b3", "b5")}, SettingsAllow, "replica placement"},
		{"one replica", []change{oneCopy, lose, fault(wipe, "b1")}, SettingsAllow, "replication.factor"},
		{"late EndTxn", []change{off(tv), fault(late), tearAborted}, SettingsAllow, tv},
		{"late produce", []change{off(tv), brokers(verify, "false"), fault(late), hang}, SettingsAllow, verify},
		{"automatic commits", []change{automatic, commitPast}, SettingsAllow, "enable.auto.commit"},
		{"one copy of the offsets", []change{
			brokers("offsets.topic.replication.factor", "1"), fault(wipe, "b4"), loseCommit,
		}, SettingsAllow, "offsets.topic.replication.factor"},

		{"safe settings", []change{lose, fault(history.StopsProcess, "b1"), state(2, 2, 3)}, BrokenPromise, ""},
		{"acks=1 corrupts nothing", []change{acks1, lose, state(2, 2, 3), corrupt}, BrokenPromise, ""},
		{"acks=1 does not explain a vanished read", []change{acks1, vanish, state(2, 2, 3)}, BrokenPromise, ""},
		{"acks=1 loses nothing under one leader", []change{
			acks1, lose, fault(history.SlowsNetwork, "b2"),
		}, BrokenPromise, ""},
		{"min ISR 1 loses nothing to a follower's disk", []change{
			topic("min.insync.replicas", "1"), lose, fault(wipe, "b2"), state(1, 1, 3),
		}, BrokenPromise, ""},
		{"unclean election was allowed and not needed", []change{
			topic(unclean, "true"), lose, state(2, 2, 3),
		}, BrokenPromise, ""},
		{"synced data outlives power loss", []change{
			topic("flush.messages", "1"), lose, fault(power, "b1", "b2", "b3"),
		}, BrokenPromise, ""},
		{"disks replaced in turn", []change{
			lose, fault(wipe, "b1"), state(2, 2, 3), state(2, 1, 2, 3),
			fault(wipe, "b2"), state(1, 1, 3), state(1, 1, 2, 3),
			fault(wipe, "b3"), state(1, 1, 2), state(1, 1, 2, 3),
		}, BrokenPromise, ""},
		{"the disks went before the write", []change{func(s *script) {
			s.fault([]string{"b1", "b2", "b3"}, wipe).End = s.clock
		}, lose}, BrokenPromise, ""},
		{"an idempotent duplicate", []change{fault(history.DropsReply), repeat}, BrokenPromise, ""},
		{"version 2 fences", []change{fault(late), tearAborted}, BrokenPromise, ""},
		{"version 2 always verifies", []change{brokers(verify, "false"), fault(late), hang}, BrokenPromise, ""},
		{"the transaction version plays no part outside transactions", []change{off(tv), fault(late), readRefused},
			BrokenPromise, ""},
		{"automatic commits undo none", []change{automatic, loseCommit}, BrokenPromise, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := safeScript()
			each(test.changes, func(c change) { c(s) })
			r := s.check(t)
			c := r.Cause
			if c == nil || c.Class != test.class || c.Setting != test.setting || (c.Setting == "") != (c.Safe == "") {
				t.Errorf("%v: got %+v, want %s %s", countsOf(r), c, test.class, test.setting)
			}
		})
	}
}

func TestFileHasNoSettingsToBlame(t *testing.T) {
	s := safeScript()
	if cause := s.check(t).Cause; cause != nil {
		t.Errorf("a clean run has the cause %+v", cause)
	}
	s.acked(p0, 1, 1)
	if cause := checkText(t, s.export(t)).Cause; cause.Class != SettingsUnknown {
		t.Errorf("got %+v", cause)
	}
}
