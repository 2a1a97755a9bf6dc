package history

import (
	"encoding/binary"
	"math"
	"slices"
	"time"
)

// decoder reads the blocks that encoder writes. After the first malformed field it yields only zeros.
type decoder struct {
	rest      []byte
	malformed bool
	texts     []string
	last      Send
	buffer    []Record

	cluster string
	// keys belong to the next operation.
	keys []Key
	// metVersion2 says that some block had a cluster, a key, an accepted record or a resend.
	metVersion2 bool
}

// decode passes each operation of a block to v, and reports whether the block was well formed.
func (d *decoder) decode(payload []byte, v *Visitor) bool {
	d.rest = payload
	d.texts = append(d.texts[:0], "")
	d.last = Send{}
	d.cluster = ""
	for len(d.rest) > 0 {
		tag := d.rest[0]
		d.rest = d.rest[1:]
		switch tag {
		case tagCluster:
			d.cluster = d.text()
			d.metVersion2 = true
		case tagKeys:
			d.readKeys()
			d.metVersion2 = true
		default:
			d.operation(tag, v)
			d.keys = d.keys[:0]
		}
	}
	return !d.malformed && len(d.keys) == 0
}

func (d *decoder) operation(tag byte, v *Visitor) {
	switch tag {
	case tagSend, tagNextSend:
		d.send(tag, v.Send)
	case tagAccepted:
		d.metVersion2 = true
		visit(d, v.Accepted, Accepted{Value: d.int(), Time: d.time()})
	case tagResend:
		d.metVersion2 = true
		visit(d, v.Resend, Resend{Value: d.int(), First: d.int()})
	case tagFailedAttempt:
		visit(d, v.FailedAttempt, FailedAttempt{Time: d.time(), Broker: d.int32(), Error: d.text(), Cluster: d.cluster})
	case tagTxn:
		visit(d, v.Txn, Txn{ID: d.int(), Outcome: TxnOutcome(d.upTo(int(TxnAborted)))})
	case tagPoll:
		p := Poll{Client: d.int(), Partition: d.partition()}
		p.Start, p.End = d.span()
		p.Records, p.Keys = d.records(v.Poll != nil)
		visit(d, v.Poll, p)
	case tagSeek:
		visit(d, v.Seek, Seek{Client: d.int(), Partition: d.partition()})
	case tagCorrupt:
		visit(d, v.Corrupt, Corrupt{Partition: d.partition(), Offset: d.int()})
	case tagFinal:
		f := Final{Partition: d.partition()}
		f.Records, f.Keys = d.records(v.Final != nil)
		visit(d, v.Final, f)
	case tagFinalEnd:
		visit(d, v.FinalEnd, FinalEnd{Partition: d.partition(), Count: d.int()})
	case tagBounds:
		b := Bounds{Partition: d.partition()}
		b.Since, b.Time = d.span()
		b.LogStart = d.int()
		b.LastStable = d.int()
		b.HighWatermark = d.int()
		visit(d, v.Bounds, b)
	case tagCommit:
		c := Commit{Group: d.text(), Partition: d.partition(), Offset: d.int(), Outcome: d.outcome(), Txn: d.int()}
		c.Start, c.End = d.span()
		visit(d, v.Commit, c)
	case tagCommitted:
		c := Committed{Group: d.text(), Partition: d.partition(), Offset: d.int(), Final: d.flag()}
		c.Start, c.End = d.span()
		visit(d, v.Committed, c)
	case tagProcessed:
		p := Processed{Group: d.text(), Partition: d.partition(), Time: d.time(), Txn: d.int()}
		p.Records, _ = d.records(v.Processed != nil)
		visit(d, v.Processed, p)
	case tagReplicaLog:
		l := ReplicaLog{Partition: d.partition(), Node: d.int32(), From: d.int(), Below: d.int(), Spans: d.spans()}
		visit(d, v.ReplicaLog, l)
	default:
		d.fail()
	}
}

func visit[Op any](d *decoder, fn func(Op), op Op) {
	if fn != nil && !d.malformed {
		fn(op)
	}
}

