package decision

import (
	"testing"

	"github.com/ackproof/ackproof/history"
)

func TestOnlyAKnownLowerValueWeakensAProducer(t *testing.T) {
	for after, want := range map[string]bool{"0": true, "1": true, "": false} {
		if got := weakens(history.Change{Key: "producer acks", Before: "all", After: after}); got != want {
			t.Errorf("from all to %q: got %t", after, got)
		}
	}
}
