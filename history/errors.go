package history

import "fmt"

// InputError says what is wrong with a history, where, and what to do about it.
type InputError struct {
	File    string
	Line    int // from 1; zero when the problem is not on one line
	Problem string
	Fix     string
}

func (e *InputError) Error() string {
	place := e.File
	if e.Line > 0 {
		place = fmt.Sprintf("%s:%d", e.File, e.Line)
	}
	return fmt.Sprintf("%s: %s; %s", place, e.Problem, e.Fix)
}
