package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// move is what the history shows of one step of a site drill.
type move struct {
	history.Failover
	step       string
	partitions int
	// records has, by value, what became of each record that the step's topics hold.
	records map[int64]*movedRecord
	// servedAt is when each partition on the new cluster had first acknowledged a write and served it to the group.
	servedAt map[int32]time.Duration
	// copiesRead counts the mirrored partitions whose final read is complete.
	copiesRead int
}

type movedRecord struct {
	// leftBehind says that it was written to the topic that the clients left, before they moved.
	leftBehind bool
	// acked is zero unless it was acknowledged, and arrived is zero unless it was seen in the copy while the step ran.
	acked, arrived time.Duration
	// partition and offset say where the final read of the topic that the clients left has it, if stored is set.
	partition int32
	offset    int64
	stored    bool
	// copied says that the final read of the copy has it.
	copied bool
	// writtenAfter says that it was written after the move.
	writtenAfter bool
	// readBefore and readAfter say that the group read it before the move, and after.
	readBefore, readAfter bool
}

func readMove(ctx context.Context, h *history.History, step history.DrillStep) (move, error) {
	m := move{step: step.Name, records: map[int64]*movedRecord{}, servedAt: map[int32]time.Duration{}}
	if step.Failover == nil {
		return m, nil
	}
	m.Failover = *step.Failover
	for _, topic := range h.Topics {
		if m.From == (history.TopicID{Cluster: topic.Cluster, Topic: topic.Name}) {
			m.partitions = len(topic.Replicas)
		}
	}
	if err := h.Scan(ctx, history.Visitor{Send: m.addSend}); err != nil {
		return move{}, err
	}

	err := h.Scan(ctx, history.Visitor{
		Poll:  func(p history.Poll) { m.addPoll(p, h.Clients[p.Client].Group) },
		Final: m.addFinal,
		FinalEnd: func(end history.FinalEnd) {
			if m.Mirrored.Holds(end.Partition) {
				m.copiesRead++
			}
		},
	})
	return m, err
}

func (m *move) addSend(s history.Send) {
	// A failback returns to the step before it, whose records the group may read again.
	if s.Sentinel || s.Partition.Topic != m.From.Topic {
		return
	}
	r := &movedRecord{
		leftBehind:   m.From.Holds(s.Partition) && s.Start < m.Moved,
		writtenAfter: m.To.Holds(s.Partition) && s.Start >= m.Moved,
	}
	if s.Outcome == history.Acked {
		r.acked = s.End
	}
	m.records[s.Value] = r
}

func (m *move) addPoll(p history.Poll, group string) {
	for _, polled := range p.Records {
		r := m.records[polled.Value]
		switch {
		case r == nil:
		case group == "" && m.Mirrored.Holds(p.Partition):
			r.arrived = cmp.Or(r.arrived, p.End)
		case group != m.Group:
		case p.End < m.Moved:
			r.readBefore = true
		case p.Partition.Cluster == m.To.Cluster:
			r.readAfter = true
			m.noteServed(p, r)
		}
	}
}

func (m *move) noteServed(p history.Poll, r *movedRecord) {
	if r.writtenAfter && r.acked > 0 && m.To.Holds(p.Partition) {
		m.servedAt[p.Partition.Index] = cmp.Or(m.servedAt[p.Partition.Index], max(p.End, r.acked))
	}
}

func (m *move) addFinal(f history.Final) {
	for _, stored := range f.Records {
		r := m.records[stored.Value]
		switch {
		case r == nil:
		case m.Mirrored.Holds(f.Partition):
			r.copied = true
		case m.From.Holds(f.Partition):
			r.partition, r.offset, r.stored = f.Partition.Index, stored.Offset, true
		}
	}
}

func (m move) copyIsComplete() bool { return m.partitions > 0 && m.copiesRead == m.partitions }

// lacks says that a record counts towards the recovery point.
func (m move) lacks(r *movedRecord) bool {
	if !r.leftBehind || r.acked == 0 {
		return false
	}
	onItsWay := r.acked <= m.Stopped && (r.arrived == 0 || r.arrived > m.Stopped)
	return !r.copied || (m.Loss == history.SimulatedLoss && onItsWay)
}

// Stranded is a run of records that a lost cluster still had when it came back, and that the other lacked.
type Stranded struct {
	Step string `json:"step"`
	history.Partition
	FirstOffset int64 `json:"first_offset"`
	LastOffset  int64 `json:"last_offset"`
	// Acked is how many of them were acknowledged. The producer never learnt the outcome of the others.
	Acked int64 `json:"acked"`
}

func (m move) stranded() (ranges []Stranded) {
	if m.Loss != history.RealLoss || !m.copyIsComplete() {
		return nil
	}
	records := slices.DeleteFunc(slices.Collect(maps.Values(m.records)), func(r *movedRecord) bool {
		return !r.leftBehind || !r.stored || r.copied
	})
	slices.SortFunc(records, func(a, b *movedRecord) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.offset, b.offset))
	})
	for i, r := range records {
		if i == 0 || records[i-1].partition != r.partition || records[i-1].offset+1 != r.offset {
			p := history.Partition{Cluster: m.From.Cluster, Topic: m.From.Topic, Index: r.partition}
			ranges = append(ranges, Stranded{Step: m.step, Partition: p, FirstOffset: r.offset})
		}
		last := &ranges[len(ranges)-1]
		last.LastOffset = r.offset
		if r.acked > 0 {
			last.Acked++
		}
	}
	return ranges
}

// Lag is how far the mirror was behind during one step, until the first cluster stopped serving.
// Times are in seconds of the run.
type Lag struct {
	Step     string
	From, To float64
	// Seconds has, for equal parts of that time, the greatest age of an acknowledged record that the copy lacked.
	Seconds []float64
}

func (m move) lag() Lag {
	const parts = 100
	lag := Lag{
		Step: m.step, From: text.InSeconds(m.Began), To: text.InSeconds(m.Stopped), Seconds: make([]float64, parts),
	}
	part := max(1, (m.Stopped-m.Began)/parts)
	for _, r := range m.records {
		if !r.leftBehind || r.acked == 0 {
			continue
		}
		arrived := min(cmp.Or(r.arrived, m.Stopped), m.Stopped)
		for i := max(0, (r.acked-m.Began)/part); i < parts && m.Began+i*part < arrived; i++ {
			until := min(arrived, m.Began+(i+1)*part)
			lag.Seconds[i] = max(lag.Seconds[i], text.InSeconds(until-r.acked))
		}
	}
	return lag
}
