package reports

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// Rebuild judges saved runs again, and merges them. A search keeps only some of its run directories,
// so its other schedules are taken from its result.json as they were judged then.
func Rebuild(ctx context.Context, paths ...string) (Result, error) {
	const fix = "report on it by itself"
	var schedules []Entry
	var shards []Exploration
	var others []string
	var saved Result
	paths = distinctPaths(paths)
	for _, dir := range paths {
		// A path without a result is left to Load, which says what is wrong with it.
		saved, _ = readResult(os.DirFS(dir), resultFile)
		if saved.Exploration == nil {
			others = append(others, dir)
			continue
		}
		if len(shards) > 0 && shards[0].Shards != saved.Exploration.Shards {
			const problem = "is of a search with another number of shards than the first"
			return Result{}, &history.InputError{File: dir, Problem: problem, Fix: fix}
		}
		if err := rejudge(ctx, dir, saved.Scenarios); err != nil {
			return Result{}, err
		}
		schedules = append(schedules, saved.Scenarios...)
		shards = append(shards, *saved.Exploration)
	}
	runs, err := Load(ctx, others...)
	switch {
	case err != nil:
		return Result{}, err
	case len(shards) > 0 && len(others) > 0:
		return Result{}, &history.InputError{File: others[0], Problem: "is not a search, and the others are", Fix: fix}
	case len(shards) > 0:
		return mergeSearch(schedules, shards), nil
	case saved.Shrunk != nil && len(paths) == 1:
		return rebuildShrink(paths[0], runs, saved), nil
	}
	return Merge(runs), nil
}

// rejudge judges again, in place, those schedules of a search whose run directories were kept.
func rejudge(ctx context.Context, dir string, schedules []Entry) error {
	for i, saved := range schedules {
		if saved.Dir == "" {
			schedules[i].Forget()
		} else {
			again, err := Load(ctx, filepath.Join(dir, saved.Dir))
			if err != nil {
				return err
			}
			schedules[i] = again[0]
		}
		schedules[i].Schedule = filepath.Join(dir, saved.Schedule)
	}
	return nil
}

// mergeSearch merges the shards of a search. Their states overlap, so the largest count stands.
func mergeSearch(schedules []Entry, shards []Exploration) Result {
	whole := shards[0]
	for _, shard := range shards[1:] {
		whole.Schedules += shard.Schedules
		whole.CutShort = cmp.Or(whole.CutShort, shard.CutShort)
		whole.Covers = slices.Concat(whole.Covers, shard.Covers)
		whole.States = max(whole.States, shard.States)
		whole.FaultPairs = max(whole.FaultPairs, shard.FaultPairs)
		whole.Moments = max(whole.Moments, shard.Moments)
		if whole.Coverage == nil || shard.Coverage != nil && shard.Coverage.States > whole.Coverage.States {
			whole.Coverage = shard.Coverage
		}
		whole.Seconds = max(whole.Seconds, shard.Seconds)
	}
	r := Merge(schedules)
	for shard := 1; shard <= whole.Shards; shard++ {
		if !slices.Contains(whole.Covers, shard) {
			r.addReason(reason.ShardMissing, fmt.Sprintf("Shard %d of %d is missing.", shard, whole.Shards))
		}
	}
	r = r.Explored(whole)
	if r.Verdict == checker.Pass && reason.Has(r.Why, reason.ShardMissing) {
		r.Verdict = checker.Inconclusive
	}
	return r
}

func rebuildShrink(dir string, runs []Entry, saved Result) Result {
	// The runs were saved while shrinking went on, before it was known that they repeat the smallest scenario.
	for i := range runs {
		runs[i].RepeatOf = saved.Scenarios[0].RepeatOf
	}
	shrunk := *saved.Shrunk
	shrunk.File = filepath.Join(dir, shrunk.File)
	return Merge(runs).Shrank(shrunk)
}
