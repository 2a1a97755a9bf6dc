package view

import (
	"fmt"

	"github.com/ackproof/ackproof/history"
)

// SettingSource gives the file and the line of one of the user's settings.
func SettingSource(s history.Setting) Cell { return Text(fmt.Sprintf("%s:%d", s.File, s.Line)) }

// SettingStatus says what became of one of the user's settings, and why.
func SettingStatus(s history.Setting) Cell {
	if s.Why == "" {
		return Text(string(s.Status))
	}
	return Text(string(s.Status) + ": " + s.Why)
}
