package workloads

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

const (
	maxPollRecords     = 500
	sessionTimeout     = 3 * time.Second
	autoCommitInterval = 100 * time.Millisecond
)

// member is a consumer in the group, from when it joins until it leaves or crashes.
type member struct {
	*group
	// index is the member's number in the group, which its replacement inherits.
	index int
	id    int64

	// Calling leave makes the member leave the group cleanly. Calling abort drops its connections.
	leaving, aborted context.Context
	leave, abort     context.CancelFunc
	exited           chan struct{}

	// crashRequested makes the member crash halfway through a batch.
	crashRequested atomic.Bool
	// unfinished is how many records it had polled and not processed when it crashed.
	unfinished int

	joined                atomic.Bool
	processed, lastPolled atomic.Int64

	seeksMu sync.Mutex
	// seeks holds the partitions whose position may have jumped since the member last polled them.
	seeks map[history.Partition]bool
}

func (g *group) newMember(index int) *member {
	m := &member{
		group: g, index: index, id: g.nextID(),
		exited: make(chan struct{}), seeks: map[history.Partition]bool{},
	}
	m.aborted, m.abort = context.WithCancel(g.members.aborted)
	m.leaving, m.leave = context.WithCancel(g.members.finishing)
	return m
}

func (m *member) run() error {
	defer close(m.exited)
	defer m.abort()
	return m.pattern.consume(m)
}

func (m *member) groupOptions() []kgo.Opt {
	options := []kgo.Opt{
		kgo.ConsumerGroup(m.name),
		kgo.ConsumeTopics(m.topic()),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.HeartbeatInterval(sessionTimeout / 10),
		kgo.RebalanceTimeout(10 * time.Second),
		kgo.SessionTimeout(max(sessionTimeout, m.env.MinSessionTimeout)),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
			m.joined.Store(true)
			m.expectSeeks(assigned[m.topic()]...)
		}),
	}
	if m.spec.Protocol == "consumer" {
		options = append(options, kgo.ServerSideBalancer())
	}
	return append(options, m.spec.rackOptions()...)
}

// expectSeeks notes that the next poll of these partitions of the input topic may start anywhere.
func (m *member) expectSeeks(indexes ...int32) {
	m.seeksMu.Lock()
	defer m.seeksMu.Unlock()
	for _, index := range indexes {
		m.seeks[m.partition(m.topic(), index)] = true
	}
}

// poll fetches a batch and records it.
func (m *member) poll(fetch func(context.Context, int) kgo.Fetches) []history.Poll {
	start := m.now()
	fetches := fetch(m.leaving, maxPollRecords)
	m.recordSeeks(fetches)
	polls := m.recordPolls(m.id, start, fetches)
	if len(polls) > 0 {
		m.lastPolled.Store(int64(m.now()))
	}
	return polls
}

// recordSeeks records a seek for each fetched partition that was newly assigned or that had to be rewound.
func (m *member) recordSeeks(fetches kgo.Fetches) {
	m.seeksMu.Lock()
	defer m.seeksMu.Unlock()
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		p := m.partition(fetched.Topic, fetched.Partition)
		if isTruncation(fetched.Err) {
			m.seeks[p] = true
		}
		if m.seeks[p] && len(fetched.Records) > 0 {
			m.env.Recorder.Seek(history.Seek{Client: m.id, Partition: p})
			delete(m.seeks, p)
		}
	})
}

// process calls work for each record of a batch, and records what it finished. It returns false if the member crashed.
func (m *member) process(polls []history.Poll, txn int64, work func()) bool {
	total := 0
	for _, poll := range polls {
		total += len(poll.Records)
	}
	done := 0
	for _, poll := range polls {
		finished := 0
		for range poll.Records {
			if done == total/2 && m.crashRequested.Load() {
				break
			}
			if m.spec.ProcessTime > 0 && !m.draining() {
				time.Sleep(m.spec.ProcessTime)
			}
			work()
			done++
			finished++
		}
		m.processed.Add(int64(finished))
		m.recordProcessed(history.Processed{
			Group: m.name, Partition: poll.Partition, Time: m.now(), Records: poll.Records[:finished], Txn: txn,
		})
		if finished < len(poll.Records) {
			m.crash(total - done)
			return false
		}
	}
	return true
}

// crash drops the member's connections. It waits first, or it would be luck whether an automatic commit
// covers the unfinished records.
func (m *member) crash(unfinished int) {
	m.unfinished = unfinished
	clock.Sleep(m.aborted, 3*autoCommitInterval)
	m.abort()
}
