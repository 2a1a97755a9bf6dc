package workloads

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// fromStart never resets by itself. franz-go's default rewinds in silence, which would hide a truncation.
func fromStart() kgo.Offset { return kgo.NoResetOffset().AtStart() }

// tail follows every partition. When the log is cut from under it, it starts again as a new client.
func (w *Workload) tail() error {
	var topics []string
	for _, topic := range w.env.Topics {
		topics = append(topics, topic.Name)
	}
	ctx := w.readers.finishing
	for ctx.Err() == nil {
		id := w.ids.Add(1)
		client, err := kgo.NewClient(append(w.options(ctx, id, nil), kgo.ConsumeTopics(topics...), kgo.ConsumeResetOffset(fromStart()))...)
		if err != nil {
			return err
		}
		for ctx.Err() == nil {
			start := w.now()
			fetches := client.PollFetches(ctx)
			if lostPosition(fetches) {
				break
			}
			w.recordPolls(id, start, fetches)
		}
		client.Close()
		clock.Sleep(ctx, backoff)
	}
	return nil
}

func lostPosition(fetches kgo.Fetches) (lost bool) {
	fetches.EachError(func(_ string, _ int32, err error) {
		_, truncated := errors.AsType[*kgo.ErrDataLoss](err)
		lost = lost || truncated || errors.Is(err, kerr.OffsetOutOfRange)
	})
	return lost
}

// recordPolls returns what it recorded.
func (w *Workload) recordPolls(client int64, start time.Duration, fetches kgo.Fetches) (polls []history.Poll) {
	end := w.now()
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		poll := history.Poll{Client: client, Partition: history.Partition{Topic: fetched.Topic, Index: fetched.Partition}, Start: start, End: end}
		if poll.Records = w.decode(poll.Partition, fetched.Records); len(poll.Records) > 0 {
			w.recordPoll(poll)
			polls = append(polls, poll)
		}
	})
	return polls
}

// decode knows a record by its payload, never by its offset.
func (w *Workload) decode(p history.Partition, fetched []*kgo.Record) []history.Record {
	records := make([]history.Record, 0, len(fetched))
	for _, record := range fetched {
		if value, ok := valueOf(record.Value, w.spec.Kind == Java || w.spec.Kind == Command); ok {
			records = append(records, history.Record{Offset: record.Offset, Value: value})
		} else {
			w.env.Recorder.Corrupt(history.Corrupt{Partition: p, Offset: record.Offset})
		}
	}
	return records
}
