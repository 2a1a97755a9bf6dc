package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/feature"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/known"
	"github.com/ackproof/ackproof/internal/text"
)

// Job is all the runs of one command. reports.Result documents the fields that the two share.
type Job struct {
	Verdict         checker.Verdict
	Decision, Suite string
	Reasons         []string
	Cleanup         history.Cleanup
	// NothingRan says that no run was made, and that no refusal accounts for it.
	NothingRan bool
	Runs       []Run
	Rates      []Rate
	LeftOut    []feature.LeftOut
	// Search has sentences on a search with random schedules. It is nil for any other job.
	Search []string
	// States counts the cluster states that a search reached.
	States int
	Shrunk *Shrunk
}

// Shrunk is the outcome of cutting a failing scenario down.
type Shrunk struct{ Anomaly, File, Sentence string }

// Rate is how one scenario fared under --repeat. It converts to reports.Rate, which documents the fields.
type Rate struct {
	Name                                                             string
	Runs, Passed, Failed, Inconclusive, Skipped, OverBudget, Refused int
	Anomalies                                                        map[string]int
}

// LeftOutTitle heads the features of the user's configuration that no run had in force.
const LeftOutTitle = "Left out of your configuration, and so not tested"

// ControlNote explains why a run that lost writes has passed.
const ControlNote = "A control is set up to go wrong, and passes when ackproof catches it."

// maxDetailed is the most runs that a job can have for each to be shown in full.
const maxDetailed = 3

// Small reports whether the job has so few runs that each is shown in full.
func (j Job) Small() bool { return len(j.Runs) <= maxDetailed && len(j.matrixRuns()) == 0 }

// Detailed returns the runs that a summary shows in full. In a large job, those are the runs that did not pass.
func (j Job) Detailed() []Run {
	switch {
	case j.Shrunk != nil:
		// The runs are all of one scenario, so the first that showed the anomaly is enough.
		first := slices.IndexFunc(j.Runs, func(r Run) bool { return r.Anomalies[j.Shrunk.Anomaly] > 0 })
		first = max(first, 0)
		return j.Runs[first:min(first+1, len(j.Runs))]
	case j.Search != nil:
		failed := Filter(j.Runs, func(r Run) bool { return r.Verdict == checker.Fail })
		return failed[:min(len(failed), maxDetailed)]
	case j.Small():
		return j.Runs
	}
	return Filter(j.Runs, func(r Run) bool {
		return r.Verdict == checker.Refused || r.Ran && r.Verdict != checker.Pass
	})
}

// Summary sums the job up in a few sentences.
func (j Job) Summary() string {
	if j.Shrunk != nil {
		return j.Shrunk.Sentence + " The scenario is " + j.Shrunk.File + "."
	}
	tally := j.Tally()
	if platform := j.Platform(); platform != "" {
		tally += " (" + platform + ")"
	}
	sentences := []string{tally + "."}
	if j.Verdict == checker.Pass && slices.ContainsFunc(j.Runs, Run.CaughtControl) {
		sentences = append(sentences, ControlNote)
	}
	return strings.Join(slices.Concat(sentences, j.knownDefects(), j.Omissions()), " ")
}

var pastTense = map[checker.Verdict]string{
	checker.Fail:         "failed",
	checker.Refused:      "refused",
	checker.Inconclusive: "inconclusive",
	checker.OverBudget:   "over budget",
	checker.Pass:         "passed",
	checker.Skipped:      "skipped",
}

// Tally returns words such as "2 failed, 38 passed".
func (j Job) Tally() string {
	if j.MeasuredMatrix() {
		return text.Counted(len(j.Runs), "cell") + " measured"
	}
	counts := judge.Counts{}
	for _, r := range j.Runs {
		counts[r.Verdict]++
	}
	verdicts := Filter(judge.WorstFirst, func(v checker.Verdict) bool { return counts[v] > 0 })
	switch {
	case len(verdicts) == 0:
		return "no runs"
	case len(verdicts) == 1 && j.Search != nil:
		return text.Counted(len(j.Runs), "schedule") + " " + pastTense[verdicts[0]]
	case len(verdicts) == 1:
		return text.Counted(len(j.Runs), "run") + " " + pastTense[verdicts[0]]
	}
	var parts []string
	for _, v := range verdicts {
		parts = append(parts, fmt.Sprintf("%d %s", counts[v], pastTense[v]))
	}
	return strings.Join(parts, ", ")
}

// Platform returns words such as "Kafka 4.4.0, docker runtime", with every version and runtime of the job.
func (j Job) Platform() string {
	var parts, runtimes, clusters []string
	if versions := j.distinct(Run.Versions); len(versions) > 0 {
		parts = append(parts, "Kafka "+text.Listed(versions))
	}
	for _, runtime := range j.distinct(func(r Run) string { return r.Runtime }) {
		switch history.DrillMode(runtime) {
		case history.OnExisting:
			clusters = append(clusters, "existing cluster")
		case history.ByHand:
			clusters = append(clusters, "existing cluster with faults by hand")
		default:
			runtimes = append(runtimes, runtime)
		}
	}
	if len(runtimes) > 0 {
		parts = append(parts, text.Listed(runtimes)+" runtime")
	}
	return strings.Join(append(parts, clusters...), ", ")
}

// Tools lists the versions of ackproof that made the runs.
func (j Job) Tools() string {
	return strings.Join(j.distinct(func(r Run) string { return r.Tool }), ", ")
}

func (j Job) distinct(field func(Run) string) []string {
	var values []string
	for _, r := range j.Runs {
		if r.Ran && field(r) != "" {
			values = AppendNew(values, field(r))
		}
	}
	return values
}

// Started is when the first run began.
func (j Job) Started() time.Time {
	var first time.Time
	for _, r := range j.Runs {
		if !r.Started.IsZero() && (first.IsZero() || r.Started.Before(first)) {
			first = r.Started
		}
	}
	return first
}

// LabSettings returns the lab settings that any run had.
func (j Job) LabSettings() []string {
	var all []string
	for _, r := range j.Runs {
		if r.Ran {
			all = append(all, r.LabSettings...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Omissions names what the job's drills did not cover.
func (j Job) Omissions() []string {
	var sentences []string
	for _, r := range j.Runs {
		for _, sentence := range r.Omissions() {
			sentences = AppendNew(sentences, sentence)
		}
	}
	return sentences
}

// HasDrill reports whether any run is a drill.
func (j Job) HasDrill() bool {
	return slices.ContainsFunc(j.Runs, func(r Run) bool { return r.Drill != nil })
}

// knownDefects names the runs that --allow-known let pass, and the runs that it would let pass.
func (j Job) knownDefects() []string {
	var allowed, failed, sentences []string
	for _, r := range j.Runs {
		if len(r.Known) == 0 {
			continue
		}
		name := fmt.Sprintf("%s (%s)", r.Name, text.Listed(r.Known))
		if r.KnownAllowed {
			allowed = append(allowed, name)
		}
		if r.Verdict == checker.Fail {
			failed = append(failed, name)
		}
	}
	if len(allowed) > 0 {
		sentences = append(sentences,
			fmt.Sprintf("A known defect of Kafka was met, and allowed by %s, in %s.", known.Flag, text.Listed(allowed)))
	}
	if len(failed) > 0 {
		sentences = append(sentences,
			fmt.Sprintf("A known defect of Kafka accounts for %s; %s would allow it.", text.Listed(failed), known.Flag))
	}
	return sentences
}

// Minute formats a time in UTC, to the minute.
func Minute(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }
