package harness

import (
	"fmt"
	"strconv"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// labNotes says what a lab's topic really got, as read back from Kafka, and what of the user's files was left out.
func labNotes(s *scenario.Scenario, topic history.Topic) []string {
	const minISRKey = "min.insync.replicas"
	replicas := len(topic.Replicas[0])
	notes := []string{fmt.Sprintf("The topic %s has %s and %s=%s.",
		topic.Name, text.Counted(replicas, "replica"), minISRKey, topic.Config[minISRKey])}
	minISR, _ := strconv.Atoi(topic.Config[minISRKey]) // Every Kafka has it.
	if minISR > replicas {
		notes = append(notes, fmt.Sprintf("That min ISR is more than the topic's replicas, "+
			"so it cannot protect a write; "+
			"set default.replication.factor to %d or more.", minISR))
	}
	for _, given := range s.Cases[0].Given {
		key := scenario.TopicKey(given.Key)
		if key == "" || given.Status != history.Applied || !checker.Weaker(given.Key, topic.Config[key], given.Value) {
			continue
		}
		note := fmt.Sprintf("%s:%d asks for %s=%s, but Kafka gave the topic %s.",
			given.File, given.Line, given.Key, given.Value, topic.Config[key])
		if key == minISRKey {
			note += " With eligible leader replicas on, the controllers' file decides it; set it there too."
		}
		notes = append(notes, note)
	}
	notes = append(notes, s.Notes...)
	return append(notes, s.Cases[0].NotApplied()...)
}
