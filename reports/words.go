package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// Headline is the verdict, the name and the gist of the run, on one line that is safe for a terminal.
func (e Entry) Headline() string {
	return text.Plain(fmt.Sprintf("%s %s: %s", strings.ToUpper(string(e.Verdict)), e.Name, text.Clip(e.gist(), 200)))
}

func (e Entry) tolerates(kind string) bool {
	return e.KnownAllowed || slices.Contains(e.Expect, kind) || slices.Contains(e.Allow, kind)
}

// lossJudged says that the absence of lost writes means something.
func (e Entry) lossJudged() bool {
	_, writes := e.loss()
	return e.ran() && writes > 0 && e.Writes.Excused == 0 && !reason.Has(e.Why, reason.FinalReadIncomplete)
}

// kinds returns the anomalies that were found and match, in the checker's order.
func (e Entry) kinds(match func(kind string) bool) []string {
	return slices.DeleteFunc(checker.Kinds(), func(kind string) bool { return e.Anomalies[kind] == 0 || !match(kind) })
}

func (e Entry) forbidden() []string {
	return e.kinds(func(kind string) bool { return !e.tolerates(kind) })
}

func (e Entry) expected() []string {
	return e.kinds(func(kind string) bool { return slices.Contains(e.Expect, kind) })
}

const controlNote = "A control is set up to go wrong, and passes when ackproof catches it."

func (e Entry) caughtControl() bool { return e.Verdict == checker.Pass && len(e.expected()) > 0 }

func (e Entry) found() []string { return e.kinds(func(string) bool { return true }) }

// gist says in a few words what came of the run.
func (e Entry) gist() string {
	if forbidden := e.forbidden(); len(forbidden) > 0 {
		return e.finding(forbidden[0])
	}
	switch found := e.found(); {
	case e.Verdict == checker.Refused && e.untouched():
		return "a safety rail refused the drill, and nothing was touched"
	case e.Verdict == checker.Refused:
		return "a safety rail ended the drill"
	case e.Verdict != checker.Pass && len(e.Reasons) > 0:
		return strings.TrimSuffix(e.Reasons[0], ".")
	case e.KnownAllowed:
		return e.knownGist()
	case len(e.expected()) > 0:
		return e.finding(e.expected()[0]) + ", as expected of this control"
	case e.unacknowledged():
		return fmt.Sprintf("%s of %s went missing; acks=0 promises nothing", text.Number(e.Writes.UnknownMissing), text.Counted(e.Writes.Unknown, "sent write"))
	case len(found) > 0:
		return e.finding(found[0]) + ", which this scenario allows"
	case e.Writes.Excused > 0:
		return fmt.Sprintf("no anomaly in %s, but the topic's settings let it drop %s", text.Counted(e.Writes.Acked, "acknowledged write"), text.Number(e.Writes.Excused))
	case !e.lossJudged():
		return "no anomaly in " + text.Counted(e.Writes.Acked, "acknowledged write")
	}
	return "lost none of " + text.Counted(e.Writes.Acked, "acknowledged write")
}

func (e Entry) finding(kind string) string {
	if kind == checker.LostWrite {
		return fmt.Sprintf("lost %s of %s", text.Number(e.lost()), text.Counted(e.Writes.Acked, "acknowledged write"))
	}
	return checker.Anomaly{Kind: kind, Count: e.Anomalies[kind]}.Summary() + " (" + kind + ")"
}

// note is the gist for a table that already has the counts.
func (e Entry) note() string {
	switch {
	case e.Missing:
		return "planned, but not found"
	case len(e.forbidden()) > 0:
		return strings.Join(e.forbidden(), ", ")
	case e.Verdict != checker.Pass:
		return e.gist()
	case e.KnownAllowed:
		return "known defect, allowed: " + strings.Join(e.Known, ", ")
	case len(e.expected()) > 0:
		return "as expected: " + e.expected()[0]
	case len(e.found()) > 0:
		return "allowed: " + strings.Join(e.found(), ", ")
	}
	return ""
}

