package scenario

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

//go:embed builtin/*.yaml builtin/*/*.yaml
var builtinFiles embed.FS

// Builtins lists the names of the built-in scenarios.
func Builtins() []string { return builtinsIn("builtin") }

// SiteDrills lists the names of the built-in drills across two clusters, which only `ackproof drill` runs.
func SiteDrills() []string { return builtinsIn("builtin/site") }

// Regressions lists the names of the built-in scenarios that each look for one published bug of Kafka.
func Regressions() []string { return builtinsIn("builtin/regressions") }

// DefaultSoak is the built-in scenario that a soak repeats if no other is named.
const DefaultSoak = "mixed-faults"

func builtinsIn(folder string) (names []string) {
	entries, _ := builtinFiles.ReadDir(folder) // An embedded folder can always be read.
	for _, entry := range entries {
		if name, isFile := strings.CutSuffix(entry.Name(), ".yaml"); isFile {
			names = append(names, name)
		}
	}
	return names
}

// Read returns the text of the built-in scenario of that name, or else of the file.
func Read(name string) ([]byte, error) {
	if text, err := readBuiltin(name); err == nil {
		return text, nil
	}
	inFolder, _ := fs.Glob(builtinFiles, "builtin/*/"+name+".yaml") // A bad pattern matches nothing.
	if len(inFolder) == 1 && plainWord.MatchString(name) {
		return builtinFiles.ReadFile(inFolder[0])
	}
	if text := writeFailpointScenario(name); text != nil {
		return text, nil
	}
	text, err := readFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		hint := "see `ackproof list`"
		names := slices.Concat(Builtins(), SiteDrills(), Failpoints(), Regressions(), []string{DefaultSoak})
		if closestMatch(name, names) != "" {
			hint = Suggest(name, names)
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
