package scenario

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

//go:embed builtin/*.yaml
var builtin embed.FS

// Builtins lists the names of the built-in scenarios.
func Builtins() (names []string) {
	entries, _ := builtin.ReadDir("builtin") // it is embedded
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
		hint := Suggest(name, Builtins())
		if !strings.HasPrefix(hint, "did") {
			hint = "see `ackproof list`"
		}
		return nil, &Error{File: name, Problem: "no such scenario or file; " + hint}
	}
	if err != nil {
		return nil, &Error{File: name, Problem: fmt.Sprintf("it cannot be read: %v", err)}
	}
	return text, nil
}

// readFile reads one byte more than a file may have, so that the decoder can refuse it.
func readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	return text, errors.Join(err, file.Close())
}

// Load is Read, then Parse.
func Load(name string, overrides Overrides) (*Scenario, error) {
	text, err := Read(name)
	if err != nil {
		return nil, err
	}
	return Parse(name, text, overrides)
}
