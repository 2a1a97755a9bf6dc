package kafkawire

import "slices"

var internalTopics = []string{
	"__consumer_offsets", "__transaction_state", "__share_group_state", "__remote_log_metadata",
}

// IsInternalTopic says whether a topic is one of Kafka's own.
func IsInternalTopic(name string) bool { return slices.Contains(internalTopics, name) }
