package nemesis

import "testing"

func TestAStallsProofOutlivesItsProcess(t *testing.T) {
	blocked := blockedThreads{most: map[int32]int{}}
	blocked.describe(1, 4)
	if got := blocked.describe(1, 0); got != ", with 4 of Kafka's threads blocked" {
		t.Errorf("after a kill the proof ends in %q", got)
	}
	if got := blocked.describe(2, 0); got != "" {
		t.Errorf("with no blocked thread seen, the proof ends in %q", got)
	}
}
