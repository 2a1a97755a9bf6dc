package workloads

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// lastCommitRetries is how often a member of a draining group repeats a commit that failed.
const lastCommitRetries = 10

// groupPattern appends records, and has a consumer group process them at least once.
func groupPattern() pattern {
	return pattern{produce: appendRecords, consume: (*member).processAndCommit}
}

func (m *member) processAndCommit() error {
	options := m.clientOptions(m.aborted, m.id, m.watchOffsets, m.groupOptions()...)
	options = append(options, kgo.BlockRebalanceOnPoll())
	if m.spec.Commit == "auto" {
		// A timer commits whatever has been given to the application, as librdkafka does by default.
		options = append(options, kgo.GreedyAutoCommit(), kgo.AutoCommitInterval(autoCommitInterval))
	} else {
		options = append(options, kgo.DisableAutoCommit())
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()
	m.identify(client, history.Client{ID: m.id, Isolation: history.ReadCommitted, Commit: m.spec.Commit})
	for m.leaving.Err() == nil {
		polls := m.poll(client.PollRecords)
		if !m.process(polls, history.None, func() {}) {
			break
		}
		if m.spec.Commit == "manual" {
			m.commit(client)
		}
		client.AllowRebalance()
	}
	return nil
}

// commit leaves a failed commit to be repeated after the next batch. A draining group may get no next batch,
// so it retries here.
func (m *member) commit(client *kgo.Client) {
	for retries := 0; ; retries++ {
		err := client.CommitUncommittedOffsets(m.aborted)
		if err == nil || !m.draining() || retries == lastCommitRetries {
			return
		}
		clock.Sleep(m.aborted, retryBackoff)
	}
}
