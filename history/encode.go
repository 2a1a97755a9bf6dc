package history

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"
)

// Each operation in a block is a tag, then its fields as zigzag varints. Blocks decode on their own.
const (
	tagClosed byte = iota
	tagSend
	tagFailedAttempt
	tagTxn
	tagPoll
	tagSeek
	tagCorrupt
	tagFinal
	tagFinalEnd
	tagBounds
	tagCommit
	tagCommitted
	tagProcessed
	tagReplicaLog
	// tagNextSend is a send that differs from the one before only in its value, offset and times.
	tagNextSend

	// The remaining tags are new in version 2. A history that needs only version 1 has none of them.

	// tagCluster names the cluster of the operations that follow it in the block.
	tagCluster
	// tagKeys holds the keys of the next operation's records. A tombstone is stored as its key's ID, negated.
	tagKeys
	tagAccepted
	tagResend
)

const (
	maxErrorBytes = 1024
	// maxRecords is the most records in one stored operation. A longer read is stored as several.
	maxRecords = 1 << 16
)

// encoder builds one block.
type encoder struct {
	block   []byte
	texts   map[string]int64
	last    Send
	cluster string
}

// reset starts a new block in buffer.
func (e *encoder) reset(buffer []byte) {
	if e.texts == nil {
		e.texts = map[string]int64{}
	}
	clear(e.texts)
	e.block = slices.Grow(buffer[:0], headerBytes)[:headerBytes]
	e.last = Send{}
	e.cluster = ""
}

func (e *encoder) empty() bool { return len(e.block) == headerBytes }
func (e *encoder) full() bool  { return len(e.block) >= blockBytes }

func (e *encoder) tag(t byte) { e.block = append(e.block, t) }

// begin starts an operation in a cluster.
func (e *encoder) begin(tag byte, cluster string) {
	if cluster != e.cluster {
		e.tag(tagCluster)
		e.text(cluster)
		e.cluster = cluster
	}
	e.tag(tag)
}

func (e *encoder) ints(values ...int64) {
	block := e.block
	for _, v := range values {
		block = binary.AppendVarint(block, v)
	}
	e.block = block
}

func (e *encoder) span(start, end time.Duration) { e.ints(int64(start), int64(end-start)) }

func (e *encoder) flag(set bool) {
	if set {
		e.ints(1)
	} else {
		e.ints(0)
	}
}

// text writes a string's number in the block, followed by the string itself on its first use. Zero is "".
func (e *encoder) text(s string) {
	number, known := e.texts[s]
	if known || s == "" {
		e.ints(number)
		return
	}
	number = int64(len(e.texts) + 1)
	e.texts[s] = number
	e.ints(number, int64(len(s)))
	e.block = append(e.block, s...)
}

func (e *encoder) errorText(s string) {
	if len(s) > maxErrorBytes {
		s = strings.ToValidUTF8(s[:maxErrorBytes], "")
	}
	e.text(s)
}

func (e *encoder) partition(p Partition) {
	e.text(p.Topic)
	e.ints(int64(p.Index))
}

func (e *encoder) records(records []Record) {
	e.ints(int64(len(records)))
	var last Record
	for _, r := range records {
		e.ints(r.Offset-last.Offset, r.Value-last.Value)
		last = r
	}
}

// keys writes the keys of the next operation, unless none of its records has one.
func (e *encoder) keys(keys ...Key) {
	if !anyKey(keys) {
		return
	}
	e.tag(tagKeys)
	e.ints(int64(len(keys)))
	for _, key := range keys {
		if key.Tombstone {
			e.ints(-key.ID)
		} else {
			e.ints(key.ID)
		}
	}
}

func anyKey(keys []Key) bool {
	return slices.ContainsFunc(keys, func(key Key) bool { return key.ID != 0 })
}

// inParts calls fn with at most maxRecords records at a time, and once if there are none.
// The keys of a part are nil, or as many as its records.
func inParts(records []Record, keys []Key, fn func([]Record, []Key)) {
	if len(keys) > 0 && len(keys) < len(records) {
		keys = slices.Concat(keys, make([]Key, len(records)-len(keys)))
	}
	if len(records) == 0 {
		fn(nil, nil)
	}
	for start := 0; start < len(records); start += maxRecords {
		end := min(start+maxRecords, len(records))
		if len(keys) == 0 {
			fn(records[start:end], nil)
		} else {
			fn(records[start:end], keys[start:end])
		}
	}
}

