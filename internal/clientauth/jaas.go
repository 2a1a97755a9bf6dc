package clientauth

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

type login struct {
	user, password  string
	delegationToken bool
}

// jaasGap matches spaces and comments.
const jaasGap = `(?:\s|/\*.*?\*/|//.*)*`

// jaasValue matches a value in double quotes, in single quotes, or bare.
const jaasValue = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s;="'“”‘’]+`

var (
	jaasModule = regexp.MustCompile(`^` + jaasGap + `[\w.$]+\s+(?i:required|requisite|sufficient|optional)`)
	jaasOption = regexp.MustCompile(`^` + jaasGap + `([\w.$-]+)\s*=\s*(` + jaasValue + `)`)
	jaasEnd    = regexp.MustCompile(`^` + jaasGap + `;?` + jaasGap + `$`)
	jaasEscape = regexp.MustCompile(`\\([0-3][0-7]{2}|[0-7]{1,2}|.)`)
)

// parseJAAS reads one login module. Its errors quote nothing, since any part of a broken entry may be the password.
func parseJAAS(config string) (login, error) {
	if config == "" {
		return login{}, errors.New("is not set")
	}
	module := jaasModule.FindString(config)
	if module == "" {
		return login{}, errors.New("does not start with a login module and a flag such as required")
	}
	var l login
	// The end is looked for first, or an option inside a last // comment would count.
	for rest := config[len(module):]; !jaasEnd.MatchString(rest); {
		option := jaasOption.FindStringSubmatch(rest)
		if option == nil {
			return login{}, errors.New("has an option that is not name=value in straight quotes, " +
				"or text after its semicolon")
		}
		name, value := option[1], unquoteJAAS(option[2])
		switch name {
		case "username":
			l.user = value
		case "password":
			l.password = value
		case "tokenauth":
			l.delegationToken = strings.EqualFold(value, "true")
		}
		rest = rest[len(option[0]):]
	}
	switch {
	case l.user == "":
		return login{}, errors.New("has no username")
	case l.password == "":
		return login{}, errors.New("has no password")
	}
	return l, nil
}

// unquoteJAAS undoes escapes as java.io.StreamTokenizer does, which is what Kafka reads the entry with.
func unquoteJAAS(value string) string {
	if value[0] != '"' && value[0] != '\'' {
		return value
	}
	return jaasEscape.ReplaceAllStringFunc(value[1:len(value)-1], func(escape string) string {
		escaped := escape[1:]
		if code, err := strconv.ParseUint(escaped, 8, 8); err == nil {
			return string(rune(code))
		}
		if at := strings.Index("abfnrtv", escaped); at >= 0 {
			return "\a\b\f\n\r\t\v"[at : at+1]
		}
		return escaped
	})
}
