package workloads

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
)

// A payload is text, so that Kafka's own tools can show it. It has 8 hex digits of a checksum over the rest,
// 16 hex digits of the value, and then filler.
const (
	checksumEnd = 8
	valueEnd    = 24
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// newPayload returns a payload with no value yet. Its filler is random letters, which compress as real data might.
func newPayload(size int, random *rand.Rand) []byte {
	payload := make([]byte, size)
	for i := valueEnd; i < size; i++ {
		payload[i] = 'A' + byte(random.IntN(26))
	}
	return payload
}

// setValue writes a value and its checksum into a payload.
func setValue(payload []byte, value int64) {
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], uint64(value))
	hex.Encode(payload[checksumEnd:], raw[:])
	binary.BigEndian.PutUint32(raw[:], crc32.Checksum(payload[checksumEnd:], castagnoli))
	hex.Encode(payload, raw[:4])
}

// valueOf reads a payload of ours or, if plain is set, the decimal number that other producers write.
func valueOf(payload []byte, plain bool) (value int64, ok bool) {
	if len(payload) < valueEnd {
		value, err := strconv.ParseInt(string(payload), 10, 64)
		return value, plain && err == nil && value >= 0
	}
	var raw [valueEnd / 2]byte
	if _, err := hex.Decode(raw[:], payload[:valueEnd]); err != nil {
		return 0, false
	}
	value = int64(binary.BigEndian.Uint64(raw[checksumEnd/2:]))
	intact := binary.BigEndian.Uint32(raw[:]) == crc32.Checksum(payload[checksumEnd:], castagnoli)
	return value, value >= 0 && intact
}

// valueFor is a client's n-th value. Java and users' commands count from zero, well below any of these.
func valueFor(client, n int64) int64 { return client<<40 | n }
