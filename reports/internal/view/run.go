// Package view holds a judged job as the renderers see it, and the sentences and tables that they share.
// Nothing in it is escaped: each renderer escapes text for its own format.
package view

import (
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/clients"
	"github.com/ackproof/ackproof/reports/internal/measure"
	"github.com/ackproof/ackproof/reports/internal/settings"
)

// Run is one judged run. reports.Entry documents the fields that the two share.
type Run struct {
	Name, Description, RepeatOf string
	Verdict                     checker.Verdict
	Why                         []reason.Reason
	Cleanup                     history.Cleanup
	// Ran is false for a run that was skipped, is missing, or was refused before it touched anything.
	Ran, Missing bool
	// StrictlySkipped says that the run was skipped although --strict allows no skip.
	StrictlySkipped bool

	Dir, Schedule, Fingerprint       string
	Kafka, UpgradedTo, Runtime, Tool string
	Replay                           []string
	Seed                             int64
	Started                          time.Time
	Seconds                          float64
	Cell                             *history.Cell

	Effective   map[string]string
	LabSettings []string
	Clients     []clients.Client
	// UserSettings has every key of the user's configuration files.
	UserSettings []history.Setting
	Changed      []history.Change

	Expect, Allow, Known  []string
	KnownAllowed          bool
	Writes                checker.Writes
	Anomalies             map[string]int64
	Linearizability       checker.Linearizability
	Cause                 *checker.Cause
	Assertions            []history.Assertion
	Proofs                []string
	Stories               []explain.Story
	NotChecked, NotTested []string

	Faults       []Fault
	Outage       *float64
	Latency      *measure.Latency
	Cluster      *measure.Cluster
	Errors       []measure.ErrorCount
	Redeliveries int64

	Drill       *Drill
	Checkpoints []checkpoint.Checkpoint
	Details
}

// Details is what the reports show of a run and result.json does not hold.
type Details struct {
	Staleness checker.Staleness
	// Application is nil unless the workload was the user's own.
	Application *history.Application
	// IgnoredTypes are the unknown types of line in a history file.
	IgnoredTypes []string
	Timeline     *Timeline
	Config       []settings.Block
	// Drawing is Porcupine's HTML page of a violation.
	Drawing string
	// Deleted says that the run's directory was not kept.
	Deleted bool
}

// Fault is one fault of a run. It converts to reports.Fault, which documents the fields.
type Fault struct {
	Kind, Step string
	Nodes      []string
	Summary    string
	Proven     bool
	Proof      string
	Healed     bool
	HealProof  string
	Start, End float64
	measure.Recovery
}

// Lost is how many acknowledged writes were lost.
func (r Run) Lost() int64 { return r.Anomalies[checker.LostWrite] }

// AcksZero reports whether the producers asked for no acknowledgements.
func (r Run) AcksZero() bool { return r.Effective["acks"] == "0" }

// Loss returns how many writes are gone, and of how many. With acks=0 it counts every write that was sent.
func (r Run) Loss() (gone, of int64) {
	if r.AcksZero() {
		return r.Writes.UnknownMissing, r.Writes.Unknown
	}
	return r.Lost(), r.Writes.Acked
}

// LossJudged reports whether a loss of zero may be shown.
func (r Run) LossJudged() bool {
	return r.Ran && judge.LossJudged(r.Writes, r.Effective["acks"], r.Why)
}

// Tolerates reports whether an anomaly of the kind does not fail the run.
func (r Run) Tolerates(kind string) bool { return r.KnownAllowed || r.lists(kind) }

func (r Run) lists(kind string) bool {
	return slices.Contains(r.Expect, kind) || slices.Contains(r.Allow, kind)
}

// found returns the kinds of anomaly that the run showed, in the checker's order.
func (r Run) found() []string {
	return Filter(checker.Kinds(), func(kind string) bool { return r.Anomalies[kind] != 0 })
}

// Forbidden returns the kinds of anomaly that failed the run.
func (r Run) Forbidden() []string { return slices.DeleteFunc(r.found(), r.Tolerates) }

func (r Run) expected() []string {
	return Filter(r.found(), func(kind string) bool { return slices.Contains(r.Expect, kind) })
}

// CaughtControl reports whether the run is a control that went wrong as it should.
func (r Run) CaughtControl() bool { return r.Verdict == checker.Pass && len(r.expected()) > 0 }

// OutageUntilHealed reports whether the run's longest outage ended only because a fault was undone.
func (r Run) OutageUntilHealed() bool {
	// A fault's outage leaves out the moment between the last acknowledgement and the fault's start.
	const slack = 0.5
	return r.Outage != nil && slices.ContainsFunc(r.Faults, func(f Fault) bool {
		return f.UntilHealed && f.Outage != nil && *f.Outage >= *r.Outage-slack
	})
}

// ReplayCommand runs the scenario again, from the directory to which Dir is relative. It may be empty.
func (r Run) ReplayCommand() string {
	if len(r.Replay) == 0 || r.Dir == "" {
		return ""
	}
	dir := r.Dir
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	return text.Shell("cd", dir) + " && " + text.Shell(r.Replay...)
}

// Durability returns the effective settings as "key=value", with secrets masked.
func (r Run) Durability() []string { return settings.MaskedLines(r.Effective) }

// StoryGroup is a story, and the stories that share its cause.
type StoryGroup struct {
	explain.Story
	Tone    Tone
	Related []explain.Story
}

// AnomalyStories groups the stories of the run's anomalies by cause.
func (r Run) AnomalyStories() []StoryGroup { return r.storyGroups(false) }

// OutageStories returns the stories of the run's longest outages.
func (r Run) OutageStories() []StoryGroup { return r.storyGroups(true) }

func (r Run) storyGroups(outages bool) []StoryGroup {
	var groups []StoryGroup
	for _, story := range r.Stories {
		if outages != (story.Kind == explain.OutageKind) {
			continue
		}
		i := slices.IndexFunc(groups, func(g StoryGroup) bool { return g.Kind == story.SameAs })
		if i < 0 {
			i = len(groups)
			groups = append(groups, StoryGroup{Story: story})
		} else {
			groups[i].Related = append(groups[i].Related, story)
		}
		if !outages && !r.Tolerates(story.Kind) {
			groups[i].Tone = Bad
		}
	}
	return groups
}

// Filter returns a new slice of the items that match.
func Filter[T any](items []T, match func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !match(item) })
}

// AppendNew appends an item unless the slice has it already.
func AppendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
