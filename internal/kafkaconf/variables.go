package kafkaconf

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"
)

const tooManyVariables = "the variables here nest too deeply, or expand to more than 8 MiB"

var (
	// useWithoutDefault matches $NAME, ${NAME} and ${NAME:?message}. It matches $$ only to step over it.
	useWithoutDefault = regexp.MustCompile(`\$\$|\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)(\}|:?\?)`)
	envFileName       = regexp.MustCompile(`^\s*(?:export\s+)?([\w.\[\]-]+)\s*(?:[=:]|$)`)
	envFileErrorLine  = regexp.MustCompile(`: line (\d+): `)
)

// variables gives compose-go the values of variables, and bounds how much text they can produce.
type variables struct {
	values   types.Mapping // the process's environment, then .env
	produced int
}

// variablesIn reads the environment and the .env file of a project's folder.
func variablesIn(dir string) (*variables, error) {
	v := &variables{values: types.NewMapping(os.Environ())}
	path := filepath.Join(dir, ".env")
	if !isFile(path) {
		return v, nil
	}
	entries, err := v.readEnvFile(path, nil)
	for _, entry := range entries {
		v.values.Merge(types.Mapping{entry.Key: entry.Value})
	}
	return v, err
}

// keepUnset wraps a lookup so that a variable that the text uses without a default, and that has no value, stays
// ${NAME}. Compose would use an empty string or stop, but the variable is usually set where the file is really used.
func (v *variables) keepUnset(text string, lookup template.Mapping) template.Mapping {
	noDefault, notEmpty := map[string]bool{}, map[string]bool{}
	for _, use := range useWithoutDefault.FindAllStringSubmatch(text, -1) {
		name := use[1] + use[2]
		noDefault[name] = true
		notEmpty[name] = notEmpty[name] || use[3] == ":?"
	}
	return func(name string) (string, bool) {
		value, set := lookup(name)
		v.produced += len(value)
		if v.produced > maxExpanded || !set && noDefault[name] || value == "" && notEmpty[name] {
			return "${" + name + "}", true
		}
		return value, set
	}
}

// tooNested reports text that compose-go would take long over, since it scans the rest of a line again at each ${.
func tooNested(text string) bool {
	scanned := 0
	for line := range strings.Lines(text) {
		scanned += strings.Count(line, "${") * len(line)
	}
	return scanned > maxExpanded
}

// substitute expands the variables in a text. Its error never holds the text, which may be a secret.
func (v *variables) substitute(text string, lookup template.Mapping) (string, error) {
	if tooNested(text) {
		return "", errors.New(tooManyVariables)
	}
	expanded, err := template.Substitute(text, v.keepUnset(text, lookup))
	switch {
	case v.produced > maxExpanded:
		return "", errors.New(tooManyVariables)
	case err != nil:
		return "", errors.New("a ${...} here is not one that Compose accepts; write a literal $ as $$")
	}
	return expanded, nil
}

// readEnvFile reads .env or an env_file. A value may use the service's variables and the entries above it.
func (v *variables) readEnvFile(path string, ofService types.Mapping) ([]Setting, error) {
	file, err := readSource(path)
	if err != nil {
		return nil, err
	}
	text := file.text
	if tooNested(text) {
		return nil, errorAt(path, 0, tooManyVariables)
	}
	values := types.Mapping{}
	lookup := func(name string) (string, bool) {
		for _, source := range []types.Mapping{v.values, values, ofService} {
			if value, set := source[name]; set {
				return value, true
			}
		}
		return "", false
	}
	resolve := dotenv.LookupFn(v.keepUnset(text, lookup))
	err = dotenv.ParseWithFormat(strings.NewReader(text+"\n"), "", values, resolve, dotenv.DotEnv)
	if v.produced > maxExpanded {
		return nil, errorAt(path, 0, tooManyVariables)
	}
	if err != nil {
		// The library's message quotes the line, which may hold a secret.
		line := 0
		if match := envFileErrorLine.FindStringSubmatch(err.Error()); match != nil {
			line, _ = strconv.Atoi(match[1])
		}
		return nil, errorAt(path, line, "is not NAME=value, or a quote or a ${ is not closed")
	}
	var places []Setting
	for i, line := range strings.Split(text, "\n") {
		if match := envFileName.FindStringSubmatch(line); match != nil {
			places = append(places, Setting{Key: match[1], File: path, Line: i + 1})
		}
	}
	return locateVariables(values, places, Setting{File: path}), nil
}
