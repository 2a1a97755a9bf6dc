package kafkaconf

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/internal/text"
)

var (
	// hashAllowed matches the keys, besides secrets, whose values may hold " #": rules and distinguished names.
	hashAllowed   = regexp.MustCompile(`\.rules$|^super\.users$`)
	inlineComment = regexp.MustCompile(`(^|\s)#([^{]|$)`)
	integerBits   = map[string]int{"short": 16, "int": 32, "long": 64}
)

// checkValues refuses the values at which Kafka would refuse to start, and gives numbers and booleans one spelling.
func checkValues(settings []Setting, places ...Place) error {
	winner := map[string]int{}
	for i, s := range settings {
		winner[s.Key] = i
	}
	for i, s := range settings {
		if s.Variable || winner[s.Key] != i {
			continue // Kafka never sees it
		}
		var definition Definition
		if at := slices.IndexFunc(places, func(p Place) bool { return p.Has(s.Key) }); at >= 0 {
			definition, _ = places[at].Define(s.Key)
		}
		if err := checkComment(s, definition); err != nil {
			return err
		}
		if s.Unresolved {
			continue
		}
		value, err := checkValue(s, definition, s.File)
		if err != nil {
			return err
		}
		settings[i].Value = value
	}
	return nil
}

// checkValue returns the value's usual spelling, or an error at the setting's line of the file.
func checkValue(s Setting, definition Definition, file string) (string, error) {
	value, wanted := canonical(s, definition)
	if wanted != "" {
		return "", errorAt(file, s.Line, "%s is %+.60q, which Kafka refuses; it takes %s", s.Name(), s.Shown(), wanted)
	}
	return value, nil
}

func checkComment(s Setting, definition Definition) error {
	if text.Secret(s.Key, "") || hashAllowed.MatchString(s.Key) {
		return nil
	}
	plain := definition.isNumberOrBoolean() || s.Key == "acks"
	if inlineComment.MatchString(s.Value) || plain && !s.Unresolved && strings.Contains(s.Value, "#") {
		return errorAt(s.File, s.Line,
			"the # comment after %s is part of its value for Kafka; move the comment to a line of its own", s.Name())
	}
	return nil
}

// canonical returns the value's usual spelling, or else what Kafka takes.
func canonical(s Setting, definition Definition) (value, wanted string) {
	switch bits := integerBits[definition.Type]; {
	case bits > 0:
		number, err := strconv.ParseInt(s.Value, 10, bits)
		if err != nil {
			return "", "a whole number of " + strconv.Itoa(bits) + " bits, with nothing around it"
		}
		if number < 1 && (s.Key == "min.insync.replicas" || strings.HasSuffix(s.Key, ".min.isr")) {
			return "", "1 or more"
		}
		return strconv.FormatInt(number, 10), ""
	case definition.Type == "boolean":
		value = strings.ToLower(s.Value)
		if value != "true" && value != "false" {
			return "", "true or false"
		}
		return value, ""
	case s.Key == "acks" && definition.Type != "" && !slices.Contains([]string{"all", "-1", "0", "1"}, s.Value):
		return "", "all (in lower case), -1, 0 or 1"
	case s.Key == "process.roles" && !allAreRoles(s.list()):
		return "", "broker, controller or both, in lower case"
	}
	return s.Value, ""
}

func allAreRoles(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return name != "broker" && name != "controller" })
}
