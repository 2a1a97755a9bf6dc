package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/feature"
	"github.com/ackproof/ackproof/internal/text"
)

// Edit is a difference between the two sides' files, whether or not a lab could apply it.
type Edit struct {
	Key string `json:"key"`
	// For lists whom the setting is for, as history.Given does.
	For []string `json:"for,omitempty"`
	// Before and After are empty where the files lack the key. Several lines' values are joined by "; ".
	Before string `json:"before"`
	After  string `json:"after"`
	// Tried says that some scenario ran with each side's value in force.
	Tried bool `json:"tried"`
	// WhyNot says why it was not tried.
	WhyNot string `json:"why_not,omitempty"`
	Risk   string `json:"risk"`
	// Refusal says why Kafka would refuse the new value, if that is known.
	Refusal string `json:"refusal,omitempty"`
}

// unreadKey stands for the parts of the files that were not read, which have no key.
const unreadKey = "(not read)"

// subject is one key for one role. A broker's value and a producer's are different settings.
type subject struct{ key, role string }

// editsIn lists every difference between the sides' files. An edit counts as tried if any one scenario tried it.
func editsIn(scenarios []string, samples []sample) []Edit {
	edits := map[subject]Edit{}
	for _, scenario := range scenarios {
		before, after := configured(samples, scenario, "before"), configured(samples, scenario, "after")
		if before == nil || after == nil {
			continue
		}
		for about, edit := range editsBetween(linesBySubject(before.given), linesBySubject(after.given)) {
			if _, seen := edits[about]; !seen || edit.Tried {
				edits[about] = edit
			}
		}
	}
	return mergeRoles(edits)
}

// configured returns a run that came far enough to record its settings, or nil.
func configured(samples []sample, scenario, side string) *sample {
	for i, s := range samples {
		if s.scenario == scenario && s.side == side && s.config != nil {
			return &samples[i]
		}
	}
	return nil
}

// linesBySubject keeps each distinct value once, at the place of its last line, since the last line wins.
func linesBySubject(given []history.Given) map[subject][]history.Given {
	lines := map[subject][]history.Given{}
	for _, g := range given {
		if g.Key == "" {
			g.Key, g.Value = unreadKey, g.Why
		}
		roles := g.For
		if len(roles) == 0 {
			roles = []string{""}
		}
		for _, role := range roles {
			about := subject{g.Key, role}
			others := slices.DeleteFunc(lines[about], func(other history.Given) bool { return other.Value == g.Value })
			lines[about] = append(others, g)
		}
	}
	return lines
}

func editsBetween(before, after map[subject][]history.Given) map[subject]Edit {
	subjects := maps.Clone(before)
	maps.Copy(subjects, after)
	edits := map[subject]Edit{}
	for about := range subjects {
		if lines := differingLines(before[about], after[about]); len(lines) > 0 {
			edits[about] = newEdit(about.key, before[about], after[about], lines)
		}
	}
	return edits
}

// differingLines returns the lines that only one side has, the second side's first.
// Where only the order differs, it returns the line that wins on each side.
func differingLines(before, after []history.Given) []history.Given {
	lines := slices.Concat(onlyIn(after, before), onlyIn(before, after))
	if len(lines) == 0 && before[len(before)-1].Value != after[len(after)-1].Value {
		return []history.Given{after[len(after)-1], before[len(before)-1]}
	}
	return lines
}

func onlyIn(lines, others []history.Given) []history.Given {
	return slices.DeleteFunc(slices.Clone(lines), func(g history.Given) bool {
		return !g.Differs && slices.ContainsFunc(others, func(other history.Given) bool { return other.Value == g.Value })
	})
}

func shownValues(lines []history.Given) string {
	var values []string
	for _, g := range lines {
		if g.Key != unreadKey {
			g.Value = text.Masked(g.Key, g.Value) // An earlier release masked fewer values.
		}
		values = append(values, cmp.Or(g.Value, `""`))
	}
	return strings.Join(values, "; ")
}

func newEdit(key string, before, after, differing []history.Given) Edit {
	edit := Edit{
		Key:    key,
		Before: shownValues(before),
		After:  shownValues(after),
		Tried:  true,
		Risk:   feature.RiskOfApplied(key),
	}
	for _, g := range after {
		edit.Refusal = cmp.Or(edit.Refusal, feature.Refusal(key, g.Value))
	}
	i := slices.IndexFunc(differing, func(g history.Given) bool { return g.Status != history.Applied })
	if i < 0 {
		return edit
	}
	line := differing[i]
	edit.Tried = false
	edit.WhyNot = cmp.Or(line.Why, "its status is "+string(line.Status))
	if line.Status != history.Overridden {
		edit.Risk = feature.Of(line)[0].Risk
	}
	return edit
}

// mergeRoles lists an edit once, however many roles it is the same for.
func mergeRoles(bySubject map[subject]Edit) []Edit {
	inOrder := slices.SortedFunc(maps.Keys(bySubject), func(a, b subject) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.role, b.role))
	})
	edits := []Edit{}
	for _, about := range inOrder {
		edit := bySubject[about]
		if len(edits) == 0 || !edits[len(edits)-1].sameAs(edit) {
			edits = append(edits, edit)
		}
		if last := &edits[len(edits)-1]; about.role != "" {
			last.For = append(last.For, about.role)
		}
	}
	return edits
}

func (e Edit) sameAs(other Edit) bool {
	return e.Key == other.Key && e.Before == other.Before && e.After == other.After && e.Tried == other.Tried
}

// name adds the role unless the setting is the brokers'.
func (e Edit) name() string {
	if len(e.For) == 0 || slices.Contains(e.For, "broker") {
		return e.Key
	}
	return fmt.Sprintf("%s (%s)", e.Key, strings.Join(e.For, ", "))
}

func (e Edit) notTried() string {
	why := strings.TrimSuffix(e.WhyNot, ".")
	return strings.TrimSpace(fmt.Sprintf("The change to %s was not tried: %s. %s", e.name(), why, e.Refusal))
}
