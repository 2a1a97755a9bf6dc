package explain_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
)

// The runs in testdata are from Kafka 4.4.0. What is wanted here can be read in their events and logs.
var controls = []struct {
	name         string
	acknowledged explain.Term
	elected      explain.Term
	fix          string
	phrases      []string
}{
	{
		"acks1-isolated-leader",
		explain.Term{Node: "broker-1", Epoch: 0, ISR: []string{"broker-1", "broker-2", "broker-3"}},
		explain.Term{Node: "broker-2", Epoch: 1, ISR: []string{"broker-2", "broker-3"}},
		"acks=all",
		[]string{
			"2,161 acknowledged writes were lost", "Offsets 0 to 2160", "Fault: cut broker-1 off",
			"The session of broker-1 timed out",
			"broker-1 went on acknowledging for 1.2 s", "broker-1 dropped its records from offset 0 on",
			"dir=...] Truncating to offset 0", "not: unclean election",
		},
	},
	{
		"unclean-election",
		explain.Term{Node: "broker-1", Epoch: 0, ISR: []string{"broker-1", "broker-2"}},
		explain.Term{Node: "broker-3", Epoch: 3, ISR: []string{"broker-3"}},
		"unclean.leader.election.enable=false",
		[]string{"Offsets 181 to 695", "Fault: kill broker-1, broker-2", "an unclean election",
			"nothing from offset 181 on", "Truncating to offset 181"},
	},
	{
		"last-replica-standing",
		explain.Term{Node: "broker-1", Epoch: 0, ISR: []string{"broker-1", "broker-2", "broker-3"}},
		explain.Term{Node: "broker-1", Epoch: 2, ISR: []string{"broker-1"}},
		"eligible.leader.replicas.version=1",
		[]string{
			"The ISR shrank to broker-1 alone", "Fault: cut the power of broker-1",
			"It had lost its unsynced data. Its log was empty.",
			"broker-2 dropped its records", "to offset 0 below high watermark 701", "not: out of sync",
		},
	},
}

func TestControlsAreExplainedFromTheirEvidenceWhateverTheyAreCalled(t *testing.T) {
	for i, control := range controls {
		otherName := controls[(i+1)%len(controls)].name
		for name, h := range map[string]*history.History{
			"as saved": open(t, "testdata/"+control.name),
			"called " + otherName: edit{topic: otherName, run: func(r *history.Run) {
				r.Name, r.Description, r.Expect, r.Allow = otherName, otherName, nil, nil
			}}.apply(t, "testdata/"+control.name),
		} {
			t.Run(control.name+" "+name, func(t *testing.T) {
				stories := anomalies(t, h)
				story := stories[0]
				if !reflect.DeepEqual(story.Acknowledged, []explain.Term{control.acknowledged}) {
					t.Errorf("acknowledged in %+v, want %+v", story.Acknowledged, control.acknowledged)
				}
				if !reflect.DeepEqual(story.Elected, &control.elected) {
					t.Errorf("elected %+v, want %+v", story.Elected, control.elected)
				}
				if story.Kind != checker.LostWrite || story.Fix != control.fix || story.Missing != nil {
					t.Errorf("kind %s, fix %s, missing %q", story.Kind, story.Fix, story.Missing)
				}
				wantText(t, textOf(story), control.phrases...)
				for _, other := range stories[1:] {
					if other.SameAs != checker.LostWrite || other.Detail == "" {
						t.Errorf("%s is explained as %+v", other.Kind, other)
					}
				}
			})
		}
	}
}

func TestMissingEvidenceIsNamedAndNotMadeUp(t *testing.T) {
	noLogs := func(string) bool { return false }
	noStates := func(e history.Event) bool { return e.State == nil }
	for name, c := range map[string]struct {
		edit    edit
		phrases []string
	}{
		"no logs": {edit{log: noLogs}, []string{
			"as leader in epoch 0", "broker-2 was elected in epoch 1", "No broker logged a truncation",
			"broker-2 did not log where its log ended",
			"not: timed out", "not: dropped its records",
		}},
		"no observer": {edit{event: noStates},
			[]string{"as leader in epoch 0", "broker-2 was elected in epoch 1", "Truncating to offset 0"}},
		"neither": {edit{log: noLogs, event: noStates}, []string{
			"broker-1 acknowledged them", "the epoch and the ISR are not known",
			"Neither the observer nor the logs show the election", "not: in epoch",
		}},
		"no broker": {edit{send: func(s *history.Send) { s.Broker = history.None }}, []string{
			"Kafka acknowledged them", "did not report which broker",
			"broker-2 was elected in epoch 1", "not: as leader",
		}},
		"no fault": {edit{event: func(e history.Event) bool { return e.Fault == nil }},
			[]string{"No injected fault was in force", "not: Fault:"}},
		"no proof": {edit{event: func(e history.Event) bool { return e.Fault == nil || !e.Fault.Proven }},
			[]string{"is not proven to have taken hold"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantText(t, textOf(anomalies(t, c.edit.apply(t, "testdata/acks1-isolated-leader"))[0]), c.phrases...)
		})
	}
}

