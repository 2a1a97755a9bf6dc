package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

var statusOrder = []history.GivenStatus{
	history.Applied, history.Replaced, history.Overridden, history.Unsupported, history.UnknownKey, history.Unresolved, history.Unread,
}

// given lists what became of each key of the user's files, once for the whole job. A key that fared
// differently in different runs is listed under each status, and says where it was not applied.
func (s screen) given(entries []Entry) {
	keys, runs := map[history.GivenStatus][]string{}, runsByFate(entries)
	for _, e := range entries {
		for _, g := range e.Given {
			if word := givenWord(g) + runs.onlyIn(g); !slices.Contains(keys[g.Status], word) {
				keys[g.Status] = append(keys[g.Status], word)
			}
		}
	}
	if len(keys) == 0 {
		return
	}
	s.say(strong, "Your configuration files")
	for i, status := range statusOrder {
		if len(keys[status]) > 0 {
			label := cell{Text: fmt.Sprintf("%11s  ", status), Tone: faint}
			s.hang(label, cell{Text: strings.Join(keys[status], ", "), Tone: map[bool]tone{true: doubtful}[i > 2]})
		}
	}
	s.blank()
}

type fate struct {
	key, file string
	line      int
	status    history.GivenStatus
}

// fates names the runs in which each line met each fate.
type fates map[fate][]string

func runsByFate(entries []Entry) fates {
	runs := fates{}
	for _, e := range entries {
		for _, g := range e.Given {
			if f := (fate{g.Key, g.File, g.Line, g.Status}); !slices.Contains(runs[f], e.Name) {
				runs[f] = append(runs[f], e.Name)
			}
		}
	}
	return runs
}

func (runs fates) onlyIn(g history.Given) string {
	same := runs[fate{g.Key, g.File, g.Line, g.Status}]
	switch {
	case g.Status == history.Applied || runs[fate{g.Key, g.File, g.Line, history.Applied}] == nil:
		return ""
	case len(same) == 1:
		return " (in " + same[0] + ")"
	default:
		return " (in " + text.Counted(len(same), "run") + ")"
	}
}

func givenWord(g history.Given) string {
	switch g.Status {
	case history.Unread:
		return fmt.Sprintf("%s:%d (%s)", g.File, g.Line, g.Why)
	case history.Applied:
		word := g.Key + "=" + g.Value
		for i, effective := range []string{g.AtStart, g.AtEnd} {
			if effective != "" && !strings.EqualFold(effective, g.Value) {
				return fmt.Sprintf("%s (%s: %s)", word, []string{"in effect", "by the end"}[i], effective)
			}
		}
		return word
	default:
		return g.Key
	}
}
