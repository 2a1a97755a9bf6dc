package kafkaconf

import (
	"errors"
	"os"
	"regexp"
	"strings"
)

// variables resolves Compose's placeholders. It only looks names up: nothing is ever executed.
type variables struct {
	defined  map[string]string // by .env; the process's environment wins over them
	produced int
}

const maxNesting = 32

var (
	variableName    = regexp.MustCompile(`^[A-Za-z_]\w*`)
	bracedForm      = regexp.MustCompile(`(?s)^([A-Za-z_]\w*)(?:(:?)([-+?])(.*))?$`)
	errBadVariable  = errors.New("a ${...} here is not one that Compose accepts; write a literal $ as $$")
	errTooManyBytes = errors.New("the variables here nest too deeply, or expand to more than 8 MiB")
)

func (v *variables) lookup(name string) (string, bool) {
	if value, ok := os.LookupEnv(name); ok {
		return value, true
	}
	value, ok := v.defined[name]
	return value, ok
}

// expand leaves ${NAME} where a variable has no value. Compose would put an empty string there, or stop, but the
// variable is usually set where the file is really used.
func (v *variables) expand(text string, depth int) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		form := variableName.FindString(rest)
		text = rest[len(form):]
		if strings.HasPrefix(rest, "{") {
			end := closingBrace(rest)
			if end < 0 {
				return "", errBadVariable
			}
			form, text = rest[1:end], rest[end+1:]
		} else if form == "" {
			out.WriteByte('$')
			text = strings.TrimPrefix(rest, "$")
			continue
		}
		value, err := v.resolve(form, depth)
		if err != nil {
			return "", err
		}
		if v.produced += len(value); v.produced > maxExpanded {
			return "", errTooManyBytes
		}
		out.WriteString(value)
	}
}

func (v *variables) resolve(form string, depth int) (string, error) {
	match := bracedForm.FindStringSubmatch(form)
	if match == nil {
		return "", errBadVariable
	}
	if depth > maxNesting {
		return "", errTooManyBytes
	}
	name, needsText, operator, operand := match[1], match[2] != "", match[3], match[4]
	value, set := v.lookup(name)
	set = set && (value != "" || !needsText)
	switch {
	case operator == "-" && !set, operator == "+" && set:
		return v.expand(operand, depth+1)
	case operator == "+":
		return "", nil
	case !set:
		return "${" + name + "}", nil
	}
	return value, nil
}

func closingBrace(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// of expands an element's text.
func (v *variables) of(e element) (string, error) {
	text, err := v.expand(e.text(), 0)
	if err != nil {
		return "", e.errorf("%v", err)
	}
	return text, nil
}
