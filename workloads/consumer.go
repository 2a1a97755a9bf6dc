package workloads

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// startWithoutReset begins at the log start, and never resets the position after that.
// franz-go's default rewinds silently, which would hide a truncation.
func startWithoutReset() kgo.Offset { return kgo.NoResetOffset().AtStart() }

// tail follows every partition. When the log is truncated below its position, it starts again as a new client.
func (w *Workload) tail() error {
	ctx := w.consumers.finishing
	for ctx.Err() == nil {
		if err := w.tailUntilTruncated(ctx); err != nil {
			return err
		}
		clock.Sleep(ctx, retryBackoff)
	}
	return nil
}

func (w *Workload) tailUntilTruncated(ctx context.Context) error {
	id := w.nextID()
	options := []kgo.Opt{kgo.ConsumeTopics(w.topicNames()...), kgo.ConsumeResetOffset(startWithoutReset())}
	sources := &fetchSources{w: w, last: map[history.Partition]int32{}}
	if w.spec.Rack != "" {
		options = append(options, kgo.WithHooks(sources))
	}
	client, err := w.newClient(ctx, id, append(options, w.spec.rackOptions()...)...)
	if err != nil {
		return err
	}
	defer client.Close()
	w.identify(client, history.Client{ID: id, Isolation: history.ReadCommitted})
	for ctx.Err() == nil {
		start := w.now()
		fetches := client.PollFetches(ctx)
		if lostPosition(fetches) {
			break
		}
		w.recordPolls(id, start, fetches)
		if w.spec.Rack != "" {
			sources.lookForFollower(ctx, client, fetches)
		}
	}
	return nil
}

func lostPosition(fetches kgo.Fetches) bool {
	return slices.ContainsFunc(fetches.Errors(), func(failed kgo.FetchError) bool {
		return isTruncation(failed.Err) || errors.Is(failed.Err, kerr.OffsetOutOfRange)
	})
}

func isTruncation(err error) bool {
	_, truncated := errors.AsType[*kgo.ErrDataLoss](err)
	return truncated
}

// recordPolls records one poll for each partition that gave records, and returns those polls.
func (w *Workload) recordPolls(client int64, start time.Duration, fetches kgo.Fetches) (polls []history.Poll) {
	end := w.now()
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		p := w.partition(fetched.Topic, fetched.Partition)
		records, keys := w.decode(p, fetched.Records)
		if len(records) == 0 {
			return
		}
		poll := history.Poll{Client: client, Partition: p, Start: start, End: end, Records: records, Keys: keys}
		w.recordPoll(poll)
		polls = append(polls, poll)
	})
	return polls
}

// decode identifies each record by its payload, never by its offset. It records those that it cannot read as corrupt.
// The keys are nil unless the pattern repeats them.
func (w *Workload) decode(p history.Partition, fetched []*kgo.Record) (records []history.Record, keys []history.Key) {
	records = make([]history.Record, 0, len(fetched))
	for _, record := range fetched {
		value, ok := w.valueOf(p, record)
		if !ok {
			w.env.Recorder.Corrupt(history.Corrupt{Partition: p, Offset: record.Offset})
			continue
		}
		records = append(records, history.Record{Offset: record.Offset, Value: value})
		if w.pattern.repeatsKeys {
			keys = append(keys, keyOf(record, value))
		}
	}
	return records, keys
}

// nextOffset is the offset after a poll's last record.
func nextOffset(poll history.Poll) int64 { return poll.Records[len(poll.Records)-1].Offset + 1 }
