package capture

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
)

// Every format of a batch starts with an offset and the length of the rest, and has its magic byte in the same place.
const (
	lengthAt    = 8
	lengthEnd   = 12
	magicAt     = 16
	codecBits   = 0x07
	recordBatch = 2
)

var (
	codecNames   = [codecBits + 1]string{1: "gzip", 2: "snappy", 3: "lz4", 4: "zstd"}
	decompressor = kgo.DefaultDecompressor()
	errCutShort  = errors.New("a batch is cut short")
)

// decodeBatch reads one partition's part of a produce request.
func decodeBatch(data []byte, source IDSource) (*Produce, error) {
	batch := &Produce{Producer: Producer{ID: history.None}, Offset: history.None}
	if len(data) <= magicAt {
		return nil, errCutShort
	}
	if data[magicAt] < recordBatch {
		return batch, batch.addMessages(data, source)
	}
	if data[magicAt] > recordBatch {
		return nil, fmt.Errorf("a batch has the unknown format %d", data[magicAt])
	}
	return batch, batch.addRecordBatch(data, source)
}

func (p *Produce) addRecordBatch(data []byte, source IDSource) error {
	var header kmsg.RecordBatch
	if err := header.ReadFrom(data); err != nil {
		return err
	}
	if int(header.Length) != len(data)-lengthEnd {
		return errors.New("a partition has more than one batch")
	}
	p.Producer, p.Sequence = Producer{header.ProducerID, header.ProducerEpoch}, header.FirstSequence
	rest, err := p.decompress(header.Records, int8(header.Attributes&codecBits))
	if err != nil {
		return err
	}
	p.Digests = make([]uint64, 0, max(0, min(int(header.NumRecords), len(rest))))
	var record kmsg.Record
	for len(rest) > 0 {
		length, prefix := binary.Varint(rest)
		if prefix <= 0 || length < 0 || length > int64(len(rest)-prefix) {
			return errCutShort
		}
		end := prefix + int(length)
		if err := record.UnsafeReadFrom(rest[:end]); err != nil {
			return err
		}
		p.add(source, record.Key, record.Value, record.Headers)
		rest = rest[end:]
	}
	if len(p.Digests) != int(header.NumRecords) || len(p.Digests) == 0 {
		return fmt.Errorf("a batch claims %d records, and has %d", header.NumRecords, len(p.Digests))
	}
	return nil
}

// addMessages reads a message set, which is the format of clients from before Kafka 0.11.
// A compressed message holds a set of plain ones.
func (p *Produce) addMessages(data []byte, source IDSource) error {
	return eachMessage(data, func(outer kmsg.MessageV0) error {
		if outer.Attributes&codecBits == 0 {
			p.add(source, outer.Key, outer.Value, nil)
			return nil
		}
		inner, err := p.decompress(outer.Value, outer.Attributes&codecBits)
		if err != nil {
			return err
		}
		return eachMessage(inner, func(message kmsg.MessageV0) error {
			p.add(source, message.Key, message.Value, nil)
			return nil
		})
	})
}

// eachMessage gives messages of both old formats in the form of the first, which lacks only the timestamp.
func eachMessage(data []byte, fn func(kmsg.MessageV0) error) error {
	for {
		if len(data) <= magicAt {
			return errCutShort
		}
		length := binary.BigEndian.Uint32(data[lengthAt:])
		if int64(length) > int64(len(data)-lengthEnd) {
			return errCutShort
		}
		end := lengthEnd + int(length)
		var message kmsg.MessageV0
		var err error
		if data[magicAt] == 0 {
			err = message.ReadFrom(data[:end])
		} else {
			var stamped kmsg.MessageV1
			err = stamped.ReadFrom(data[:end])
			message = kmsg.MessageV0{Attributes: stamped.Attributes, Key: stamped.Key, Value: stamped.Value}
		}
		if err == nil {
			err = fn(message)
		}
		data = data[end:]
		if err != nil || len(data) == 0 {
			return err
		}
	}
}

func (p *Produce) decompress(data []byte, codec int8) ([]byte, error) {
	p.Compression = codecNames[codec]
	return decompressor.Decompress(data, kgo.CompressionCodecType(codec))
}
