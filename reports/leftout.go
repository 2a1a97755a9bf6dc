package reports

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/feature"
)

// LeftOut is a feature of the user's configuration that no run of the job had in force.
type LeftOut struct {
	// Feature is a stable code, such as "tls".
	Feature string `json:"feature"`
	Name    string `json:"name"`
	// Instead is a sentence on what the runs had in its place.
	Instead string `json:"instead"`
	// Keys are its settings. A part of a file that was not read is given as FILE:LINE.
	Keys []string `json:"keys"`
}

// leftOutTitle heads the list in every report.
const leftOutTitle = "Left out of your configuration, and so not tested"

// String returns the words that every report shows.
func (l LeftOut) String() string {
	return fmt.Sprintf("%s (%s). %s", l.Name, text.Listed(l.Keys), l.Instead)
}

func leftOutOf(entries []Entry) []LeftOut {
	type setting struct{ key, value string }
	applied := map[setting]bool{}
	for _, e := range entries {
		for _, g := range e.Given {
			if g.Status == history.Applied {
				applied[setting{g.Key, g.Value}] = true
			}
		}
	}
	keys := map[string][]string{}
	for _, e := range entries {
		for _, g := range e.Given {
			if applied[setting{g.Key, g.Value}] {
				continue
			}
			name := g.Key
			if name == "" {
				name = fmt.Sprintf("%s:%d", g.File, g.Line)
			}
			for _, f := range feature.Of(g) {
				if !slices.Contains(keys[f.Code], name) {
					keys[f.Code] = append(keys[f.Code], name)
				}
			}
		}
	}
	var all []LeftOut
	for _, f := range feature.All() {
		if len(keys[f.Code]) > 0 {
			all = append(all, LeftOut{Feature: f.Code, Name: f.Name, Instead: f.Instead, Keys: keys[f.Code]})
		}
	}
	return all
}

func (s screen) leftOut(all []LeftOut) {
	if len(all) == 0 {
		return
	}
	s.say(doubtful, leftOutTitle)
	for _, l := range all {
		s.hang(plain("  - "), plain(l.String()))
	}
	s.blank()
}

func (m *markdown) leftOut(all []LeftOut) {
	if len(all) == 0 {
		return
	}
	m.add("### %s\n\n", leftOutTitle)
	for _, l := range all {
		m.add("- %s\n", text.Markdown(l.String()))
	}
	m.add("\n")
}

// LeftOutTitle gives the heading to the template.
func (page) LeftOutTitle() string { return leftOutTitle }