// doubts are the reasons that no story tells.
func (e Entry) doubts() []string {
	var doubts []string
	for _, why := range reason.OrUncoded(e.Why, e.Reasons) {
		if why.Code != reason.Anomaly && !toldByDrill(why) {
			doubts = append(doubts, why.Text)
		}
	}
	return doubts
}

func (e Entry) writesLine() string {
	w := e.Writes
	line := fmt.Sprintf("%s acknowledged, %s refused, %s unknown", text.Number(w.Acked), text.Number(w.Refused), text.Number(w.Unknown))
	if w.UnknownMissing > 0 {
		line += fmt.Sprintf(" (%s of those are not in the log)", text.Number(w.UnknownMissing))
	}
	return line
}

func (e Entry) porcupineLine() string {
	checked := text.Counted(e.Linearizability.Checked, "append") + " checked"
	switch e.Linearizability.Verdict {
	case checker.Linearizable:
		return "the log is linearizable (" + checked + ")"
	case checker.Violated:
		return "the log is not linearizable (" + checked + ")"
	}
	return "undecided (" + checked + ")"
}

// settingsLine has the three settings that everyone asks about.
func (e Entry) settingsLine() string {
	var settings []string
	for _, key := range []string{"acks", "min.insync.replicas", "replication.factor"} {
		if value := e.Effective[key]; value != "" {
			settings = append(settings, key+"="+value)
		}
	}
	return strings.Join(settings, ", ")
}

// proofLine says whether a fault took hold and healed, and on what evidence.
func (f Fault) proofLine() string {
	held, healed := "NOT PROVEN", "NOT HEALED"
	if f.Proven {
		held = "proven"
	}
	if f.Proof != "" {
		held += " (" + f.Proof + ")"
	}
	if f.Healed {
		healed = "healed"
	}
	return fmt.Sprintf("%s: %s, %s", cmp.Or(f.Summary, f.Kind), held, healed)
}

// tally returns "38 passed, 2 failed".
func (r Result) tally() string {
	if r.measuredMatrix() {
		return text.Counted(len(r.Scenarios), "cell") + " measured"
	}
	var parts []string
	for _, v := range []struct {
		verdict checker.Verdict
		word    string
	}{
		{checker.Fail, "failed"}, {checker.Refused, "refused"}, {checker.Inconclusive, "inconclusive"},
		{checker.OverBudget, "over budget"}, {checker.Pass, "passed"}, {checker.Skipped, "skipped"},
	} {
		if n := r.count(v.verdict); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, v.word))
		}
	}
	if len(parts) == 1 {
		_, word, _ := strings.Cut(parts[0], " ")
		if r.Exploration != nil {
			return text.Counted(len(r.Scenarios), "schedule") + " " + word
		}
		return text.Counted(len(r.Scenarios), "run") + " " + word
	}
	return cmp.Or(strings.Join(parts, ", "), "no runs")
}

// setting returns "Kafka 4.4.0, docker runtime", with every version and runtime of the job.
func (r Result) setting() string {
	var parts []string
	if versions := r.distinct(Entry.versions); len(versions) > 0 {
		parts = append(parts, "Kafka "+text.Listed(versions))
	}
	var runtimes, clusters []string
	for _, runtime := range r.distinct(func(e Entry) string { return e.Runtime }) {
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
	parts = append(parts, clusters...)
	return strings.Join(parts, ", ")
}

// labSettings returns those that any run had.
func (r Result) labSettings() []string {
	var settings []string
	for _, e := range r.Scenarios {
		if e.ran() {
			settings = append(settings, e.LabSettings...)
		}
	}
	slices.Sort(settings)
	return slices.Compact(settings)
}

func (e Entry) versions() string {
	if e.UpgradedTo != "" {
		return e.Kafka + " upgraded to " + e.UpgradedTo
	}
	return e.Kafka
}

func (r Result) distinct(field func(Entry) string) []string {
	var values []string
	for _, e := range r.Scenarios {
		if value := field(e); value != "" && e.ran() && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}
