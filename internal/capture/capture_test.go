package capture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

var t1 = history.Partition{Topic: "t", Index: 1}

func inEachVersion(t *testing.T, key kmsg.Key, test func(w *wire, version int16)) {
	for version := range key.Request().MaxVersion() + 1 {
		t.Run(fmt.Sprint(key.Name(), version), func(t *testing.T) { test(newWire(t), version) })
	}
}

func (w *wire) want(got ...any) func(want ...any) {
	return func(want ...any) {
		w.Helper()
		if fmt.Sprintln(got...) != fmt.Sprintln(want...) {
			w.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestEveryVersionOfProduceAndFetch(t *testing.T) {
	inEachVersion(t, kmsg.Produce, func(w *wire, version int16) {
		w.exchange(version, produceOf(batchOf(0, 0, "a", "b")), producedAt(40, 0))
		p := w.produced(1)[0]
		w.want(p.Partition, p.IDs, p.Outcome, p.Offset, p.Acks, p.Producer, p.Sequence, p.Broker)(
			t1, "[a b]", history.Acked, 40, "all", Producer{9, 3}, 4, 2)
	})
	inEachVersion(t, kmsg.Fetch, func(w *wire, version int16) {
		w.exchange(version, fetchFrom(41), fetchedOf(batchOf(1, 40, "a", "b", "c")))
		w.exchange(version, fetchFrom(43), fetchedOf(append(batchOf(0, 43, "d"), batchOf(0, 44, "cut")[:30]...)))
		w.exchange(version, fetchFrom(43), fetchedOf(batchOf(0, 43, "d")))
		f := all(w, 3, func(o Observation) *Fetch { return o.Fetch })
		w.want(f[0].Partition, f[0].IDs, f[0].Offsets, f[1].IDs)(t1, "[b c]", "[41 42]", "[d]")
		w.want(f[0].Continues, f[1].Continues, f[2].Continues)(false, true, false)
	})
}

func TestEveryVersionOfCommitsAndTransactions(t *testing.T) {
	commit := func(o Observation) *Commit { return o.Commit }
	inEachVersion(t, kmsg.OffsetCommit, func(w *wire, version int16) {
		w.exchange(version, &kmsg.OffsetCommitRequest{Group: "g", Topics: []kmsg.OffsetCommitRequestTopic{{
			Topic: "t", TopicID: topicID,
			Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: 1, Offset: 8}},
		}}}, &kmsg.OffsetCommitResponse{Topics: []kmsg.OffsetCommitResponseTopic{{
			Topic: "t", TopicID: topicID, Partitions: []kmsg.OffsetCommitResponseTopicPartition{{Partition: 1}},
		}}})
		c := all(w, 1, commit)[0]
		w.want(c.Group, c.Partition, c.Offset, c.Outcome, c.Producer.ID)("g", t1, 8, history.Acked, history.None)
	})
	inEachVersion(t, kmsg.TxnOffsetCommit, func(w *wire, version int16) {
		w.exchange(version, &kmsg.TxnOffsetCommitRequest{
			Group: "g", ProducerID: 9, ProducerEpoch: 3, Topics: []kmsg.TxnOffsetCommitRequestTopic{{
				Topic: "t", TopicID: topicID,
				Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Partition: 1, Offset: 8}},
			}},
		}, &kmsg.TxnOffsetCommitResponse{Topics: []kmsg.TxnOffsetCommitResponseTopic{{
			Topic: "t", TopicID: topicID, Partitions: []kmsg.TxnOffsetCommitResponseTopicPartition{{Partition: 1}},
		}}})
		c := all(w, 1, commit)[0]
		w.want(c.Group, c.Partition, c.Offset, c.Outcome, c.Producer)("g", t1, 8, history.Acked, Producer{9, 3})
	})
	inEachVersion(t, kmsg.OffsetFetch, func(w *wire, version int16) {
		w.exchange(version, &kmsg.OffsetFetchRequest{Group: "g"}, &kmsg.OffsetFetchResponse{
			Topics: []kmsg.OffsetFetchResponseTopic{{
				Topic: "t", Partitions: []kmsg.OffsetFetchResponseTopicPartition{{Partition: 1, Offset: 8}},
			}},
			Groups: []kmsg.OffsetFetchResponseGroup{{Group: "g", Topics: []kmsg.OffsetFetchResponseGroupTopic{{
				Topic: "t", TopicID: topicID,
				Partitions: []kmsg.OffsetFetchResponseGroupTopicPartition{{Partition: 1, Offset: 8}},
			}}}},
		})
		c := all(w, 1, func(o Observation) *history.Committed { return o.Committed })[0]
		w.want(c.Group, c.Partition, c.Offset)("g", t1, 8)
	})
	inEachVersion(t, kmsg.EndTxn, func(w *wire, version int16) {
		w.exchange(version, &kmsg.EndTxnRequest{ProducerID: 9, ProducerEpoch: 3, Commit: true}, &kmsg.EndTxnResponse{})
		w.exchange(version, &kmsg.EndTxnRequest{}, &kmsg.EndTxnResponse{ErrorCode: kerr.ProducerFenced.Code})
		e := all(w, 2, func(o Observation) *TxnRequest { return o.Txn })
		w.want(e[0].Action, e[0].Outcome, e[0].Producer, e[1].Action, e[1].Outcome)(
			TxnCommit, history.Acked, Producer{9, 3}, TxnAbort, history.Unknown)
	})
}

