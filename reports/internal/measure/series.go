package measure

import (
	"time"

	"github.com/ackproof/ackproof/history"
)

const (
	maxBuckets = 600
	// maxLagPartitions bounds the memory for lag, which needs two offsets a partition and bucket.
	maxLagPartitions = 2048
)

// Series are the clients' figures over time, in buckets of Step seconds. A write counts where it ended.
type Series struct {
	// Origin is the time on the history's clock at which the first bucket starts.
	Origin  time.Duration `json:"-"`
	Step    float64       `json:"step"`
	Acked   []int64       `json:"acked"`
	Refused []int64       `json:"refused"`
	Unknown []int64       `json:"unknown"`
	// The latencies are in milliseconds, and negative in a bucket without acknowledgements.
	P50 []float64 `json:"p50,omitempty"`
	P99 []float64 `json:"p99,omitempty"`
	Max []float64 `json:"max,omitempty"`
	// Lag is how many offsets the foremost consumers were behind the latest acknowledgements, over all partitions.
	Lag []int64 `json:"lag,omitempty"`
}

// tally adds up the operations of one scan of a history.
type tally struct {
	extent
	step      time.Duration
	buckets   []bucket
	hasStarts bool
	latencies histogram
	errors    errorCounts
	acks      *ackTimes
	progress  progress
	// An application's figures leave out ackproof's own clients.
	ofApplication bool
	clients       map[int64]history.Client
	// written and polled hold, by partition and bucket, one more than the highest offset.
	written, polled [][]int64
}

type bucket struct {
	outcomes  [history.Refused + 1]int64
	latencies *histogram
}

func newTally(h *history.History, e extent) *tally {
	t := &tally{
		extent:    e,
		step:      bucketWidth(e.to - e.from),
		hasStarts: !h.Workload.StartsUnknown,
		errors:    errorCounts{},
		acks:      newAckTimes(h, e),

		progress: progressOf(h), ofApplication: h.Workload.Application != nil, clients: h.Clients,
	}
	t.buckets = make([]bucket, (e.to-e.from)/t.step+1)
	if len(e.partitions) <= maxLagPartitions {
		t.written, t.polled = make([][]int64, len(e.partitions)), make([][]int64, len(e.partitions))
	}
	return t
}

// bucketWidth returns 1, 2 or 5 times a power of ten, and at least 100 ms.
func bucketWidth(span time.Duration) time.Duration {
	for decade := 100 * time.Millisecond; ; decade *= 10 {
		for _, width := range []time.Duration{decade, 2 * decade, 5 * decade} {
			if span/width < maxBuckets {
				return width
			}
		}
	}
}

func (t *tally) bucketAt(at time.Duration) int {
	return int(min(max((at-t.from)/t.step, 0), time.Duration(len(t.buckets)-1)))
}

func (t *tally) send(s history.Send) {
	if s.Sentinel {
		return
	}
	i, partition := t.bucketAt(s.End), t.partitions[s.Partition]
	b := &t.buckets[i]
	b.outcomes[s.Outcome]++
	if t.byHarness(s.Client) {
		if s.Outcome == history.Acked {
			t.raise(t.written, partition, i, s.Offset)
		}
		t.acks.addFed(partition, s)
		return
	}
	if t.progress == acknowledgements {
		t.acks.add(partition, s)
		if t.ofApplication {
			t.acks.addWait(partition, s)
		}
	}
	if s.Outcome != history.Acked {
		t.errors.write(s)
		return
	}
	t.raise(t.written, partition, i, s.Offset)
	if t.hasStarts {
		if b.latencies == nil {
			b.latencies = new(histogram)
		}
		took := s.End - s.Start + s.Late
		b.latencies.add(took)
		t.latencies.add(took)
	}
}

func (t *tally) byHarness(client int64) bool { return t.ofApplication && t.clients[client].Harness }

func (t *tally) poll(p history.Poll) {
	partition, written := t.partitions[p.Partition]
	// The lag of an application that is fed is its own, and not that of ackproof's consumer.
	if !written || len(p.Records) == 0 || (t.progress != acknowledgements && t.byHarness(p.Client)) {
		return
	}
	t.raise(t.polled, partition, t.bucketAt(p.End), p.Records[len(p.Records)-1].Offset)
	if t.progress == receivedRecords {
		t.acks.addProgress(partition, p.End)
	}
}

// raise records an offset in written or polled.
func (t *tally) raise(ends [][]int64, partition, bucket int, offset int64) {
	if ends == nil || offset == history.None {
		return
	}
	if ends[partition] == nil {
		ends[partition] = make([]int64, len(t.buckets))
	}
	ends[partition][bucket] = max(ends[partition][bucket], offset+1)
}

func (t *tally) series() *Series {
	if len(t.partitions) == 0 {
		return nil
	}
	s := &Series{Origin: t.from, Step: t.step.Seconds(), Lag: t.lag()}
	for _, b := range t.buckets {
		s.Acked = append(s.Acked, b.outcomes[history.Acked])
		s.Refused = append(s.Refused, b.outcomes[history.Refused])
		s.Unknown = append(s.Unknown, b.outcomes[history.Unknown])
		if h := b.latencies; h != nil {
			s.addLatencies(h.millis(0.5), h.millis(0.99), h.millis(1))
		} else if t.latencies.total > 0 {
			s.addLatencies(-1, -1, -1)
		}
	}
	return s
}

func (s *Series) addLatencies(p50, p99, worst float64) {
	s.P50 = append(s.P50, p50)
	s.P99 = append(s.P99, p99)
	s.Max = append(s.Max, worst)
}

// lag follows the latest offsets, not the highest ever, since a truncation takes both back.
func (t *tally) lag() []int64 {
	var lag []int64
	for p, polled := range t.polled {
		if polled == nil || t.written[p] == nil {
			continue
		}
		if lag == nil {
			lag = make([]int64, len(t.buckets))
		}
		var end, position int64
		for i := range lag {
			if t.written[p][i] > 0 {
				end = t.written[p][i]
			}
			if polled[i] > 0 {
				position = polled[i]
			}
			lag[i] += max(end-position, 0)
		}
	}
	return lag
}