// ackedAt is a write that broker-1 acknowledged one second into the run.
func ackedAt(offset int64) history.Send {
	send := waitingWrite(900*ms, 1000*ms)
	send.Value = 1
	send.Offset = offset
	send.Broker = 1
	return send
}

func TestLinesAboutAnotherPartitionAreNoEvidence(t *testing.T) {
	h := scripted(t, "all", func(r *history.Recorder) {
		r.Send(ackedAt(0))
		r.FinalEnd(history.FinalEnd{Partition: orders})
		for _, other := range []string{"back-orders-0", "orders-01"} {
			r.Log("broker-2", 2000*ms,
				"INFO [Broker id=2] Leader "+other+" starts at leader epoch 7 from offset 0 with ISR [2]")
			r.Log("broker-1", 3000*ms, "INFO [UnifiedLog partition="+other+", dir=/data] Truncating to offset 0")
		}
	})
	wantText(t, textOf(anomalies(t, h)[0]), "No broker logged a truncation", "Kafka broke its promise", "not: epoch 7")
}

func TestAFaultThatEndedBeforeTheLostWritesIsStillNamed(t *testing.T) {
	story := textOf(anomalies(t, open(t, "testdata/searched/paused-leader"))[0])
	wantText(t, story, "Fault: pause broker-3", "broker-4 was elected in epoch 1", "broker-3 went on acknowledging",
		"not: No injected fault")
}

func TestALeaderThatHadTheWritesIsNotBlamed(t *testing.T) {
	h := scripted(t, "1", func(r *history.Recorder) {
		r.Send(ackedAt(40))
		r.FinalEnd(history.FinalEnd{Partition: orders})
		r.Log("broker-2", 2000*ms,
			"INFO [Broker id=2] Leader orders-0 starts at leader epoch 1 from offset 50 with ISR [2,3]")
		r.Log("broker-1", 2500*ms, "INFO [UnifiedLog partition=orders-0, dir=/data] Truncating to offset 50")
		r.Log("broker-3", 3000*ms,
			"INFO [Broker id=3] Leader orders-0 starts at leader epoch 2 from offset 30 with ISR [3]")
		r.Log("broker-2", 3500*ms, "INFO [UnifiedLog partition=orders-0, dir=/data] Truncating to offset 30")
	})
	wantText(t, textOf(anomalies(t, h)[0]), "broker-3 was elected in epoch 2",
		"broker-2 dropped its records from offset 30", "not: offset 50")
}

func TestAFileIsExplainedWithoutACluster(t *testing.T) {
	h, err := history.Read("file", strings.NewReader(`{"type":"header","version":1}
{"type":"send","client":1,"topic":"t","partition":0,"value":7,"start":1,"end":2,"outcome":"acked","offset":0}
{"type":"send","client":1,"topic":"t","partition":0,"value":8,"start":3,"end":4,"outcome":"acked","offset":1}
{"type":"final","topic":"t","partition":0,"records":[[1,8],[2,8],[3,99]]}
{"type":"final-end","topic":"t","partition":0,"count":3}
`))
	must(t, err)
	defer func() { must(t, h.Close()) }()
	var all []string
	for _, story := range anomalies(t, h) {
		all = append(all, textOf(story))
		if story.Steps != nil || story.SameAs != "" {
			t.Errorf("a file cannot support %+v", story)
		}
	}
	wantText(t, strings.Join(all, "\n"), "1 acknowledged write was lost", "Offset 0 of t-0.",
		"A history file holds no list of nodes",
		"Value 8 was seen at offsets 1 and 2.", "No client sent value 99 at offset 3")
}

func TestAWeakenedSettingIsExplainedWithItsLine(t *testing.T) {
	h := edit{run: func(r *history.Run) {
		r.Given = []history.Given{{Key: "min.insync.replicas", Value: "2", File: "server.properties", Line: 12,
			Status: history.Applied, AtStart: "2", AtEnd: "1"}}
	}}.apply(t, "testdata/unclean-election")
	// The run expects its other anomalies, so this one comes first.
	wantText(t, anomalies(t, h)[0].Detail,
		"server.properties:12 asks for min.insync.replicas=2; it was 2 at the start and 1 at the end.")
}
