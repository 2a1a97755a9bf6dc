package history

import (
	"errors"
	"fmt"
	"io/fs"
)

// InputError says what is wrong with a history, where, and what to do about it.
type InputError struct {
	File string
	// Line counts from 1. It is zero when the problem is not on one line.
	Line    int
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

func damaged(file, how string) *InputError {
	return &InputError{
		File:    file,
		Problem: "the file is damaged: " + how,
		Fix:     "copy the run directory again from where it was made",
	}
}

func unreadable(path string, err error, fix string) *InputError {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &InputError{File: path, Problem: fmt.Sprintf("cannot be read: %v", err), Fix: fix}
}
