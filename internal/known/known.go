// Package known decides whether recorded defects of Kafka account for a run's anomalies.
//
// Find looks for each defect's whole evidence, and notes exactly which records it affected. Judge then checks a copy
// of the history without those records. An anomaly that is still there has some other cause.
// docs/known-losses.md describes the defects and the evidence that each needs.
package known

import (
	"context"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// These are the known defects. Each is named after the built-in scenario that shows it.
const (
	SkippedMarker      = "skipped-marker"
	RestartDuplicates  = "restart-duplicates"
	ForgottenPartition = "forgotten-partition"
)

// Flag is the command-line flag that allows known defects.
const Flag = "--allow-known"

// logDelay is how long after an event the harness may have received the broker's line about it.
const logDelay = time.Second

// Incident is one occurrence of a defect.
type Incident struct {
	Defect string
	// Line is the broker's line that shows it.
	Line Line
	// Kinds are the anomalies that it can lead to, and Partitions are where they can show.
	Kinds      []string
	Partitions []history.Partition

	// copies are the records that a producer wrote a second time.
	copies []partitionRecord
	// unmarked are the writes that did not get their transaction's marker.
	unmarked []history.Send
	// unmarkedOffsets is the transaction whose group offsets did not get its marker, or nil.
	unmarkedOffsets *transaction
}

// partitionRecord is a record of one partition.
type partitionRecord struct {
	partition history.Partition
	history.Record
}

// Find returns the incidents for which a run holds the whole evidence.
func Find(ctx context.Context, h *history.History) ([]Incident, error) {
	if h.Run == nil || h.Untimed || h.Workload.Acks != "all" || !h.Workload.Idempotence {
		return nil, nil
	}
	logs, err := readLogs(h)
	if err != nil || logs.empty() {
		return nil, err
	}
	e, err := readEvidence(ctx, h, logs)
	if err != nil {
		return nil, err
	}
	return slices.Concat(e.restartDuplicates(), e.skippedMarkers(), e.forgottenPartitions()), nil
}

// Outcome is a run's result once known defects are taken into account.
type Outcome struct {
	Result checker.Result
	// Defects together account for every anomaly that fails the run or, if none does, for every anomaly.
	Defects []string
	// Allowed says that the run would have failed, had it not been made with Flag.
	Allowed bool
}

// Judge names the defects that wholly account for a result, and lifts the failure if the run allows them.
// With an error, the outcome still holds the result as it was given.
func Judge(ctx context.Context, h *history.History, result checker.Result) (Outcome, error) {
	outcome := Outcome{Result: result}
	kinds := kindsToExplain(result)
	if len(kinds) == 0 {
		return outcome, nil
	}
	defects, err := neededDefects(ctx, h, result, kinds)
	outcome.Defects = defects
	if len(defects) == 0 || result.Verdict != checker.Fail || !h.Run.AllowKnown {
		return outcome, err
	}
	run := *h.Run
	run.Allow = slices.Concat(run.Allow, kinds)
	lenient := *h
	lenient.Run = &run
	allowed, err := checker.Check(ctx, &lenient)
	// Allowing an anomaly must not take a doubt away with it.
	if err == nil && allowed.Verdict != checker.Fail && allowed.Doubts >= result.Doubts {
		outcome.Result = allowed
		outcome.Allowed = true
	}
	return outcome, err
}

// kindsToExplain returns the kinds that fail the run or, if none does, all that were found.
func kindsToExplain(result checker.Result) []string {
	var failing, all []string
	for _, a := range result.Anomalies {
		all = append(all, a.Kind)
		if !a.Allowed {
			failing = append(failing, a.Kind)
		}
	}
	if len(failing) > 0 {
		return failing
	}
	return all
}

// neededDefects returns the defects that are needed to explain the kinds, or none if something stays unexplained.
func neededDefects(ctx context.Context, h *history.History, result checker.Result, kinds []string) ([]string, error) {
	incidents, err := Find(ctx, h)
	if err != nil {
		return nil, err
	}
	explained, err := explains(ctx, h, result, kinds, incidents)
	if !explained {
		return nil, err
	}
	var needed []string
	for _, defect := range []string{SkippedMarker, RestartDuplicates, ForgottenPartition} {
		others := slices.DeleteFunc(slices.Clone(incidents), func(i Incident) bool { return i.Defect == defect })
		if len(others) == len(incidents) {
			continue
		}
		enough, err := explains(ctx, h, result, kinds, others)
		if err != nil {
			return nil, err
		}
		if enough {
			incidents = others
		} else {
			needed = append(needed, defect)
		}
	}
	return needed, nil
}

// explains says whether the incidents can lead to the kinds, and whether the history is free of those kinds,
// and of any other failure, without them.
func explains(
	ctx context.Context, h *history.History, result checker.Result, kinds []string, incidents []Incident,
) (bool, error) {
	for _, kind := range kinds {
		if !slices.ContainsFunc(incidents, func(i Incident) bool { return slices.Contains(i.Kinds, kind) }) {
			return false, nil
		}
	}
	rest, err := checkWithout(ctx, h, incidents)
	if err != nil {
		return false, err
	}
	remains := slices.ContainsFunc(kinds, func(kind string) bool { return rest.Count(kind) > 0 })
	return !remains && rest.Verdict != checker.Fail && rest.Doubts <= result.Doubts, nil
}

// Allow marks a run as one that known defects do not fail, and puts Flag into its replay command.
// Calling it again changes nothing.
func Allow(run *history.Run) {
	run.AllowKnown = true
	if len(run.Replay) > 0 && !slices.Contains(run.Replay, Flag) {
		run.Replay = append(slices.Clip(run.Replay), Flag)
	}
}
