package workloads

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// shareReplyMargin outlasts a failover of the share coordinator, for which a reply to an accept must wait. A member
// that gave up sooner would close its connection, and use up one delivery attempt of each record that it held.
const shareReplyMargin = 10 * time.Second

// sharePattern appends records, and has a share group process and accept each at least once.
func sharePattern() pattern {
	return pattern{produce: appendRecords, consume: (*member).processAndAccept, shares: true}
}

func (m *member) processAndAccept() error {
	if err := m.share.configure(); err != nil {
		return err
	}
	client, err := m.newClient(m.aborted, m.id,
		kgo.ShareGroup(m.name), kgo.ConsumeTopics(m.topic()), kgo.RequestTimeoutOverhead(shareReplyMargin))
	if err != nil {
		return err
	}
	defer client.Close()
	m.identify(client, history.Client{ID: m.id, ShareGroup: m.name})
	for m.leaving.Err() == nil {
		polls := m.poll(client.PollRecords)
		if len(polls) == 0 {
			clock.Sleep(m.leaving, retryBackoff/10) // The poll gave only an error, which may repeat at once.
			continue
		}
		m.joined.Store(true)
		if !m.process(polls, history.None, func() {}) {
			break
		}
		client.MarkAcks(kgo.AckAccept)
		m.share.noteProcessed(polls)
	}
	return nil
}
