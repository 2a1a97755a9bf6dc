package kafkaconf

import (
	"regexp"
	"slices"
)

// Skipped is a setting that lint or a lab does not take into account, with the reason. Why never holds a secret.
type Skipped struct {
	Setting
	Why string
}

// durabilityWords matches the names of acks, replication, min ISR, unclean election and idempotence, with any
// separators and in any letter case.
var durabilityWords = regexp.MustCompile(`(?i:(^|[._-]|required?)acks($|[._-]))|[a-z]Acks\b|` +
	`(?i:replication[._-]?factor|min[._-]?(in[._-]?sync|isr)|unclean[._-]?leader|idempoten)`)

// governsDurability reports whether a key looks as if it decides whether acknowledged writes can be lost.
func governsDurability(key string) bool {
	return durabilityWords.MatchString(key)
}

// notUnderstood records a setting that may govern durability and was not read. No result can then be a pass.
// The reason completes the sentence "KEY was not understood: ...".
func (r *reader) notUnderstood(s Setting, why string) {
	r.config.NotUnderstood = addSkipped(r.config.NotUnderstood, Skipped{s, why})
}

// notTested records a setting that lint judges, but that a lab does not try.
func (r *reader) notTested(s Setting, why string) {
	r.config.NotTested = addSkipped(r.config.NotTested, Skipped{s, why})
}

func addSkipped(list []Skipped, s Skipped) []Skipped {
	if slices.Contains(list[max(0, len(list)-100):], s) {
		return list
	}
	return append(list, s)
}
