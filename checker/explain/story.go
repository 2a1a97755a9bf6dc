// Package explain tells what happened in a run, from its evidence alone: the checker's findings, the faults,
// the cluster's states and the brokers' logs. It never reads a run's name or description.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// Story is one anomaly or outage. Its texts may quote users and brokers, so whoever shows them must escape them.
type Story struct {
	// Kind is the anomaly's kind, or OutageKind.
	Kind  string `json:"kind"`
	Title string `json:"title"`
	// Detail says where the records are, and gives an example.
	Detail    string            `json:"detail,omitempty"`
	Partition history.Partition `json:"partition"`
	// Steps are in order of time.
	Steps []Step `json:"steps,omitempty"`
	// SameAs is the kind of an earlier story with the same cause. Its steps are not repeated here.
	SameAs string `json:"same_as,omitempty"`
	// Acknowledged are the terms in which the writes were acknowledged, and Elected is the term that followed.
	Acknowledged []Term `json:"acknowledged,omitempty"`
	Elected      *Term  `json:"elected,omitempty"`
	// Why is the cause in words. Fix is the setting to change first, as "name=value".
	Why string `json:"why"`
	Fix string `json:"fix,omitempty"`
	// Shares split an outage among the faults that caused it.
	Shares []Share `json:"shares,omitempty"`
	// Missing are sentences on evidence that the run does not hold.
	Missing []string `json:"missing,omitempty"`
}

// OutageKind is the Kind of a story about a time without acknowledgements.
const OutageKind = "outage"

// Step is one thing that happened.
type Step struct {
	Seconds float64  `json:"seconds"`
	Kind    StepKind `json:"kind"`
	Text    string   `json:"text"`
	// Log is a line that a node logged, word for word but for its logger and data directory.
	Log string `json:"log,omitempty"`
}

// StepKind says where a step's evidence comes from.
type StepKind string

// These are the sources of evidence.
const (
	FaultStep   StepKind = "fault"
	ClientStep  StepKind = "client"
	ClusterStep StepKind = "cluster"
	LogStep     StepKind = "log"
)

// Term is one broker's time as a partition's leader.
type Term struct {
	Node string `json:"node"`
	// Epoch is history.None if the observer did not see it.
	Epoch int32    `json:"epoch"`
	ISR   []string `json:"isr,omitempty"`
}

// addStep adds a step after those of the same time or earlier, unless the story has it already.
func (story *Story) addStep(at time.Duration, kind StepKind, words, log string) {
	step := Step{Seconds: text.InSeconds(at), Kind: kind, Text: words, Log: log}
	if !slices.Contains(story.Steps, step) {
		story.Steps = append(story.Steps, step)
		slices.SortStableFunc(story.Steps, func(a, b Step) int { return cmp.Compare(a.Seconds, b.Seconds) })
	}
}

// addMissing notes, once, that the run does not hold some evidence.
func (story *Story) addMissing(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(story.Missing, sentence) {
		story.Missing = append(story.Missing, sentence)
	}
}
