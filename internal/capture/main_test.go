package capture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var topicID = [16]byte{7}

// brokerSide keeps what is written to it, and gives the replies that a test has put in.
type brokerSide struct {
	net.Conn
	requests, replies bytes.Buffer
}

func (b *brokerSide) Write(p []byte) (int, error) { return b.requests.Write(p) }
func (b *brokerSide) Read(p []byte) (int, error)  { return b.replies.Read(p) }
func (b *brokerSide) Close() error                { return nil }

// wire is a captured connection on which the topic "t" is judged, and its ID is known.
type wire struct {
	*testing.T
	capture *Capture
	conn    net.Conn
	broker  brokerSide
	seen    []Observation
}

func newWire(t *testing.T) *wire {
	w := &wire{T: t}
	var now time.Duration
	w.capture = New(Config{
		Topics: map[string]IDSource{"t": {part: "value"}}, InputTopic: "t",
		Now:     func() time.Duration { now++; return now },
		Observe: func(o Observation) { w.seen = append(w.seen, o) },
	})
	w.conn = w.capture.Wrap(&w.broker, 2, false)
	w.exchange(12, &kmsg.MetadataRequest{},
		&kmsg.MetadataResponse{Topics: []kmsg.MetadataResponseTopic{{Topic: new("t"), TopicID: topicID}}})
	return w
}

// requestFrame gives every request the same correlation ID, as Kafka allows.
func requestFrame(version int16, request kmsg.Request) []byte {
	request.SetVersion(version)
	return kmsg.NewRequestFormatter(kmsg.FormatterClientID("orders")).AppendRequest(nil, request, 1)
}

func replyFrame(version int16, reply kmsg.Response) []byte {
	reply.SetVersion(version)
	header := []byte{0, 0, 0, 1}
	if reply.IsFlexible() {
		header = append(header, 0)
	}
	return sized(reply.AppendTo(header))
}

func sized(body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

// pass sends requests and then replies, and checks that both arrive unchanged.
func (w *wire) pass(requests, replies []byte) {
	w.Helper()
	w.broker.requests.Reset()
	if _, err := w.conn.Write(requests); err != nil || !bytes.Equal(w.broker.requests.Bytes(), requests) {
		w.Fatalf("the broker got %x (%v), want %x", w.broker.requests.Bytes(), err, requests)
	}
	w.broker.replies.Write(replies)
	if got, err := io.ReadAll(w.conn); err != nil || !bytes.Equal(got, replies) {
		w.Fatalf("the client got %x (%v), want %x", got, err, replies)
	}
}

func (w *wire) exchange(version int16, request kmsg.Request, reply kmsg.Response) {
	w.Helper()
	w.pass(requestFrame(version, request), replyFrame(version, reply))
}

// all returns the observations of one kind, and fails if anything was not decoded.
func all[T any](w *wire, count int, field func(Observation) *T) []*T {
	w.Helper()
	var found []*T
	for _, o := range w.seen {
		if o.Undecoded != "" {
			w.Fatal(o.Undecoded)
		}
		if field(o) != nil {
			found = append(found, field(o))
		}
	}
	if len(found) != count {
		w.Fatalf("there are %d of %T, want %d", len(found), found, count)
	}
	return found
}

func (w *wire) produced(count int) []*Produce {
	w.Helper()
	return all(w, count, func(o Observation) *Produce { return o.Produce })
}

func compress(codec int8, data []byte) []byte {
	if codec == 0 {
		return data
	}
	codecs := []kgo.CompressionCodec{
		1: kgo.GzipCompression(), 2: kgo.SnappyCompression(), 3: kgo.Lz4Compression(), 4: kgo.ZstdCompression(),
	}
	compressor, _ := kgo.DefaultCompressor(codecs[codec])
	compressed, _ := compressor.Compress(new(bytes.Buffer), data)
	return compressed
}

// batchOf returns a batch in format 2, from producer 9 in epoch 3.
func batchOf(codec int8, offset int64, values ...string) []byte {
	var records []byte
	for i, value := range values {
		record := kmsg.Record{OffsetDelta: int32(i), Value: []byte(value)}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		records = record.AppendTo(records)
	}
	batch := kmsg.RecordBatch{
		FirstOffset: offset, Magic: 2, Attributes: int16(codec), LastOffsetDelta: int32(len(values) - 1),
		ProducerID: 9, ProducerEpoch: 3, FirstSequence: 4, NumRecords: int32(len(values)),
		Records: compress(codec, records),
	}
	batch.Length = int32(len(batch.AppendTo(nil)) - lengthEnd)
	batch.CRC = int32(crc32.Checksum(batch.AppendTo(nil)[21:], crc32.MakeTable(crc32.Castagnoli)))
	return batch.AppendTo(nil)
}

// messageOf returns a message in format 0 or 1.
func messageOf(magic, codec int8, value []byte) []byte {
	data := (&kmsg.MessageV0{Attributes: codec, Value: value}).AppendTo(nil)
	if magic == 1 {
		data = (&kmsg.MessageV1{Magic: 1, Attributes: codec, Value: value}).AppendTo(nil)
	}
	binary.BigEndian.PutUint32(data[lengthAt:], uint32(len(data)-lengthEnd))
	binary.BigEndian.PutUint32(data[lengthEnd:], crc32.ChecksumIEEE(data[magicAt:]))
	return data
}

func produceOf(records []byte) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Acks: -1, Topics: []kmsg.ProduceRequestTopic{{
		Topic: "t", TopicID: topicID, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: 1, Records: records}},
	}}}
}

func producedAt(offset int64, code int16) *kmsg.ProduceResponse {
	return &kmsg.ProduceResponse{Topics: []kmsg.ProduceResponseTopic{{
		Topic: "t", TopicID: topicID,
		Partitions: []kmsg.ProduceResponseTopicPartition{{Partition: 1, BaseOffset: offset, ErrorCode: code}},
	}}}
}

func fetchFrom(offset int64) *kmsg.FetchRequest {
	return &kmsg.FetchRequest{Topics: []kmsg.FetchRequestTopic{{
		Topic: "t", TopicID: topicID,
		Partitions: []kmsg.FetchRequestTopicPartition{{Partition: 1, FetchOffset: offset}},
	}}}
}

func fetchedOf(records []byte) *kmsg.FetchResponse {
	return &kmsg.FetchResponse{Topics: []kmsg.FetchResponseTopic{{
		Topic: "t", TopicID: topicID,
		Partitions: []kmsg.FetchResponseTopicPartition{{Partition: 1, RecordBatches: records}},
	}}}
}
