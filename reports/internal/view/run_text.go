package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// Gist says in a few words what came of the run.
func (r Run) Gist() string {
	found, forbidden, expected := r.found(), r.Forbidden(), r.expected()
	switch {
	case len(forbidden) > 0:
		return r.describeAnomaly(forbidden[0])
	case r.Verdict == checker.Refused && r.Untouched():
		return "a safety check refused the drill, and nothing was touched"
	case r.Verdict == checker.Refused:
		return "a safety check ended the drill"
	case r.Verdict != checker.Pass && len(r.Why) > 0:
		return strings.TrimSuffix(r.shownReasons()[0].Text, ".")
	case r.AcrossSites():
		return r.siteGist()
	case r.KnownAllowed:
		return r.describeKnownDefect()
	case len(expected) > 0:
		return r.describeAnomaly(expected[0]) + ", as expected of this control"
	case r.AcksZero():
		return fmt.Sprintf("%s of %s went missing; acks=0 promises nothing",
			text.Number(r.Writes.UnknownMissing), text.Counted(r.Writes.Unknown, "sent write"))
	case len(found) > 0:
		return r.describeAnomaly(found[0]) + ", which this scenario allows"
	case r.Writes.Excused > 0:
		return fmt.Sprintf("no anomaly in %s, but the topic's settings let it drop %s",
			r.AckedWrites(), text.Number(r.Writes.Excused))
	case !r.LossJudged():
		return "no anomaly in " + r.AckedWrites()
	}
	return "lost none of " + r.AckedWrites()
}

// AckedWrites returns words such as "800 acknowledged writes".
func (r Run) AckedWrites() string { return text.Counted(r.Writes.Acked, "acknowledged write") }

func (r Run) describeAnomaly(kind string) string {
	if kind == checker.LostWrite {
		return fmt.Sprintf("lost %s of %s", text.Number(r.Lost()), r.AckedWrites())
	}
	return checker.Anomaly{Kind: kind, Count: r.Anomalies[kind]}.Summary() + " (" + kind + ")"
}

// describeKnownDefect is the gist of a run that passed only because of --allow-known.
func (r Run) describeKnownDefect() string {
	gist := fmt.Sprintf("a known defect of Kafka (%s) was met and allowed", text.Listed(r.Known))
	for _, kind := range r.found() {
		if !r.lists(kind) {
			return gist + ": " + r.describeAnomaly(kind)
		}
	}
	return gist
}

// note is the gist for a table that already has the counts.
func (r Run) note() string {
	switch {
	case r.Missing:
		return "planned, but not found"
	case len(r.Forbidden()) > 0:
		return strings.Join(r.Forbidden(), ", ")
	case r.Verdict != checker.Pass:
		return r.Gist()
	case r.KnownAllowed:
		return "known defect, allowed: " + strings.Join(r.Known, ", ")
	case len(r.expected()) > 0:
		return "as expected: " + r.expected()[0]
	case len(r.found()) > 0:
		return "allowed: " + strings.Join(r.found(), ", ")
	}
	return ""
}

// shownElsewhere has the codes of the reasons that a story, a refusal or a checkpoint shows.
var shownElsewhere = []reason.Code{
	reason.Anomaly, reason.Refused, reason.CheckpointFailed, reason.OverBudget, reason.NotMeasured,
}

// Doubts returns the reasons that no other part of a report shows.
func (r Run) Doubts() []string {
	return reason.Texts(Filter(r.shownReasons(), func(why reason.Reason) bool {
		return !slices.Contains(shownElsewhere, why.Code)
	}))
}

// WritesLine counts the writes by outcome.
func (r Run) WritesLine() string {
	w := r.Writes
	line := fmt.Sprintf("%s acknowledged, %s refused, %s unknown",
		text.Number(w.Acked), text.Number(w.Refused), text.Number(w.Unknown))
	if w.UnknownMissing > 0 {
		line += fmt.Sprintf(" (%s of those are not in the log)", text.Number(w.UnknownMissing))
	}
	return line
}

// PorcupineLine gives the outcome of the linearizability check.
func (r Run) PorcupineLine() string {
	outcome := "undecided"
	switch r.Linearizability.Verdict {
	case checker.Linearizable:
		outcome = "the log is linearizable"
	case checker.Violated:
		outcome = "the log is not linearizable"
	}
	return fmt.Sprintf("%s (%s checked)", outcome, text.Counted(r.Linearizability.Checked, "append"))
}

// SettingsLine gives the three settings that matter most to durability.
func (r Run) SettingsLine() string {
	var pairs []string
	for _, key := range []string{"acks", "min.insync.replicas", "replication.factor"} {
		if value := r.Effective[key]; value != "" {
			pairs = append(pairs, key+"="+value)
		}
	}
	return strings.Join(pairs, ", ")
}

// Versions gives the run's Kafka version, and the one to which it was upgraded.
func (r Run) Versions() string {
	if r.UpgradedTo != "" {
		return r.Kafka + " upgraded to " + r.UpgradedTo
	}
	return r.Kafka
}

// ProofLine says whether a fault took hold and healed, and on what evidence.
func (f Fault) ProofLine() string {
	proven, healed := "NOT PROVEN", "NOT HEALED"
	if f.Proven {
		proven = "proven"
	}
	if f.Proof != "" {
		proven += " (" + f.Proof + ")"
	}
	if f.Healed {
		healed = "healed"
	}
	return fmt.Sprintf("%s: %s, %s", cmp.Or(f.Summary, f.Kind), proven, healed)
}
