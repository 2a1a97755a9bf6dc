package known_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/known"
)

var defectOf = map[string]string{
	"skipped-marker":      known.SkippedMarker,
	"skipped-abort":       known.SkippedMarker,
	"restart-duplicates":  known.RestartDuplicates,
	"forgotten-partition": known.ForgottenPartition,
}

func version(kafka string) edit {
	return edit{run: func(run *history.Run) { run.Kafka = kafka }}
}

func event(e history.Event) edit {
	return edit{more: func(r *history.Recorder, _ history.Send) { r.Event(e) }}
}

func TestARealDefectIsNamedAndAllowedOnlyWithTheFlag(t *testing.T) {
	for run, defect := range defectOf {
		t.Run(run, func(t *testing.T) {
			wantKnown(t, edit{}.apply(t, run), defect, checker.Pass)
			noFlag := edit{run: func(run *history.Run) { run.AllowKnown = false }}
			wantKnown(t, noFlag.apply(t, run), defect, checker.Fail)
			doubted := event(history.Event{Doubt: "a step timed out"})
			wantKnown(t, doubted.apply(t, run), defect, checker.Inconclusive)
		})
	}
}

func TestAnyOtherFailureStillCounts(t *testing.T) {
	edits := map[string]edit{
		"an assertion": event(history.Event{Assertion: &history.Assertion{Claim: "a leader is elected"}}),
		"one more lost write": {more: func(r *history.Recorder, s history.Send) {
			s.Client = 900
			s.Value = 1 << 50
			s.Txn = history.None
			s.Offset = history.None
			r.Send(s)
		}},
		"one more duplicate": {more: func(r *history.Recorder, s history.Send) {
			again := []history.Record{{Offset: 1 << 20, Value: s.Value}}
			r.Poll(history.Poll{Client: 900, Partition: s.Partition, Records: again})
		}},
		"a corrupt record": {more: func(r *history.Recorder, s history.Send) {
			r.Corrupt(history.Corrupt{Partition: s.Partition, Offset: 1 << 20})
		}},
		"acks=1":             {run: func(run *history.Run) { run.Workload.Acks = "1" }},
		"a later version":    version("4.5.0"),
		"an unknown version": version("nightly"),
		"lines too late":     {delay: 2 * time.Minute},
		"lines too early":    {delay: -15 * time.Second},
	}
	for run := range defectOf {
		for name, e := range edits {
			t.Run(run+"/"+name, func(t *testing.T) { wantUnknown(t, e.apply(t, run)) })
		}
	}
}

func TestPartOfTheEvidenceIsNotEnough(t *testing.T) {
	for run, edits := range map[string]map[string]edit{
		"skipped-marker": {
			"before the defect began": version("4.2.1"),
			"the sibling partition":   {old: "Set(skipped-marker-1-0)", new: "Set(skipped-marker-1-1)"},
			"a longer partition":      {old: "Set(skipped-marker-1-0)", new: "Set(skipped-marker-1-01)"},
			"another application":     {old: "skipped-marker-1-txn-0", new: "billing"},
			"another producer":        {old: "-txn-0", new: "-txn-7"},
		},
		"restart-duplicates": {
			"no restart":           {noRestarts: true},
			"another partition":    {old: "partition restart-duplicates-1-0", new: "partition restart-duplicates-1-1"},
			"a gap in sequences":   {old: "52 (incoming", new: "90 (incoming"},
			"fewer records":        {old: "85 (current", new: "84 (current"},
			"another log position": {old: "at offset 188", new: "at offset 40"},
			"no idempotence":       {run: func(run *history.Run) { run.Workload.Idempotence = false }},
		},
		"forgotten-partition": {
			"no truncation":         {old: "Truncating", new: "Rolling"},
			"all was replicated":    {old: "high watermark 93", new: "high watermark 95"},
			"the successor had it":  {old: "epoch 4 from offset 93", new: "epoch 4 from offset 95"},
			"another partition":     {old: "partition=__transaction_state-0", new: "partition=__transaction_state-1"},
			"never the coordinator": {old: "Leader __", new: "Follower __"},
		},
	} {
		for name, e := range edits {
			t.Run(run+"/"+name, func(t *testing.T) { wantUnknown(t, e.apply(t, run)) })
		}
	}
}

func TestPartitionsMayBePrintedAsAnyKindOfSet(t *testing.T) {
	for _, set := range []string{
		"HashSet(a-1, b-2, skipped-marker-1-0, c-3, d-4)", "Set(a-1, skipped-marker-1-0)", "[skipped-marker-1-0, a-1]",
	} {
		e := edit{old: "Set(skipped-marker-1-0)", new: set}
		wantKnown(t, e.apply(t, "skipped-marker"), known.SkippedMarker, checker.Pass)
	}
}

func TestRecordedProducersMustBeTheOnesInTheLog(t *testing.T) {
	// Every client is given the same names, so the test need not know which of them met the defect.
	naming := func(id int64, transactionalID string) edit {
		return edit{more: func(r *history.Recorder, _ history.Send) {
			for client := range int64(1000) {
				r.Client(history.Client{ID: client, ProducerIDs: []int64{id}, TransactionalID: transactionalID})
			}
		}}
	}
	wantUnknown(t, naming(1001, "").apply(t, "restart-duplicates"))
	wantUnknown(t, naming(5, "skipped-marker-1-txn-1").apply(t, "skipped-marker"))
	wantKnown(t, naming(5, "skipped-marker-1-txn-0").apply(t, "skipped-marker"), known.SkippedMarker, checker.Pass)

	// Of two partitions of the transaction log, "b" hashes to 0, which was truncated, and "a" to 1.
	for transactionalID, defect := range map[string]string{"b": known.ForgottenPartition, "a": ""} {
		e := naming(5, transactionalID)
		e.run = func(run *history.Run) {
			run.AllowKnown = false
			run.Nodes[0].Config = map[string]string{"transaction.state.log.num.partitions": "2"}
		}
		wantKnown(t, e.apply(t, "forgotten-partition"), defect, checker.Fail)
	}
}

func TestTheFlagEntersTheReplayCommandOnce(t *testing.T) {
	run := history.Run{Replay: []string{"ackproof", "run"}}
	known.Allow(&run)
	known.Allow(&run)
	if !run.AllowKnown || !slices.Equal(run.Replay, []string{"ackproof", "run", "--allow-known"}) {
		t.Errorf("got %+v", run)
	}
}
