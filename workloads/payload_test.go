package workloads

import (
	"math/rand/v2"
	"testing"
)

func TestPayload(t *testing.T) {
	payload := newPayload(100, rand.New(rand.NewPCG(1, 2)))
	setValue(payload, valueFor(3, 9))
	if value, ok := valueOf(payload, false); !ok || value != 3<<40|9 {
		t.Fatalf("got %d, %t", value, ok)
	}
	for i := range payload {
		payload[i] ^= 1
		if _, ok := valueOf(payload, true); ok {
			t.Errorf("a flipped bit in byte %d went unseen", i)
		}
		payload[i] ^= 1
	}
	if _, ok := valueOf([]byte("17"), false); ok {
		t.Error("a bare number passed for a payload of ours")
	}
	if value, ok := valueOf([]byte("17"), true); !ok || value != 17 {
		t.Errorf("another producer's 17 was read as %d, %t", value, ok)
	}
}
