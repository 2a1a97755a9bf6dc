package scenario

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/text"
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

// Runnable lists every name of a built-in scenario that `ackproof run` takes.
func Runnable() []string {
	return slices.Concat(Builtins(), Aliases(), Failpoints(), Regressions(), []string{DefaultSoak})
}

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
	if content, err := readBuiltin(name); err == nil {
		return content, nil
	}
	inFolder, _ := fs.Glob(builtinFiles, "builtin/*/"+name+".yaml") // A bad pattern matches nothing.
	if len(inFolder) == 1 && plainWord.MatchString(name) {
		return builtinFiles.ReadFile(inFolder[0])
	}
	if content := writeFailpointScenario(name); content != nil {
		return content, nil
	}
	content, err := readFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		hint := text.DidYouMean(name, append(Runnable(), SiteDrills()...), "see `ackproof list`")
		return nil, &Error{File: name, Problem: "no such scenario or file; " + hint}
	}
	if err != nil {
		const problem = "it cannot be read (%v); give a scenario file, or a name from `ackproof list`"
		return nil, &Error{File: name, Problem: fmt.Sprintf(problem, rootCause(err))}
	}
	return content, nil
}

// Load is Read, then Parse.
func Load(name string, overrides Overrides) (*Scenario, error) {
	content, err := Read(name)
	if err != nil {
		return nil, err
	}
	return Parse(name, content, overrides)
}
