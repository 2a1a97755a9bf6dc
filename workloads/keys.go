package workloads

import (
	"math"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
)

const (
	keyPrefix = "key-"
	// valueHeader carries the value of a tombstone, which has no payload.
	valueHeader = "ackproof-value"
	// foreignKey stands for a key that no producer of ours can have written.
	foreignKey = math.MaxInt64
)

// setKey gives a record its key, and makes it a tombstone if the key says so.
func setKey(record *kgo.Record, key history.Key, value int64) {
	record.Key = strconv.AppendInt([]byte(keyPrefix), key.ID, 10)
	if key.Tombstone {
		header := kgo.RecordHeader{Key: valueHeader, Value: make([]byte, valueEnd)}
		setValue(header.Value, value)
		record.Value = nil
		record.Headers = []kgo.RecordHeader{header}
	}
}

// payloadOf returns the bytes that hold a record's value.
func payloadOf(record *kgo.Record) []byte {
	if record.Value == nil && len(record.Headers) == 1 && record.Headers[0].Key == valueHeader {
		return record.Headers[0].Value
	}
	return record.Value
}

// keyOf reads the key of a record of the keyed workload. A sentinel is recorded without one.
func keyOf(record *kgo.Record, value int64) history.Key {
	if value&sentinelBit != 0 {
		return history.Key{}
	}
	digits, ours := strings.CutPrefix(string(record.Key), keyPrefix)
	id, err := strconv.ParseInt(digits, 10, 64)
	if !ours || err != nil || id < 1 {
		id = foreignKey
	}
	return history.Key{ID: id, Tombstone: record.Value == nil}
}