func TestEveryFormatAndCodecGivesTheDigestsOfARead(t *testing.T) {
	read := IDSource{part: "value"}.Identify(&kgo.Record{Value: []byte("a")}, &kgo.Record{Value: []byte("b")})
	for magic := range int8(3) {
		for codec, name := range []string{"", "gzip", "snappy", "lz4", "zstd"} {
			records := append(messageOf(magic, 0, []byte("a")), messageOf(magic, 0, []byte("b"))...)
			if magic == 2 {
				records = batchOf(int8(codec), 0, "a", "b")
			} else if codec != 0 {
				records = messageOf(magic, int8(codec), compress(int8(codec), records))
			}
			w := newWire(t)
			w.exchange(2, produceOf(records), producedAt(0, 0))
			p := w.produced(1)[0]
			w.want(magic, p.Records, p.Compression)(magic, read, name)
		}
	}
}

func TestOpenRequestsInAnyPiecesGetTheirOwnOutcomes(t *testing.T) {
	request := requestFrame(9, produceOf(batchOf(0, 0, "a")))
	for _, size := range []int{1, 7, len(request) + 5, 4 * len(request)} {
		w := newWire(t)
		for piece := range slices.Chunk(bytes.Repeat(request, 4), size) {
			w.want(w.conn.Write(piece))(len(piece), nil)
		}
		w.pass(nil, slices.Concat(replyFrame(9, producedAt(5, 0)),
			replyFrame(9, producedAt(-1, kerr.NotEnoughReplicas.Code)),
			replyFrame(9, producedAt(-1, kerr.NotLeaderForPartition.Code))))
		w.want(w.capture.WaitsSince(100))(true)
		w.want(w.conn.Close(), w.capture.WaitsSince(100))(nil, false)
		p := w.produced(4)
		w.want(p[0].Offset, p[0].Outcome, p[1].Outcome, p[2].Outcome, p[3].Outcome, p[3].Error)(
			5, history.Acked, history.Refused, history.Unknown, history.Unknown, "no reply")
	}
}

func TestWhatCannotBeReadIsPassedOnAndReported(t *testing.T) {
	unknownID := produceOf(batchOf(0, 0, "a"))
	unknownID.Topics[0].TopicID = [16]byte{8}
	for problem, frames := range map[string][2][]byte{
		"key 999":             {sized([]byte{3, 231, 0, 0, 0, 0, 0, 1, 0, 0, 42}), sized([]byte{0, 0, 0, 1, 9})},
		"version 99":          {requestFrame(99, produceOf(nil))},
		"no valid header":     {sized([]byte{1})},
		"cut short":           {requestFrame(9, produceOf([]byte("short")))},
		"more than one batch": {requestFrame(9, produceOf(bytes.Repeat(batchOf(0, 0, "a"), 2)))},
		"no metadata":         {requestFrame(13, unknownID)},
		"a reply of":          {requestFrame(9, produceOf(batchOf(0, 0, "a"))), sized([]byte{0, 0, 0, 1, 0, 9})},
	} {
		w := newWire(t)
		w.pass(frames[0], frames[1])
		if !slices.ContainsFunc(w.seen, func(o Observation) bool { return strings.Contains(o.Undecoded, problem) }) {
			t.Errorf("nothing says %q in %+v", problem, w.seen)
		}
	}
}

