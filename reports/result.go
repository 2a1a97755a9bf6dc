package reports

import (
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/feature"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/view"
)

const resultVersion = 1

// Result is a whole job, as result.json holds it.
type Result struct {
	Version int             `json:"version"`
	Verdict checker.Verdict `json:"verdict"`
	// Decision is go, no-go or inconclusive for a comparison, and otherwise empty.
	Decision string `json:"decision,omitempty"`
	// Reasons are sentences on the job as a whole. Each run has its own.
	Reasons []string `json:"reasons,omitempty"`
	// Why holds the same reasons in the same order, each with its stable code.
	Why []reason.Reason `json:"why,omitempty"`
	// Cleanup is unverified if any run's is, verified if every run's is, and otherwise empty.
	Cleanup history.Cleanup `json:"cleanup,omitempty"`
	Suite   string          `json:"suite,omitempty"`
	// Scenarios has an entry for every run, and for every planned run that is missing.
	Scenarios []Entry `json:"scenarios"`
	Rates     []Rate  `json:"rates,omitempty"`
	// LeftOut lists the features of the user's configuration that no run had in force.
	LeftOut []LeftOut `json:"left_out,omitempty"`
	// Checkpoints are those of every drill.
	Checkpoints []Checkpoint `json:"checkpoints,omitempty"`
	// Exploration is set for a search with random schedules.
	Exploration *Exploration `json:"exploration,omitempty"`
	Shrunk      *Shrunk      `json:"shrunk,omitempty"`
}

// LeftOut is a feature of the user's configuration that no run of the job had in force. It holds the Feature's
// stable code, its Name, its Keys, and a sentence on what the runs had Instead.
type LeftOut = feature.LeftOut

// Merge gives the result of a whole job. Entries take the order of their plan, and a planned run that is absent
// makes the result inconclusive. That includes the runs of other shards: for one shard's own result, use MergeShard.
func Merge(entries []Entry) Result { return newResult(inPlannedOrder(entries)) }

// MergeShard gives the result of one shard, whose runs are named by planned. Other shards' runs may be absent.
func MergeShard(entries []Entry, planned []string) Result {
	return newResult(slices.DeleteFunc(inPlannedOrder(entries, planned...), func(e Entry) bool {
		return e.Missing && !slices.Contains(planned, e.Name)
	}))
}

func newResult(entries []Entry) Result {
	r := Result{
		Version:     resultVersion,
		Scenarios:   entries,
		Cleanup:     cleanupOf(entries),
		Rates:       ratesOf(entries),
		Checkpoints: checkpointsOf(entries),
	}
	var userSettings []history.Setting
	for _, e := range entries {
		userSettings = append(userSettings, e.Given...)
		if e.plan != nil && r.Suite == "" {
			r.Suite = e.plan.Suite
		}
	}
	r.LeftOut = feature.LeftOutOf(userSettings)
	r.addDoubts()
	r.Verdict = judge.Job(r.counts(), len(r.Why) > 0)
	// Clean-up decides the exit code, and not the verdict.
	r.addCleanupAdvice()
	return r
}

func (r *Result) addDoubts() {
	if missing := r.missingRuns(); len(missing) > 0 {
		r.addReason(reason.RunMissing,
			"Planned but not found, as when a shard is missing or the job was cut short: "+text.Listed(missing)+".")
	}
	if skipped := r.names(Entry.strictlySkipped); len(skipped) > 0 {
		r.addReason(reason.SkippedStrict, "Skipped, which --strict does not allow: "+text.Listed(skipped)+".")
	}
	if r.nothingRan() {
		r.addReason(reason.NothingRan, "Nothing ran, so nothing is proven.")
	}
}

// addReason keeps Reasons and Why in step. Results are passed by value, so it never appends in place.
func (r *Result) addReason(code reason.Code, sentence string) {
	r.Why = append(slices.Clip(reason.OrUncoded(r.Why, r.Reasons)), reason.Reason{Code: code, Text: sentence})
	r.Reasons = reason.Texts(r.Why)
}

// nothingRan is false if a refusal accounts for there being no run.
func (r Result) nothingRan() bool {
	return !slices.ContainsFunc(r.Scenarios, Entry.ran) && r.counts()[checker.Refused] == 0
}

// addCleanupAdvice points to `ackproof clean` for a lab. For a user's cluster it gives the drill's own instructions.
func (r *Result) addCleanupAdvice() {
	const opening = "Clean-up was not verified after "
	advise := func(sentence string) { r.addReason(reason.CleanupUnverified, sentence) }
	labs := r.names(func(e Entry) bool { return e.Cleanup == history.CleanupUnverified && !e.onUsersCluster() })
	if len(labs) > 0 {
		advise(opening + text.Listed(labs) + ". Run `ackproof clean` on the machine that ran it.")
	}
	for _, e := range r.Scenarios {
		if e.Cleanup == history.CleanupUnverified && e.onUsersCluster() {
			advise(opening + e.Name + ", so a fault may still be in force on the cluster.")
			for _, line := range e.Drill.CleanupProof {
				advise(line)
			}
		}
	}
}

// WithLeftovers is the result of a job that may have left a cluster behind, even one that no entry ran on.
func (r Result) WithLeftovers() Result {
	if r.Cleanup != history.CleanupUnverified {
		r.Cleanup = history.CleanupUnverified
		r.addReason(reason.CleanupUnverified,
			"Clean-up was not verified. Run `ackproof clean` on the machine that ran it.")
	}
	return r
}

// DecidedBy is the result of a comparison, whose verdict follows its decision and not its runs.
func (r Result) DecidedBy(decision string, verdict checker.Verdict, reasons []reason.Reason) Result {
	r.Decision, r.Verdict = decision, verdict
	for _, why := range reasons {
		if !slices.Contains(r.Reasons, why.Text) {
			r.addReason(why.Code, why.Text)
		}
	}
	return r
}

func cleanupOf(entries []Entry) history.Cleanup {
	var verified, unknown bool
	for _, e := range entries {
		switch {
		case e.Cleanup == history.CleanupUnverified:
			return e.Cleanup
		case e.Cleanup == history.CleanupVerified:
			verified = true
		case e.Verdict != checker.Skipped && !e.untouched():
			unknown = true
		}
	}
	if verified && !unknown {
		return history.CleanupVerified
	}
	return ""
}

func (r Result) names(match func(Entry) bool) []string {
	return convert(view.Filter(r.Scenarios, match), func(e Entry) string { return e.Name })
}

func (r Result) missingRuns() []string { return r.names(func(e Entry) bool { return e.Missing }) }

func (r Result) counts() judge.Counts {
	counts := judge.Counts{}
	for _, e := range r.Scenarios {
		counts[e.Verdict]++
	}
	return counts
}

// ExitCode is 6 if clean-up was not verified, else 1 for a failure, 5 for a refusal, 3 for a missed budget,
// 0 for a pass and 4 for anything else.
func (r Result) ExitCode() int {
	switch {
	case r.Cleanup == history.CleanupUnverified:
		return 6
	case r.Verdict == checker.Fail:
		return 1
	case r.Verdict == checker.Refused:
		return 5
	case r.Verdict == checker.OverBudget:
		return 3
	case r.Verdict == checker.Pass:
		return 0
	}
	return 4
}
