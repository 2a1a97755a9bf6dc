package feature

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// LeftOut is a feature of the user's configuration that no run of a job had in force.
type LeftOut struct {
	// Feature is a stable code, such as "tls".
	Feature string `json:"feature"`
	Name    string `json:"name"`
	// Instead is a sentence on what the runs had in its place.
	Instead string `json:"instead"`
	// Keys are its settings. A part of a file that was not read is given as FILE:LINE.
	Keys []string `json:"keys"`
}

// String returns the words that every report shows.
func (l LeftOut) String() string {
	return fmt.Sprintf("%s (%s). %s", l.Name, text.Listed(l.Keys), l.Instead)
}

// LeftOutOf takes the settings of all the runs of a job, and returns the features of those that no run applied
// or stood in for.
func LeftOutOf(all []history.Setting) []LeftOut {
	type pair struct{ key, value string }
	applied := map[pair]bool{}
	for _, s := range all {
		if s.Status == history.Applied || s.StoodIn {
			applied[pair{s.Key, s.Value}] = true
		}
	}
	keys := map[string][]string{}
	for _, s := range all {
		if applied[pair{s.Key, s.Value}] && !maskedAndNotTested(s) {
			continue
		}
		name := cmp.Or(s.Key, fmt.Sprintf("%s:%d", s.File, s.Line))
		for _, f := range Of(s) {
			if !slices.Contains(keys[f.Code], name) {
				keys[f.Code] = append(keys[f.Code], name)
			}
		}
	}
	var leftOut []LeftOut
	for _, f := range inReportOrder() {
		if len(keys[f.Code]) > 0 {
			leftOut = append(leftOut, LeftOut{Feature: f.Code, Name: f.Name, Instead: f.Instead, Keys: keys[f.Code]})
		}
	}
	return leftOut
}

// maskedAndNotTested is needed because two masked values look equal. One client's Kerberos login must not count as
// applied because another client's password was.
func maskedAndNotTested(s history.Setting) bool {
	return s.Feature != "" && s.Value == text.Mask
}
