package known

import (
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// restartDuplicates finds the writes that a producer sent again under a new epoch, because a restarted leader
// rejected a batch that it already had. A new epoch starts the sequence numbers of all the producer's partitions
// again, so its unanswered writes to other partitions can be stored twice as well.
func (e *evidence) restartDuplicates() []Incident {
	type resend struct {
		value  int64
		node   string
		exited time.Duration
	}
	var incidents []Incident
	counted := map[resend]bool{}
	// removed counts, by value, the copies that are accounted for.
	removed := map[int64]int{}
	clients := map[int64]int64{}
	for _, r := range e.rejections {
		client, found := e.rejectedClient(r, clients)
		if !found {
			continue
		}
		clients[r.producer] = client
		kinds := []string{checker.Duplicate, checker.Reorder}
		incident := Incident{Defect: RestartDuplicates, Line: r.Line, Kinds: kinds}
		for _, w := range e.pending {
			again := resend{w.Value, r.Node, r.exited}
			if w.Client != client || !unansweredAt(w, r.Time) || counted[again] {
				continue
			}
			// One restart accounts for one copy of a value.
			extra := e.earlierCopies(w)
			if removed[w.Value] >= len(extra) {
				continue
			}
			record := history.Record{Offset: extra[removed[w.Value]], Value: w.Value}
			incident.copies = append(incident.copies, partitionRecord{w.Partition, record})
			counted[again] = true
			removed[w.Value]++
			if !slices.Contains(incident.Partitions, w.Partition) {
				incident.Partitions = append(incident.Partitions, w.Partition)
			}
		}
		if len(incident.copies) > 0 {
			incidents = append(incidents, incident)
		}
	}
	return incidents
}

// rejectedClient returns the client whose duplicates are the records that a rejection describes: sent before the
// broker went down, and stored both below and above the end of its log. taken maps producer IDs to their clients.
func (e *evidence) rejectedClient(r rejection, taken map[int64]int64) (client int64, found bool) {
	counts := map[int64]int64{}
	var clients []int64
	for _, w := range e.pending {
		offsets := e.offsets[w.Value]
		if len(offsets) < 2 || w.Partition.String() != r.partition || w.Start > r.exited || !unansweredAt(w, r.Time) {
			continue
		}
		if slices.Min(offsets) < r.logEnd && r.logEnd <= slices.Max(offsets) {
			counts[w.Client]++
			if counts[w.Client] == 1 {
				clients = append(clients, w.Client)
			}
		}
	}
	for _, client := range clients {
		if e.producersRecorded {
			if slices.Contains(e.Clients[client].ProducerIDs, r.producer) && counts[client] <= r.records {
				return client, true
			}
		} else if counts[client] == r.records && canPair(taken, r.producer, client) {
			// Without recorded producer IDs, only the exact number of records identifies the client.
			return client, true
		}
	}
	return 0, false
}

// canPair says that neither the producer ID nor the client is already paired with another.
func canPair(taken map[int64]int64, producer, client int64) bool {
	for otherProducer, otherClient := range taken {
		sameProducer := otherProducer == producer
		sameClient := otherClient == client
		if sameProducer != sameClient {
			return false
		}
	}
	return true
}

// earlierCopies returns the offsets of a write's copies before the last, which must be the acknowledged one.
func (e *evidence) earlierCopies(w history.Send) []int64 {
	offsets := slices.Sorted(slices.Values(e.offsets[w.Value]))
	if len(offsets) < 2 {
		return nil
	}
	last := len(offsets) - 1
	if w.Offset != history.None && w.Offset != offsets[last] {
		return nil
	}
	return offsets[:last]
}
