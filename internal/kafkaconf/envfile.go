package kafkaconf

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	envEntry = regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?([\w.\[\]-]+)[ \t]*` +
		`(?:([=:])[ \t]*(?:"((?s:[^"\\]|\\.)*)"|'((?s:[^'\\]|\\.)*)'|([^"'\s].*)?))?[ \t]*(?:#.*)?(?:\n|$)`)
	envFiller  = regexp.MustCompile(`^[ \t]*(?:#.*)?(?:\n|$)`)
	envComment = regexp.MustCompile(`[ \t]#.*`)
	envEscapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\\`, `\`, `\$`, `$$`)
)

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// variablesBeside reads the .env file next to a Compose file.
func variablesBeside(composeFile string) (*variables, error) {
	v := &variables{defined: map[string]string{}}
	path := filepath.Join(filepath.Dir(composeFile), ".env")
	if info, err := os.Stat(path); missing(path) || err == nil && info.IsDir() { // a folder is Python's
		return v, nil
	}
	entries, err := v.readEnvFile(path)
	for _, entry := range entries {
		v.defined[entry.Key] = entry.Value
	}
	return v, err
}

// readEnvFile reads the format of .env and env_file. A value may use the entries above it.
func (v *variables) readEnvFile(path string) ([]Setting, error) {
	text, _, err := readText(path)
	if err != nil {
		return nil, err
	}
	outer := v.defined
	v.defined = maps.Clone(outer)
	defer func() { v.defined = outer }()

	var entries []Setting
	text = strings.ReplaceAll(text, "\r\n", "\n")
	for line := 1; text != ""; {
		consumed := envFiller.FindString(text)
		if consumed == "" {
			match := envEntry.FindStringSubmatch(text)
			if match == nil {
				return nil, errorAt(path, line, "is not NAME=value, or a quote is not closed")
			}
			value, known, err := v.envValue(match)
			if err != nil {
				return nil, errorAt(path, line, "%v", err)
			}
			if consumed = match[0]; known {
				v.defined[match[1]] = value
				entries = append(entries, Setting{Key: match[1], Value: value, File: path, Line: line})
			}
		}
		text, line = text[len(consumed):], line+strings.Count(consumed, "\n")
	}
	return entries, nil
}

func (v *variables) envValue(match []string) (value string, known bool, err error) {
	name, assigned, doubleQuoted, singleQuoted, bare := match[1], match[2] != "", match[3], match[4], match[5]
	switch {
	case !assigned:
		value, known = v.lookup(name)
		return value, known, nil
	case singleQuoted != "":
		return strings.ReplaceAll(singleQuoted, `\'`, `'`), true, nil
	case doubleQuoted != "":
		value, err = v.expand(envEscapes.Replace(doubleQuoted), 0)
	default:
		value, err = v.expand(strings.TrimSpace(envComment.ReplaceAllString(bare, "")), 0)
	}
	return value, true, err
}
