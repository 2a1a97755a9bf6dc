package kafkaconf

import "regexp"

// Skipped is a setting that lint or a lab does not take into account, with the reason. Why never holds a secret.
type Skipped struct {
	Setting
	Why string
}

// durabilityKey matches the names of acks, replication, min ISR, unclean election and idempotence, with any
// separators and in any letter case.
var durabilityKey = regexp.MustCompile(`(?i:(^|[._-]|required?)(acks($|[._-])|ack$))|[a-z]Acks\b|` +
	`(?i:replication[._-]?factor|(^|[._-])(replicas|replication)$|min[._-]?(in[._-]?sync|isr)|` +
	`unclean[._-]?(leader|elect)|idempoten[a-z]*([._-]?(enabled?|producer|writes?))?$)`)

// governsDurability reports whether a key looks as if it decides whether acknowledged writes can be lost.
func governsDurability(key string) bool {
	return durabilityKey.MatchString(key)
}

// notUnderstood records a setting that may govern durability and was not read. No result can then be a pass.
// The reason completes the sentence "KEY was not understood: ...".
func (r *reader) notUnderstood(s Setting, why string) {
	r.config.NotUnderstood = appendNew(r.config.NotUnderstood, Skipped{s, why})
}

// notUnderstoodAt is notUnderstood for something other than a setting, such as a script or an image.
func (r *reader) notUnderstoodAt(what, file string, line int, why string) {
	r.notUnderstood(Setting{Key: what, File: file, Line: line}, why)
}

// notTested records a setting that lint judges, but that a lab does not try.
func (r *reader) notTested(s Setting, why string) {
	r.config.NotTested = appendNew(r.config.NotTested, Skipped{s, why})
}

// vendorTopicKey matches the replica counts of the topics that plug-ins of a broker create.
var vendorTopicKey = regexp.MustCompile(`^(confluent|rlmm\.config|cruise\.control)\..*` +
	`(replication\.factor|\.replicas|\.replication)$`)

// IsVendorReplication reports whether the setting is the replica count of a broker plug-in's own topic.
func (s Setting) IsVendorReplication() bool { return vendorTopicKey.MatchString(s.Key) }

// flagUnknownKeys records the settings that look as if they govern durability, and that no part of Kafka reads.
func (r *reader) flagUnknownKeys(settings []Setting, why string) {
	for _, s := range settings {
		if !s.Variable && !s.known() && !s.IsVendorReplication() && governsDurability(s.Key) {
			r.notUnderstood(s, why)
		}
	}
}

// finishKeys checks the keys of servers and topics, whichever kind of file they came from.
func (r *reader) finishKeys() {
	for _, node := range r.config.Nodes {
		r.flagUnknownKeys(node.Settings, "it is not a setting of a Kafka server")
	}
	for _, topic := range r.config.Topics {
		r.flagUnknownKeys(topic.Settings, "it is not a setting of a topic")
	}
	r.config.Producer = dropShadowedDefaults(r.config.Producer)
	r.config.Consumer = dropShadowedDefaults(r.config.Consumer)
}
