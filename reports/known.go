package reports

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/known"
	"github.com/ackproof/ackproof/internal/text"
)

// knownGist is the gist of a run whose failure --allow-known lifted.
func (e Entry) knownGist() string {
	gist := fmt.Sprintf("a known defect of Kafka (%s) was met and allowed", text.Listed(e.Known))
	for _, kind := range e.found() {
		if !slices.Contains(e.Expect, kind) && !slices.Contains(e.Allow, kind) {
			return gist + ": " + e.finding(kind)
		}
	}
	return gist
}

// knownDefects returns a sentence on the runs whose failure was lifted, and one on those whose failure could be.
func (r Result) knownDefects() []string {
	var sentences []string
	if runs := r.withDefects(func(e Entry) bool { return e.KnownAllowed }); runs != "" {
		sentences = append(sentences, "A known defect of Kafka was met, and allowed by "+known.Flag+", in "+runs+".")
	}
	if runs := r.withDefects(func(e Entry) bool { return e.Verdict == checker.Fail }); runs != "" {
		sentences = append(sentences, "A known defect of Kafka accounts for "+runs+"; "+known.Flag+" would allow it.")
	}
	return sentences
}

// withDefects lists the matching runs that met a known defect, as in "schedule-4 (skipped-marker)".
func (r Result) withDefects(match func(Entry) bool) string {
	var runs []string
	for _, e := range r.Scenarios {
		if len(e.Known) > 0 && match(e) {
			runs = append(runs, fmt.Sprintf("%s (%s)", e.Name, text.Listed(e.Known)))
		}
	}
	return text.Listed(runs)
}
