package history

import (
	"encoding/binary"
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
}

// decode hands each operation of a block to v, and reports whether the block was well formed.
func (d *decoder) decode(payload []byte, v *Visitor) bool {
	d.rest, d.texts, d.last = payload, append(d.texts[:0], ""), Send{}
	for len(d.rest) > 0 {
		tag := d.rest[0]
		d.rest = d.rest[1:]
		d.operation(tag, v)
	}
	return !d.malformed
}

func (d *decoder) operation(tag byte, v *Visitor) {
	switch tag {
	case tagSend, tagNextSend:
		d.send(tag, v.Send)
	case tagFailedAttempt:
		visit(d, v.FailedAttempt, FailedAttempt{Time: d.time(), Broker: d.int32(), Error: d.text()})
	case tagTxn:
		visit(d, v.Txn, Txn{ID: d.int(), Outcome: TxnOutcome(d.upTo(int(TxnAborted)))})
	case tagPoll:
		p := Poll{Client: d.int(), Partition: d.partition()}
		p.Start, p.End = d.span()
		p.Records = d.records(v.Poll != nil)
		visit(d, v.Poll, p)
	case tagSeek:
		visit(d, v.Seek, Seek{Client: d.int(), Partition: d.partition()})
	case tagCorrupt:
		visit(d, v.Corrupt, Corrupt{Partition: d.partition(), Offset: d.int()})
	case tagFinal:
		visit(d, v.Final, Final{Partition: d.partition(), Records: d.records(v.Final != nil)})
	case tagFinalEnd:
		visit(d, v.FinalEnd, FinalEnd{Partition: d.partition(), Count: d.int()})
	case tagBounds:
		b := Bounds{Partition: d.partition()}
		b.Since, b.Time = d.span()
		b.LogStart, b.LastStable, b.HighWatermark = d.int(), d.int(), d.int()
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
		visit(d, v.Processed, Processed{Group: d.text(), Partition: d.partition(), Time: d.time(), Txn: d.int(), Records: d.records(v.Processed != nil)})
	case tagReplicaLog:
		visit(d, v.ReplicaLog, ReplicaLog{Partition: d.partition(), Node: d.int32(), From: d.int(), Below: d.int(), Spans: d.spans()})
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
		s.Partition, s.Client, s.Outcome, s.Txn, s.Broker = d.partition(), d.int(), d.outcome(), d.int(), d.int32()
		s.Sentinel, s.Error = d.flag(), d.text()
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
		if n -= int(^b >> 7); n == 0 {
			d.rest = d.rest[i+1:]
			return
		}
	}
	d.fail()
}

func (d *decoder) fail() { d.malformed, d.rest = true, nil }

func (d *decoder) int() int64 {
	if len(d.rest) > 0 && d.rest[0] < 0x80 { // most fields are small steps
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

func (d *decoder) int32() int32         { return int32(d.int()) }
func (d *decoder) flag() bool           { return d.upTo(1) == 1 }
func (d *decoder) outcome() Outcome     { return Outcome(d.upTo(int(Refused))) }
func (d *decoder) time() time.Duration  { return time.Duration(d.int()) }
func (d *decoder) partition() Partition { return Partition{Topic: d.text(), Index: d.int32()} }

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

func (d *decoder) records(wanted bool) []Record {
	n := d.upTo(maxRecords)
	if n == 0 {
		return nil
	}
	if !wanted {
		d.skip(2 * n)
		return nil
	}
	d.buffer = slices.Grow(d.buffer[:0], n)[:n]
	var last Record
	for i := range d.buffer {
		last.Offset += d.int()
		last.Value += d.int()
		d.buffer[i] = last
	}
	return d.buffer
}

func (d *decoder) spans() []Span {
	var spans []Span
	for n := d.count(); n > 0 && !d.malformed; n-- {
		spans = append(spans, Span{First: d.int(), Last: d.int(), Digest: uint64(d.int())})
	}
	return spans
}