func TestAFrameOverTheLimitAndTLSAreRefused(t *testing.T) {
	for start, want := range map[string]error{
		"\x06\x40\x00\x01": kafkawire.ErrTooLarge, "\x16\x03\x01\x02": kafkawire.ErrTLS,
	} {
		w := newWire(t)
		_, err := w.conn.Write([]byte(start))
		w.want(errors.Is(err, want), w.seen[0].Undecoded)(true, want.Error()+", so its connection was closed")
	}
}

func TestEachKindOfID(t *testing.T) {
	record := &kgo.Record{
		Key: []byte("k"), Value: []byte(`{"s":"x","n":12,"a.b":1,"o":{"id":"in"}}`),
		Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("old")}, {Key: "h", Value: []byte("new")}},
	}
	for flag, want := range map[string]string{
		"": "", "key": "k", "value": string(record.Value), "header:h": "new", "header:absent": "",
		"json:s": "x", "json:n": "12", "json:a.b": "1", "json:o.id": "in", "json:o.absent": "",
	} {
		source, err := ParseIDSource(flag)
		if got := source.Identify(record).ID(0); err != nil || got != want {
			t.Errorf("--id %s gives %q (%v), want %q", flag, got, err, want)
		}
	}
	for _, flag := range []string{"json", "header:", "key:x", "offset"} {
		if _, err := ParseIDSource(flag); err == nil {
			t.Errorf("--id %s was taken", flag)
		}
	}
}

func TestTheSpoolGivesBackWhatWasObserved(t *testing.T) {
	w := newWire(t)
	w.exchange(9, produceOf(batchOf(0, 0, "a", "")), producedAt(0, 0))
	spool, err := NewSpool()
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range w.seen {
		spool.Add(o)
	}
	var got []Observation
	w.want(spool.Scan(func(o Observation) { got = append(got, o) }), spool.Close())(nil, nil)
	w.want(reflect.DeepEqual(got, w.seen))(true)
}

func FuzzRequests(f *testing.F) {
	for codec := range int8(5) {
		f.Add(requestFrame(13, produceOf(batchOf(codec, 0, "a", "b")))[4:])
		f.Add(requestFrame(2, produceOf(messageOf(1, codec, compress(codec, messageOf(1, 0, []byte("a"))))))[4:])
	}
	for key := range int16(kmsg.MaxKey + 1) {
		if request := kmsg.RequestForKey(key); request != nil && key != kmsg.ControlledShutdown.Int16() {
			f.Add(requestFrame(request.MaxVersion(), request)[4:])
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		w := newWire(t)
		w.pass(sized(body), nil)
		w.want(w.conn.Close(), w.capture.WaitsSince(100))(nil, false)
	})
}

func FuzzReplies(f *testing.F) {
	requests := []kmsg.Request{
		produceOf(batchOf(0, 0, "a")), fetchFrom(0), &kmsg.MetadataRequest{}, &kmsg.OffsetFetchRequest{},
		&kmsg.OffsetCommitRequest{}, &kmsg.TxnOffsetCommitRequest{}, &kmsg.EndTxnRequest{},
	}
	for i, request := range requests {
		f.Add(uint8(i), uint8(3), replyFrame(3, request.ResponseKind())[8:])
	}
	f.Add(uint8(0), uint8(13), replyFrame(13, producedAt(4, 0))[8:])
	f.Add(uint8(1), uint8(13), replyFrame(13, fetchedOf(batchOf(1, 0, "a")))[8:])
	f.Add(uint8(1), uint8(2), replyFrame(2, fetchedOf(messageOf(1, 0, []byte("a"))))[8:])
	f.Fuzz(func(t *testing.T, kind, version uint8, body []byte) {
		w, request := newWire(t), requests[int(kind)%len(requests)]
		frame := requestFrame(int16(version)%(request.MaxVersion()+1), request)
		w.pass(frame, sized(append([]byte{0, 0, 0, 1}, body...)))
		_, err := w.conn.Read(make([]byte, 1))
		w.want(err, w.capture.WaitsSince(100))(io.EOF, false)
	})
}
