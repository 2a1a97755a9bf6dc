// Package lint finds the settings that put acknowledged writes or availability at risk, in files or in a live cluster.
package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

// Risk is what a finding can cost.
type Risk string

// The risks, worst first.
const (
	Loss         Risk = "loss"
	Availability Risk = "availability"
	Note         Risk = "note"
)

var risks = []Risk{Loss, Availability, Note}

// Verdict sums the findings up.
type Verdict string

// Only a risk of loss fails. Without one, a result is inconclusive if a setting that decides loss is unknown.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Finding is one risk. It never holds a secret.
type Finding struct {
	Rule      string   `json:"rule"`
	Key       string   `json:"key"`
	File      string   `json:"file"` // empty for a live cluster
	Line      int      `json:"line"` // 0 where the key is not set and no line stands for the node
	MoreLines []int    `json:"more_lines,omitempty"`
	Topics    []string `json:"topics,omitempty"`
	Brokers   []string `json:"brokers,omitempty"`
	Risk      Risk     `json:"risk"`
	Problem   string   `json:"problem"`
	Fix       string   `json:"fix,omitempty"`
	Command   string   `json:"command,omitempty"` // demonstrates the risk in a lab
}

// Result is what lint prints.
type Result struct {
	Version  int       `json:"version"`
	Verdict  Verdict   `json:"verdict"`
	Kafka    string    `json:"kafka,omitempty"` // whose defaults were used
	Judged   string    `json:"judged"`
	Findings []Finding `json:"findings"`
}

// findings collects what the rules say.
type findings struct {
	list         []Finding
	inconclusive bool // something that decides loss could not be seen
}

// add puts a finding at the place of a setting.
func (all *findings) add(at kafkaconf.Setting, f Finding) {
	f.Key, f.File, f.Line = at.Key, at.File, at.Line
	all.list = append(all.list, f)
}

func (all *findings) result(kafka, judged string) *Result {
	result := &Result{Version: 1, Verdict: Pass, Kafka: kafka, Judged: judged, Findings: merge(all.list)}
	slices.SortStableFunc(result.Findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(risks, a.Risk), slices.Index(risks, b.Risk))
	})
	if result.count(Loss) > 0 {
		result.Verdict = Fail
	} else if all.inconclusive {
		result.Verdict = Inconclusive
	}
	return result
}

// merge makes one finding of those that say the same about several services, topics or brokers.
func merge(list []Finding) []Finding {
	type identity struct{ key, file, problem, command string }
	merged := []Finding{}
	place := map[identity]int{}
	for _, f := range list {
		same := identity{f.Key, f.File, f.Problem, f.Command}
		at, seen := place[same]
		if !seen {
			place[same] = len(merged)
			merged = append(merged, f)
			continue
		}
		first := &merged[at]
		if f.Line != first.Line {
			first.MoreLines = append(first.MoreLines, f.Line)
		}
		first.Topics = append(first.Topics, f.Topics...)
		first.Brokers = append(first.Brokers, f.Brokers...)
	}
	for i := range merged {
		f := &merged[i]
		f.MoreLines = distinct(f.MoreLines)
		f.Topics = distinct(f.Topics)
		f.Brokers = slices.Compact(f.Brokers)
	}
	return merged
}

func distinct[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

func (r *Result) count(risk Risk) (n int) {
	for _, f := range r.Findings {
		if f.Risk == risk {
			n++
		}
	}
	return n
}

// WriteJSON writes the result for scripts.
func (r *Result) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// String is the result for a terminal.
func (r *Result) String() string {
	var out strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&out, "%s: %s: %s\n", f.place(), f.Risk, f.Problem)
		if f.Fix != "" {
			fmt.Fprintf(&out, "    Fix: %s\n", f.Fix)
		}
		if f.Command != "" {
			fmt.Fprintf(&out, "    See it happen: %s\n", f.Command)
		}
		out.WriteByte('\n')
	}
	fmt.Fprintf(&out, "%s: %d loss, %d availability, %s. Judged %s.\n", strings.ToUpper(string(r.Verdict)),
		r.count(Loss), r.count(Availability), text.Counted(r.count(Note), "note"), r.Judged)
	return out.String()
}

func (f Finding) place() string {
	var parts []string
	if f.Line > 0 {
		lines := []string{strconv.Itoa(f.Line)}
		for _, line := range f.MoreLines {
			lines = append(lines, strconv.Itoa(line))
		}
		parts = append(parts, f.File+":"+abbreviated(lines, ","))
	} else if f.File != "" {
		parts = append(parts, f.File)
	}
	parts = slices.Concat(parts, named("topic", f.Topics), named("broker", f.Brokers))
	return cmp.Or(strings.Join(parts, ": "), "cluster")
}

func named(noun string, names []string) []string {
	switch len(names) {
	case 0:
		return nil
	case 1:
		return []string{noun + " " + names[0]}
	}
	return []string{noun + "s " + abbreviated(names, ", ")}
}

func abbreviated(items []string, separator string) string {
	const most = 6
	if len(items) <= most {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], separator), len(items)-most+1)
}
