package suite

import (
	"slices"
	"testing"

	"github.com/ackproof/ackproof/harness/internal/worker"
	"github.com/ackproof/ackproof/harness/scenario"
)

func TestSeveralLabsKeepToTheirShapesAndOneKeepsTheOrder(t *testing.T) {
	job := newJob(t)
	names := []string{"leader-kill", "leader-isolate", "controller-kill", "isr-flap", "quorum-loss", "demo"}
	for _, name := range names {
		job.Scenarios = append(job.Scenarios, mustLoad(t, name, scenario.Overrides{}))
	}
	for labs, want := range map[int][]int{1: {0, 1, 2, 3, 4, 5}, 2: {0, 2, 1, 4, 3, 5}} {
		q, workers := newQueue(job.plan(), labs), make([]worker.Worker, labs)
		var got []int
		for turn := range len(want) + 1 {
			if run, found := q.take(&workers[turn%labs]); found {
				got = append(got, run)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d labs took %v, want %v", labs, got, want)
		}
	}
}
