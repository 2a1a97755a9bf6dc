package workloads

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

const maxPollRecords = 500

// member is one life of a consumer in the group.
type member struct {
	*group
	seat int
	id   int64

	alive, staying context.Context
	die, leave     context.CancelFunc
	gone           chan struct{}
	doomed         atomic.Bool // it is to crash halfway through a batch
	unfinished     int         // the records that it had polled and not processed when it did

	joined                atomic.Bool
	processed, lastPolled atomic.Int64
	movedMu               sync.Mutex
	moved                 map[history.Partition]bool // assigned since the member last polled it
}

func (g *group) newMember(seat int) *member {
	m := &member{group: g, seat: seat, id: g.ids.Add(1), gone: make(chan struct{}), moved: map[history.Partition]bool{}}
	m.alive, m.die = context.WithCancel(g.members.aborted)
	m.staying, m.leave = context.WithCancel(g.members.finishing)
	return m
}

func (m *member) groupOptions() []kgo.Opt {
	options := []kgo.Opt{
		kgo.ConsumerGroup(m.name), kgo.ConsumeTopics(m.topic()), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.HeartbeatInterval(sessionTimeout / 10), kgo.RebalanceTimeout(10 * time.Second),
		kgo.SessionTimeout(max(sessionTimeout, m.env.MinSessionTimeout)),
		kgo.OnPartitionsAssigned(m.assigned),
	}
	if m.spec.Protocol == "consumer" {
		options = append(options, kgo.ServerSideBalancer())
	}
	return options
}

func (m *member) assigned(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	m.joined.Store(true)
	m.movedMu.Lock()
	defer m.movedMu.Unlock()
	for topic, indexes := range partitions {
		for _, index := range indexes {
			m.moved[history.Partition{Topic: topic, Index: index}] = true
		}
	}
}

// poll records a batch, after a seek for each partition that the member was given anew or had to rewind.
func (m *member) poll(fetch func(context.Context, int) kgo.Fetches) []history.Poll {
	start := m.now()
	fetches := fetch(m.staying, maxPollRecords)
	m.movedMu.Lock()
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		p := history.Partition{Topic: fetched.Topic, Index: fetched.Partition}
		if _, rewound := errors.AsType[*kgo.ErrDataLoss](fetched.Err); rewound {
			m.moved[p] = true
		}
		if m.moved[p] && len(fetched.Records) > 0 {
			m.env.Recorder.Seek(history.Seek{Client: m.id, Partition: p})
			delete(m.moved, p)
		}
	})
	m.movedMu.Unlock()
	polls := m.recordPolls(m.id, start, fetches)
	if len(polls) > 0 {
		m.lastPolled.Store(int64(m.now()))
	}
	return polls
}

func (m *member) run() error {
	defer close(m.gone)
	defer m.die()
	if m.spec.Kind == Pipeline {
		return m.transform()
	}
	options := append(append(m.options(m.alive, m.id, m.watchOffsets), m.groupOptions()...), kgo.BlockRebalanceOnPoll())
	if m.spec.Commit == "auto" {
		// As librdkafka does by default: a timer commits whatever has been handed to the application.
		options = append(options, kgo.GreedyAutoCommit(), kgo.AutoCommitInterval(commitInterval))
	} else {
		options = append(options, kgo.DisableAutoCommit())
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()
	for m.staying.Err() == nil && m.process(m.poll(client.PollRecords), history.None, nil) {
		// A commit that fails is tried again after the next batch, and there may be none.
		for tries := 0; m.spec.Commit == "manual" && client.CommitUncommittedOffsets(m.alive) != nil && m.hurried() && tries < 10; tries++ {
			clock.Sleep(m.alive, backoff)
		}
		client.AllowRebalance()
	}
	return nil
}

// process works through a batch, and records what it finished. It returns false if the member crashed.
func (m *member) process(polls []history.Poll, txn int64, work func()) bool {
	total, done := 0, 0
	for _, poll := range polls {
		total += len(poll.Records)
	}
	for _, poll := range polls {
		finished := 0
		for ; finished < len(poll.Records) && (done != total/2 || !m.doomed.Load()); finished++ {
			if m.spec.ProcessTime > 0 && !m.hurried() {
				time.Sleep(m.spec.ProcessTime)
			}
			if done++; work != nil {
				work()
			}
		}
		m.processed.Add(int64(finished))
		m.recordProcessed(history.Processed{Group: m.name, Partition: poll.Partition, Time: m.now(), Records: poll.Records[:finished], Txn: txn})
		if finished < len(poll.Records) {
			// The work stops first. Otherwise it would be luck whether a commit timer fires in between.
			m.unfinished = total - done
			clock.Sleep(m.alive, 3*commitInterval)
			m.die()
			return false
		}
	}
	return true
}
