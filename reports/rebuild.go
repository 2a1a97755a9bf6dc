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
	var entries []Entry
	var searches []Exploration
	var saved Result // of the last path
	var plain, seen []string
	for _, path := range paths {
		if slices.Contains(seen, resolved(path)) {
			continue
		}
		seen = append(seen, resolved(path))
		saved, _ = readResult(os.DirFS(path), "result.json") // Load says what is wrong with any other path
		if saved.Exploration == nil {
			plain = append(plain, path)
			continue
		}
		if searches != nil && searches[0].Shards != saved.Exploration.Shards {
			return Result{}, &history.InputError{File: path, Problem: "is of a search with another number of shards than the first", Fix: "report on it by itself"}
		}
		schedules, err := rejudge(ctx, path, saved.Scenarios)
		if err != nil {
			return Result{}, err
		}
		entries, searches = append(entries, schedules...), append(searches, *saved.Exploration)
	}
	runs, err := Load(ctx, plain...)
	if err != nil {
		return Result{}, err
	}
	result := Merge(append(runs, entries...))
	switch {
	case searches != nil && plain != nil:
		return Result{}, &history.InputError{File: plain[0], Problem: "is not a search, and the others are", Fix: "report on it by itself"}
	case searches != nil:
		return result.searched(searches), nil
	case saved.Shrunk != nil && len(seen) == 1:
		for i := range runs { // the trials did not know that they would be the ones to count
			runs[i].RepeatOf = saved.Scenarios[0].RepeatOf
		}
		saved.Shrunk.File = filepath.Join(plain[0], saved.Shrunk.File)
		return Merge(runs).Shrank(*saved.Shrunk), nil
	}
	return result, nil
}

func rejudge(ctx context.Context, dir string, schedules []Entry) ([]Entry, error) {
	for i, saved := range schedules {
		if saved.Dir == "" {
			schedules[i].Forget()
		} else if again, err := Load(ctx, filepath.Join(dir, saved.Dir)); err != nil {
			return nil, err
		} else {
			schedules[i] = again[0]
		}
		schedules[i].Schedule = filepath.Join(dir, saved.Schedule)
	}
	return schedules, nil
}

// searched merges the shards of a search. Their states overlap, so the largest count stands.
func (r Result) searched(shards []Exploration) Result {
	whole, complete := shards[0], true
	for _, e := range shards[1:] {
		whole.Schedules, whole.CutShort = whole.Schedules+e.Schedules, cmp.Or(whole.CutShort, e.CutShort)
		whole.Covers = slices.Concat(whole.Covers, e.Covers)
		whole.States, whole.Seconds = max(whole.States, e.States), max(whole.Seconds, e.Seconds)
	}
	for shard := 1; shard <= whole.Shards; shard++ {
		if !slices.ContainsFunc(shards, func(e Exploration) bool { return slices.Contains(e.Covers, shard) }) {
			r.addReason(reason.ShardMissing, fmt.Sprintf("Shard %d of %d is missing.", shard, whole.Shards))
			complete = false
		}
	}
	if r = r.Explored(whole); r.Verdict == checker.Pass && !complete {
		r.Verdict = checker.Inconclusive
	}
	return r
}
