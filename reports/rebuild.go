package reports

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ackproof/ackproof/checker"
)

// Rebuild judges saved runs again, and merges them. A search keeps only some of its run directories,
// so its other schedules are taken from its result.json as they were judged then.
func Rebuild(ctx context.Context, paths ...string) (Result, error) {
	var entries []Entry
	var searches []Exploration
	var shrunk *Shrunk
	var plain, seen []string
	for _, path := range paths {
		if slices.Contains(seen, resolved(path)) {
			continue
		}
		seen = append(seen, resolved(path))
		saved, _ := readResult(os.DirFS(path), "result.json") // Load says what is wrong with any other path
		if shrunk = saved.Shrunk; saved.Exploration == nil {
			plain = append(plain, path)
			continue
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
	case searches != nil && plain == nil:
		return result.searched(searches), nil
	case shrunk != nil && len(seen) == 1:
		return result.Shrank(*shrunk), nil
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
	whole := shards[0]
	for _, e := range shards[1:] {
		whole.Schedules, whole.Shard = whole.Schedules+e.Schedules, 0
		whole.States, whole.Seconds = max(whole.States, e.States), max(whole.Seconds, e.Seconds)
	}
	r = r.Explored(whole)
	for shard := 1; shard <= whole.Shards && shards[0].Shard != 0; shard++ {
		if !slices.ContainsFunc(shards, func(e Exploration) bool { return e.Shard == shard }) {
			if r.Reasons = append(r.Reasons, fmt.Sprintf("Shard %d of %d is missing.", shard, whole.Shards)); r.Verdict == checker.Pass {
				r.Verdict = checker.Inconclusive
			}
		}
	}
	return r
}
