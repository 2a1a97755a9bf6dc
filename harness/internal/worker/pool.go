package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

// Pool is the workers of one job.
type Pool struct {
	workers  []*Worker
	progress harness.Progress
	warned   bool

	mu sync.Mutex
	// cleanups says, by run directory, whether its cluster was seen to be gone.
	cleanups map[string]history.Cleanup
}

// NewPool returns that many workers, and at least one. Each has a copy of the runner, which must not have been used.
func NewPool(size int, runner harness.Runner) *Pool {
	p := &Pool{progress: runner.Progress, cleanups: map[string]history.Cleanup{}}
	runner.Cleaned = func(dir string, cleanup history.Cleanup) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.cleanups[dir] = cleanup
	}
	for i := range max(size, 1) {
		if size > 1 {
			runner.Progress = labProgress{p.progress, fmt.Sprintf("lab %d: ", i+1)}
		}
		p.workers = append(p.workers, newWorker(runner))
	}
	return p
}

// Run has each worker call next until that returns false, ctx ends, or any call returns an error. A run that is under
// way is finished first. Every run has been judged, and every cluster removed, when Run returns.
func (p *Pool) Run(ctx context.Context, next func(*Worker) (more bool, err error)) error {
	group, ended := errgroup.WithContext(ctx)
	for _, w := range p.workers {
		group.Go(func() (err error) {
			defer w.Close()
			for more := true; more && err == nil && w.checkErr == nil && ended.Err() == nil; {
				more, err = next(w)
			}
			w.awaitCheck()
			return errors.Join(err, w.checkErr)
		})
	}
	return group.Wait()
}

// SetCleanup notes in an entry how the cluster of its run directory was removed. Call it after Run.
func (p *Pool) SetCleanup(entry *reports.Entry, dir string) {
	if p.cleanups[rerunDir(dir)] == history.CleanupUnverified {
		dir = rerunDir(dir)
	}
	entry.SetCleanup(p.cleanups[dir])
}

// WithLeftovers also counts the clusters of runs that the result has no entry for. Call it after Run.
func (p *Pool) WithLeftovers(result reports.Result) reports.Result {
	if p.Leftovers() != nil {
		return result.WithLeftovers()
	}
	return result
}

// Leftovers returns broker.ErrLeftovers if the removal of any cluster was not verified. Call it after Run.
func (p *Pool) Leftovers() error {
	if slices.Contains(slices.Collect(maps.Values(p.cleanups)), history.CleanupUnverified) {
		return broker.ErrLeftovers
	}
	return nil
}

// labProgress names the lab on each line, since the lines of all labs are mixed.
type labProgress struct {
	job    harness.Progress
	prefix string
}

func (p labProgress) Doing(what string, status func() string) { p.job.Doing(p.prefix+what, status) }

func (p labProgress) Note(line string) { p.job.Note(p.prefix + line) }
