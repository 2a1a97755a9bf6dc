package scenario

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

//go:embed builtin/*.yaml
var builtinFiles embed.FS

// Builtins lists the names of the built-in scenarios.
func Builtins() []string {
	entries, _ := builtinFiles.ReadDir("builtin") // An embedded folder can always be read.
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}

// Read returns the text of the built-in scenario of that name, or else of the file.
func Read(name string) ([]byte, error) {
	if text, err := readBuiltin(name); err == nil {
		return text, nil
	}
	text, err := readFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		hint := "see `ackproof list`"
		if closestMatch(name, Builtins()) != "" {
			hint = Suggest(name, Builtins())
		}
		return nil, &Error{File: name, Problem: "no such scenario or file; " + hint}
	}
	if err != nil {
		const problem = "it cannot be read (%v); give a scenario file, or a name from `ackproof list`"
		return nil, &Error{File: name, Problem: fmt.Sprintf(problem, rootCause(err))}
	}
	return text, nil
}

// Load is Read, then Parse.
func Load(name string, overrides Overrides) (*Scenario, error) {
	text, err := Read(name)
	if err != nil {
		return nil, err
	}
	return Parse(name, text, overrides)
}
