package kafkaconf

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// maxProfiles bounds the work, since the files are merged once for each profile.
const maxProfiles = 64

// activation is one choice of active profiles. With none, Spring's default profile is active.
type activation struct {
	profiles []string
	inactive bool
}

var developmentProfile = regexp.MustCompile(`(?i)(^|[-_.])(dev|development|local|localhost|test|tests|it|ci)($|[-_.])`)

// activations lists the choices of profiles to judge. Profiles are often chosen at deployment, so each one is judged
// unless the user has chosen, with SPRING_PROFILES_ACTIVE or by naming a profile's file.
func (f springFolder) activations() []activation {
	var all []activation
	add := func(profiles []string, inactive bool) {
		if !slices.ContainsFunc(all, func(a activation) bool { return slices.Equal(a.profiles, profiles) }) {
			all = append(all, activation{profiles, inactive})
		}
	}
	chosen := Setting{Value: strings.TrimSpace(os.Getenv("SPRING_PROFILES_ACTIVE"))}.list()
	if len(chosen) > 0 {
		add(chosen, false)
	}
	for _, file := range f.files {
		if file.named && file.profile != "" && !slices.Contains(chosen, file.profile) {
			add([]string{file.profile}, false)
		}
	}
	if len(all) > 0 {
		return all
	}

	active := profileList(f.merge(nil), "spring.profiles.active")
	add(active, false)
	for _, file := range f.files {
		for _, profiles := range file.mentionedProfiles() {
			isActive := len(profiles) == 1 && slices.Contains(active, profiles[0])
			if len(profiles) > 0 && !isActive {
				add(profiles, len(active) > 0 && slices.ContainsFunc(profiles, developmentProfile.MatchString))
			}
		}
	}
	return all
}

// mentionedProfiles lists the sets of profiles that make the file, or one of its documents, apply.
func (f springFile) mentionedProfiles() [][]string {
	var sets [][]string
	if f.profile != "" {
		sets = append(sets, []string{f.profile})
	}
	negated := func(term string) bool { return strings.HasPrefix(term, "!") }
	for _, document := range f.documents {
		for _, terms := range conditionOf(document).alternatives {
			sets = append(sets, slices.DeleteFunc(terms, negated))
		}
	}
	return sets
}

// profileList reads a key that names profiles, as one list or as numbered items.
func profileList(settings []Setting, key string) []string {
	var profiles []string
	for _, s := range relaxedUnder(settings, key) {
		s = resolveSpring(s, settings)
		if s.Unresolved {
			return nil
		}
		if s.Key == "" {
			profiles = nil
		}
		profiles = append(profiles, s.list()...)
	}
	return profiles
}

// expand adds the profiles that the files include, and the members of the groups among them.
func (f springFolder) expand(profiles []string) []string {
	base := f.merge(nil)
	if len(profiles) == 0 {
		profiles = profileList(base, "spring.profiles.default")
	}
	if len(profiles) == 0 {
		profiles = []string{"default"}
	}
	var expanded []string
	var visit func(profiles []string)
	visit = func(profiles []string) {
		for _, profile := range profiles {
			if !slices.Contains(expanded, profile) && len(expanded) < maxProfiles {
				expanded = append(expanded, profile)
				visit(profileList(base, "spring.profiles.group."+profile))
			}
		}
	}
	visit(slices.Concat(profileList(base, "spring.profiles.include"), profiles))
	return expanded
}

// merge lists the settings that apply with the profiles, and a later one wins. With no profile, it lists those that
// have no condition.
func (f springFolder) merge(profiles []string) []Setting {
	var settings []Setting
	for _, profile := range slices.Concat([]string{""}, profiles) {
		for _, file := range f.files {
			for _, document := range file.documents {
				if file.profile == profile && conditionOf(document).holds(profiles) {
					settings = append(settings, document...)
				}
			}
		}
	}
	return settings
}

// condition says under which profiles a document applies.
type condition struct {
	// alternatives holds, for each way to meet the condition, the profiles that must be active. One that starts with !
	// must not be.
	alternatives [][]string
	// opaque is set where ackproof cannot tell when the document applies.
	opaque bool
}

var profileTerm = regexp.MustCompile(`^!?[\w.-]+$`)

func conditionOf(document []Setting) condition {
	var c condition
	expressions := relaxedUnder(document, "spring.config.activate.on-profile")
	// Before Spring Boot 2.4, the key was spring.profiles.
	if legacy, ok := Last(document, "spring.profiles"); ok {
		expressions = append(expressions, legacy)
	}
	for _, expression := range expressions {
		for _, alternative := range splitAtAny(expression.Value, ",|") {
			terms := strings.Split(strings.ReplaceAll(alternative, " ", ""), "&")
			if slices.ContainsFunc(terms, func(term string) bool { return !profileTerm.MatchString(term) }) {
				return condition{opaque: true}
			}
			c.alternatives = append(c.alternatives, terms)
		}
	}
	c.opaque = len(relaxedUnder(document, "spring.config.activate.on-cloud-platform")) > 0
	return c
}

func (c condition) holds(profiles []string) bool {
	if c.opaque {
		return false
	}
	if len(c.alternatives) == 0 {
		return true
	}
	unmet := func(term string) bool {
		name, negated := strings.CutPrefix(term, "!")
		return slices.Contains(profiles, name) == negated
	}
	met := func(terms []string) bool { return !slices.ContainsFunc(terms, unmet) }
	return len(profiles) > 0 && slices.ContainsFunc(c.alternatives, met)
}
