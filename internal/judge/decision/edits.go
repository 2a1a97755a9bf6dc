package decision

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
	// For lists whom the setting is for, as history.Setting does.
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
func editsIn(scenarios []scenario) []Edit {
	edits := map[subject]Edit{}
	for _, s := range scenarios {
		before, after := s.configured(Before), s.configured(After)
		if len(before) == 0 || len(after) == 0 {
			continue
		}
		for about, edit := range editsBetween(linesBySubject(before[0].Settings), linesBySubject(after[0].Settings)) {
			if _, seen := edits[about]; !seen || edit.Tried {
				edits[about] = edit
			}
		}
	}
	return mergeRoles(edits)
}

// linesBySubject keeps each distinct value once, at the place of its last line, since the last line wins.
// It keeps all the lines of topics and of programs such as Connect, where each line may be another's.
func linesBySubject(settings []history.Setting) map[subject][]history.Setting {
	lines := map[subject][]history.Setting{}
	for _, s := range settings {
		if s.Key == "" {
			s.Key, s.Value = unreadKey, s.Why
		}
		sameValue := func(earlier history.Setting) bool { return earlier.Value == s.Value }
		roles := s.For
		if len(roles) == 0 {
			roles = []string{""}
		}
		for _, role := range roles {
			about := subject{s.Key, role}
			if role != "topic" && role != "cluster" {
				lines[about] = slices.DeleteFunc(lines[about], sameValue)
			}
			lines[about] = append(lines[about], s)
		}
	}
	return lines
}

func editsBetween(before, after map[subject][]history.Setting) map[subject]Edit {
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
func differingLines(before, after []history.Setting) []history.Setting {
	lines := slices.Concat(onlyIn(after, before), onlyIn(before, after))
	if len(lines) == 0 && before[len(before)-1].Value != after[len(after)-1].Value {
		return []history.Setting{after[len(after)-1], before[len(before)-1]}
	}
	return lines
}

// onlyIn returns the lines that are left once each is paired with one of the others that has its value.
// Lines of the same status are paired first, so that a topic that was not tried cannot stand in for one that was.
func onlyIn(lines, others []history.Setting) []history.Setting {
	lines, others = slices.Clone(lines), slices.Clone(others)
	for _, anyStatus := range []bool{false, true} {
		lines = slices.DeleteFunc(lines, func(s history.Setting) bool {
			i := slices.IndexFunc(others, func(other history.Setting) bool {
				return other.Value == s.Value && (anyStatus || other.Status == s.Status)
			})
			if i < 0 || s.Differs || s.Uneven {
				return false
			}
			others = slices.Delete(others, i, i+1)
			return true
		})
	}
	return lines
}

func shownValues(lines []history.Setting) string {
	var values []string
	for _, s := range lines {
		if s.Key != unreadKey {
			s.Value = text.Masked(s.Key, s.Value) // An earlier release masked fewer values.
		}
		values = append(values, cmp.Or(s.Value, `""`))
	}
	return strings.Join(values, "; ")
}

func newEdit(key string, before, after, differing []history.Setting) Edit {
	edit := Edit{
		Key:    key,
		Before: shownValues(before),
		After:  shownValues(after),
		Tried:  true,
		Risk:   feature.RiskOfApplied(key),
	}
	for _, s := range after {
		edit.Refusal = cmp.Or(edit.Refusal, feature.Refusal(key, s.Value))
	}
	i := slices.IndexFunc(differing, func(s history.Setting) bool { return s.Status != history.Applied })
	if i < 0 {
		if slices.ContainsFunc(differing, func(s history.Setting) bool { return s.Uneven }) {
			edit.Tried = false
			edit.WhyNot = "it does not change alike for every topic, node or client, and the lab has one value for all"
		}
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

// Name gives the key, and adds the role unless the setting is the brokers'.
func (e Edit) Name() string {
	if len(e.For) == 0 || slices.Contains(e.For, "broker") {
		return e.Key
	}
	return fmt.Sprintf("%s (%s)", e.Key, strings.Join(e.For, ", "))
}

func (e Edit) notTried() string {
	why := strings.TrimSuffix(e.WhyNot, ".")
	return strings.TrimSpace(fmt.Sprintf("The change to %s was not tried: %s. %s", e.Name(), why, e.Refusal))
}