func (e *encoder) send(s *Send) {
	if s.Key.ID != 0 {
		e.keys(s.Key)
	}
	last := &e.last
	if s.Client == last.Client && s.Partition == last.Partition && s.Outcome == last.Outcome &&
		s.Txn == last.Txn && s.Broker == last.Broker && s.Sentinel == last.Sentinel && s.Error == last.Error {
		e.tag(tagNextSend)
	} else {
		e.begin(tagSend, s.Partition.Cluster)
		e.partition(s.Partition)
		e.ints(s.Client, int64(s.Outcome), s.Txn, int64(s.Broker))
		e.flag(s.Sentinel)
		e.errorText(s.Error)
	}
	e.ints(s.Value-last.Value, s.Offset-last.Offset,
		int64(s.Start-last.Start), int64(s.End-last.End), int64(s.Late-last.Late))
	*last = *s
}

func (e *encoder) accepted(a Accepted) {
	e.tag(tagAccepted)
	e.ints(a.Value, int64(a.Time))
}

func (e *encoder) resend(r Resend) {
	e.tag(tagResend)
	e.ints(r.Value, r.First)
}

func (e *encoder) failedAttempt(a FailedAttempt) {
	e.begin(tagFailedAttempt, a.Cluster)
	e.ints(int64(a.Time), int64(a.Broker))
	e.errorText(a.Error)
}

func (e *encoder) txn(t Txn) {
	e.tag(tagTxn)
	e.ints(t.ID, int64(t.Outcome))
}

func (e *encoder) poll(p Poll) {
	e.keys(p.Keys...)
	e.begin(tagPoll, p.Partition.Cluster)
	e.ints(p.Client)
	e.partition(p.Partition)
	e.span(p.Start, p.End)
	e.records(p.Records)
}

func (e *encoder) seek(s Seek) {
	e.begin(tagSeek, s.Partition.Cluster)
	e.ints(s.Client)
	e.partition(s.Partition)
}

func (e *encoder) corrupt(c Corrupt) {
	e.begin(tagCorrupt, c.Partition.Cluster)
	e.partition(c.Partition)
	e.ints(c.Offset)
}

func (e *encoder) final(f Final) {
	e.keys(f.Keys...)
	e.begin(tagFinal, f.Partition.Cluster)
	e.partition(f.Partition)
	e.records(f.Records)
}

func (e *encoder) finalEnd(f FinalEnd) {
	e.begin(tagFinalEnd, f.Partition.Cluster)
	e.partition(f.Partition)
	e.ints(f.Count)
}

func (e *encoder) bounds(b Bounds) {
	e.begin(tagBounds, b.Partition.Cluster)
	e.partition(b.Partition)
	e.span(b.Since, b.Time)
	e.ints(b.LogStart, b.LastStable, b.HighWatermark)
}

func (e *encoder) commit(c Commit) {
	e.begin(tagCommit, c.Partition.Cluster)
	e.text(c.Group)
	e.partition(c.Partition)
	e.ints(c.Offset, int64(c.Outcome), c.Txn)
	e.span(c.Start, c.End)
}

func (e *encoder) committed(c Committed) {
	e.begin(tagCommitted, c.Partition.Cluster)
	e.text(c.Group)
	e.partition(c.Partition)
	e.ints(c.Offset)
	e.flag(c.Final)
	e.span(c.Start, c.End)
}

func (e *encoder) processed(p Processed) {
	e.begin(tagProcessed, p.Partition.Cluster)
	e.text(p.Group)
	e.partition(p.Partition)
	e.ints(int64(p.Time), p.Txn)
	e.records(p.Records)
}

func (e *encoder) replicaLog(l ReplicaLog) {
	e.begin(tagReplicaLog, l.Partition.Cluster)
	e.partition(l.Partition)
	e.ints(int64(l.Node), l.From, l.Below, int64(len(l.Spans)))
	for _, s := range l.Spans {
		e.ints(s.First, s.Last, int64(s.Digest))
	}
}