func (d *decoder) send(tag byte, fn func(Send)) {
	s := &d.last
	if tag == tagSend {
		s.Partition = d.partition()
		s.Client = d.int()
		s.Outcome = d.outcome()
		s.Txn = d.int()
		s.Broker = d.int32()
		s.Sentinel = d.flag()
		s.Error = d.text()
	}
	s.Key = Key{}
	if keys := d.keysOf(1); keys != nil {
		s.Key = keys[0]
	}
	if fn == nil {
		d.skip(5)
		return
	}
	s.Value += d.int()
	s.Offset += d.int()
	s.Start += d.time()
	s.End += d.time()
	s.Late += d.time()
	if !d.malformed {
		fn(*s)
	}
}

// skip passes over n varints, each of which ends in a byte below 0x80.
func (d *decoder) skip(n int) {
	for i, b := range d.rest {
		n -= int(^b >> 7)
		if n == 0 {
			d.rest = d.rest[i+1:]
			return
		}
	}
	d.fail()
}

func (d *decoder) fail() {
	d.malformed = true
	d.rest = nil
}

func (d *decoder) int() int64 {
	// Most fields are small differences, which take one byte.
	if len(d.rest) > 0 && d.rest[0] < 0x80 {
		zigzag := int64(d.rest[0])
		d.rest = d.rest[1:]
		return zigzag>>1 ^ -(zigzag & 1)
	}
	v, n := binary.Varint(d.rest)
	if n <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

func (d *decoder) upTo(limit int) int {
	v := d.int()
	if v < 0 || v > int64(limit) {
		d.fail()
		return 0
	}
	return int(v)
}

// count reads how many items follow. Each takes a byte at least, so a false count cannot cost much memory.
func (d *decoder) count() int {
	n := d.upTo(len(d.rest))
	if n > len(d.rest) {
		d.fail()
		return 0
	}
	return n
}

func (d *decoder) int32() int32        { return int32(d.int()) }
func (d *decoder) flag() bool          { return d.upTo(1) == 1 }
func (d *decoder) outcome() Outcome    { return Outcome(d.upTo(int(Refused))) }
func (d *decoder) time() time.Duration { return time.Duration(d.int()) }

func (d *decoder) partition() Partition {
	return Partition{Topic: d.text(), Index: d.int32(), Cluster: d.cluster}
}

func (d *decoder) span() (start, end time.Duration) {
	start = d.time()
	return start, start + d.time()
}

func (d *decoder) text() string {
	number := d.upTo(len(d.texts))
	if number == len(d.texts) {
		n := d.count()
		d.texts = append(d.texts, string(d.rest[:n]))
		d.rest = d.rest[n:]
	}
	return d.texts[number]
}

func (d *decoder) readKeys() {
	d.keys = d.keys[:0]
	for range d.upTo(min(maxRecords, len(d.rest))) {
		id := d.int()
		if id == math.MinInt64 {
			d.fail()
		}
		d.keys = append(d.keys, Key{ID: max(id, -id), Tombstone: id < 0})
	}
}

// keysOf returns the keys of an operation with n records, or nil if it has none.
func (d *decoder) keysOf(n int) []Key {
	if len(d.keys) == 0 {
		return nil
	}
	if len(d.keys) != n {
		d.fail()
	}
	return d.keys
}

// records returns slices that are valid until the next operation. It skips the records unless they are wanted.
func (d *decoder) records(wanted bool) ([]Record, []Key) {
	n := d.upTo(maxRecords)
	keys := d.keysOf(n)
	if n == 0 {
		return nil, nil
	}
	if !wanted {
		d.skip(2 * n)
		return nil, nil
	}
	d.buffer = slices.Grow(d.buffer[:0], n)[:n]
	var last Record
	for i := range d.buffer {
		last.Offset += d.int()
		last.Value += d.int()
		d.buffer[i] = last
	}
	return d.buffer, keys
}

func (d *decoder) spans() []Span {
	var spans []Span
	for n := d.count(); n > 0 && !d.malformed; n-- {
		spans = append(spans, Span{First: d.int(), Last: d.int(), Digest: uint64(d.int())})
	}
	return spans
}
