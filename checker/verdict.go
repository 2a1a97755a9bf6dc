package checker

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// judge turns what was found into the verdict. A failure outranks a doubt, and any doubt prevents a pass.
func (c *check) judge() {
	r := &c.result
	c.collectAnomalies()
	c.noteLimits()
	for _, doubt := range []func(){
		c.doubtSettings, c.doubtEvents, c.doubtFaults, c.doubtWrites, c.doubtFinalReads,
		c.doubtCompaction, c.doubtKeys, c.doubtMirroring, c.doubtGroups, c.doubtShareGroups, c.doubtApplication,
		c.doubtExpectations,
	} {
		doubt()
	}
	failures := c.failures()
	r.Why = slices.Concat(failures, c.doubts)
	r.Reasons = reason.Texts(r.Why)
	r.Doubts = len(c.doubts)
	switch {
	case len(failures) > 0:
		r.Verdict = Fail
	case len(c.doubts) > 0:
		r.Verdict = Inconclusive
	default:
		r.Verdict = Pass
	}
}

func (c *check) collectAnomalies() {
	r := &c.result
	r.Anomalies = c.found.anomalies()
	if weakened := c.weakenedConfig(); weakened != nil {
		r.Anomalies = append(r.Anomalies, *weakened)
	}
	c.assignCauses(r.Anomalies)
	for i := range r.Anomalies {
		a := &r.Anomalies[i]
		a.Allowed = c.allows(*a)
		a.Evidence = a.Evidence[:min(len(a.Evidence), maxEvidence)]
	}
	r.Cause = mostSevereCause(r.Anomalies)
}

// allows says whether the scenario expects or allows the anomaly, so that it does not fail the run.
func (c *check) allows(a Anomaly) bool {
	run := c.history.Run
	if run == nil {
		return false
	}
	// A matrix cell allows what weak settings and severe faults cost, but with acks=all never a broken promise.
	if run.Cell != nil && run.Cell.Acks == "all" && a.Cause.Class == BrokenPromise {
		return false
	}
	if a.Kind == Duplicate && c.anyMirror && !c.doubledAtLeastOnce() {
		return false
	}
	return slices.Contains(run.Expect, a.Kind) || slices.Contains(run.Allow, a.Kind)
}

func (c *check) failures() []reason.Reason {
	var failures []reason.Reason
	for _, a := range c.result.Anomalies {
		if !a.Allowed {
			failures = append(failures, reason.Reason{
				Code:       reason.Anomaly,
				Text:       fmt.Sprintf("Found %s: %s.", a.Kind, a.Summary()),
				Anomaly:    a.Kind,
				Partitions: a.partitions(),
			})
		}
	}
	for _, e := range c.history.Events {
		if a := e.Assertion; a != nil && !a.Held {
			failures = append(failures, reason.Reason{
				Code: reason.AssertionFailed,
				Text: fmt.Sprintf("The claim %q did not hold: %s", a.Claim, sentence(a.Observed)),
			})
		}
	}
	return failures
}

// partitions names each partition of the anomaly's evidence once.
func (a Anomaly) partitions() []string {
	var names []string
	for _, e := range a.Evidence {
		if e.Partition.Index != history.None {
			names = append(names, e.Partition.String())
		}
	}
	return slices.Compact(names)
}

// fromRun says that the history is a run's, or was exported from one.
func (x *index) fromRun() bool { return x.history.Run != nil || x.history.Workload.Kind != "" }

func (c *check) noteLimits() {
	c.result.NotChecked = append(c.result.NotChecked, c.history.Limits...)
	c.noteApplicationLimits()
	if !c.fromRun() && !c.history.Untimed {
		c.notChecked("corrupt, hanging-transaction, lost-commit, unprocessed and replica-divergence: " +
			"version 1 of the exchange format has no lines for them.")
	}
}
