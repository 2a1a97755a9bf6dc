package broker

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/ackproof/ackproof/history"
)

// batch is a record batch that has only its base offset, its length and its last offset delta.
func batch(first int64, records uint32, filler byte) []byte {
	b := slices.Repeat([]byte{filler}, 70)
	binary.BigEndian.PutUint64(b, uint64(first))
	binary.BigEndian.PutUint32(b[8:], uint32(len(b)-12))
	binary.BigEndian.PutUint32(b[23:], records-1)
	return b
}

func TestDigestSeesContentAndNotHowItWasFetched(t *testing.T) {
	a, b, c := batch(0, 1000, 'a'), batch(1000, 100, 'b'), batch(1100, 5, 'c')
	empty := history.ReplicaLog{Below: 1105}
	whole, pieces, other := empty, empty, empty
	digest(&whole, slices.Concat(a, b, c, batch(1105, 1, 'z')))
	if next := digest(&pieces, slices.Concat(a, b[:40])); next != 1000 {
		t.Errorf("a batch that was cut short counted: next is %d", next)
	}
	digest(&pieces, slices.Concat(b, c))
	digest(&other, slices.Concat(a, b, batch(1100, 5, 'x')))
	if len(whole.Spans) != 2 || !slices.Equal(whole.Spans, pieces.Spans) {
		t.Fatalf("the log is %v when fetched whole, and %v in pieces", whole.Spans, pieces.Spans)
	}
	if whole.Spans[0] != other.Spans[0] || whole.Spans[1] == other.Spans[1] {
		t.Errorf("two logs that differ only in their last batch are %v and %v", whole.Spans, other.Spans)
	}
}
