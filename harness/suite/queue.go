package suite

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/ackproof/ackproof/harness/internal/worker"
)

// queue gives out a job's runs. One lab takes them in order. Several labs each keep to one shape of cluster for as
// long as they can, because starting a cluster takes more CPU than most scenarios do.
type queue struct {
	mu sync.Mutex
	// waiting holds the index of each run that has not been taken, and shapes the number of each run's shape.
	waiting, shapes []int
	lastShape       map[*worker.Worker]int
}

func newQueue(runs []plannedRun, labs int) *queue {
	q := &queue{shapes: make([]int, len(runs)), lastShape: map[*worker.Worker]int{}}
	var firstOfShape []plannedRun
	for i, run := range runs {
		q.waiting = append(q.waiting, i)
		if labs <= 1 {
			continue
		}
		q.shapes[i] = slices.IndexFunc(firstOfShape, func(first plannedRun) bool {
			return reflect.DeepEqual(first.scenario.Cluster, run.scenario.Cluster)
		})
		if q.shapes[i] < 0 {
			q.shapes[i] = len(firstOfShape)
			firstOfShape = append(firstOfShape, run)
		}
	}
	return q
}

// take returns the index of a worker's next run. That is the first of the shape that it has, or else of a shape that no
// lab has, or else the first of all.
func (q *queue) take(w *worker.Worker) (run int, found bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return 0, false
	}
	own, hasRun := q.lastShape[w]
	next := slices.IndexFunc(q.waiting, func(run int) bool { return hasRun && q.shapes[run] == own })
	if next < 0 {
		inUse := slices.Collect(maps.Values(q.lastShape))
		next = max(0, slices.IndexFunc(q.waiting, func(run int) bool { return !slices.Contains(inUse, q.shapes[run]) }))
	}
	run = q.waiting[next]
	q.waiting = slices.Delete(q.waiting, next, next+1)
	q.lastShape[w] = q.shapes[run]
	return run, true
}
