package feature

import "github.com/ackproof/ackproof/history"

// Offloads reports whether a topic has tiered storage.
func Offloads(topic history.Topic) bool { return topic.Config["remote.storage.enable"] == "true" }
