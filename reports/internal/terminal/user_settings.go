package terminal

import (
	"fmt"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// statuses gives the order and the colour of the lists of settings.
var statuses = []struct {
	status history.SettingStatus
	tone   view.Tone
}{
	{history.Applied, ""},
	{history.Replaced, ""},
	{history.Overridden, ""},
	{history.Unsupported, view.Doubtful},
	{history.UnknownKey, view.Doubtful},
	{history.Unresolved, view.Doubtful},
	{history.Unread, view.Doubtful},
}

// userSettings lists what became of each key of the user's files, once for the whole job. A key whose status
// differs between runs is listed under each status, with the runs in which it was not applied.
func (s Screen) userSettings(runs []view.Run) {
	byStatus := map[history.SettingStatus][]string{}
	names := runNamesByLine(runs)
	for _, r := range runs {
		for _, setting := range r.UserSettings {
			words := describeSetting(setting) + names.whereNotApplied(setting)
			byStatus[setting.Status] = view.AppendNew(byStatus[setting.Status], words)
		}
	}
	if len(byStatus) == 0 {
		return
	}
	s.Paragraph(view.Strong, "Your configuration files")
	for _, list := range statuses {
		if items := byStatus[list.status]; len(items) > 0 {
			label := view.Faint.Cell(fmt.Sprintf("%11s  ", list.status))
			s.labelled(label, list.tone.Cell(strings.Join(items, ", ")))
		}
	}
	s.Blank()
}

// lineStatus is one line of a configuration file, with one status.
type lineStatus struct {
	key, file string
	line      int
	status    history.SettingStatus
}

// runNames names the runs in which each line had each status.
type runNames map[lineStatus][]string

func runNamesByLine(runs []view.Run) runNames {
	names := runNames{}
	for _, r := range runs {
		for _, s := range r.UserSettings {
			line := lineStatus{s.Key, s.File, s.Line, s.Status}
			names[line] = view.AppendNew(names[line], r.Name)
		}
	}
	return names
}

// whereNotApplied is empty unless other runs did apply the line.
func (names runNames) whereNotApplied(s history.Setting) string {
	alike := names[lineStatus{s.Key, s.File, s.Line, s.Status}]
	applied := names[lineStatus{s.Key, s.File, s.Line, history.Applied}]
	switch {
	case s.Status == history.Applied || len(applied) == 0:
		return ""
	case len(alike) == 1:
		return " (in " + alike[0] + ")"
	}
	return " (in " + text.Counted(len(alike), "run") + ")"
}

func describeSetting(s history.Setting) string {
	differs := func(effective string) bool { return effective != "" && !strings.EqualFold(effective, s.Value) }
	switch {
	case s.Status == history.Unread:
		return fmt.Sprintf("%s:%d (%s)", s.File, s.Line, s.Why)
	case s.Status != history.Applied:
		return s.Key
	case differs(s.AtStart):
		return fmt.Sprintf("%s=%s (in effect: %s)", s.Key, s.Value, s.AtStart)
	case differs(s.AtEnd):
		return fmt.Sprintf("%s=%s (by the end: %s)", s.Key, s.Value, s.AtEnd)
	}
	return s.Key + "=" + s.Value
}
