package kafkaconf

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// sameName compares two parts of a key as Spring's relaxed binding does: client-id, clientId and client_id are one.
func sameName(a, b string) bool {
	return strings.EqualFold(nameSeparators.Replace(a), nameSeparators.Replace(b))
}

var nameSeparators = strings.NewReplacer("-", "", "_", "")

// cutRelaxed cuts a prefix of whole parts from a key, in any spelling that Spring binds.
func cutRelaxed(key, prefix string) (rest string, ok bool) {
	rest = key
	for wanted := range strings.SplitSeq(prefix, ".") {
		var part string
		part, rest, _ = strings.Cut(rest, ".")
		if !sameName(part, wanted) {
			return "", false
		}
	}
	return rest, true
}

// relaxedUnder returns the settings at or below a key, each under the rest of its own key.
func relaxedUnder(settings []Setting, prefix string) []Setting {
	return cutKeys(settings, prefix, cutRelaxed)
}

// bindProperty returns the settings of one of Spring's own properties, under the key that Kafka has for it.
func bindProperty(settings []Setting, property, key string) []Setting {
	var bound []Setting
	for _, s := range relaxedUnder(settings, property) {
		if s.Key == "" && s.Value != "" {
			bound = append(bound, s.renamed(key))
		}
	}
	return bound
}

// maxSubstitutions stops placeholders that name each other.
const maxSubstitutions = 32

// innerPlaceholder matches ${name} or ${name:default} with no other placeholder inside.
var innerPlaceholder = regexp.MustCompile(`\$\{([^${}:]+)(:[^${}]*)?\}`)

// unknownValue stands for a placeholder without a value while those around it are filled in.
const unknownValue = "\x00"

// resolveSpring fills in a setting's placeholders from the environment, then from the other settings, then from
// their own defaults. With one that has no value, the setting stays as it is.
func resolveSpring(s Setting, settings []Setting) Setting {
	value := s.Value
	for range maxSubstitutions {
		at := innerPlaceholder.FindStringSubmatchIndex(value)
		if at == nil || len(value) > maxFileSize {
			break
		}
		filling, found := lookUpSpring(value[at[2]:at[3]], settings)
		switch {
		case found:
		case at[4] >= 0:
			filling = value[at[4]+1 : at[5]]
		default:
			filling = unknownValue
		}
		value = value[:at[0]] + filling + value[at[1]:]
	}
	if strings.Contains(value, unknownValue) || placeholder.MatchString(value) {
		return s
	}
	s.Value, s.Unresolved = strings.TrimSpace(value), false
	return s
}

func lookUpSpring(name string, settings []Setting) (string, bool) {
	variable := strings.ToUpper(strings.NewReplacer(".", "_", "-", "").Replace(name))
	if value, ok := os.LookupEnv(variable); ok {
		return value, true
	}
	for _, s := range slices.Backward(settings) {
		if rest, ok := cutRelaxed(s.Key, name); ok && rest == "" {
			return s.Value, true
		}
	}
	return "", false
}
