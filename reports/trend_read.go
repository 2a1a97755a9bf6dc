package reports

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// ReadTrend reads every result file below dir, whatever its name before ".json". It follows no link below dir,
// and passes over other JSON with a note. A directory with no result is a *history.InputError.
func ReadTrend(dir string) (Trend, error) {
	const fix = "name a directory that holds the result.json files of earlier jobs, at any depth"
	files, notes, err := readResults(os.DirFS(dir))
	if err != nil {
		return Trend{}, unreadable(dir, err, fix)
	}
	nights := nightsByScenario(files)
	if len(nights) == 0 {
		return Trend{}, &history.InputError{File: dir, Problem: "holds no result of a run", Fix: fix}
	}
	t := Trend{Version: resultVersion, Notes: notes}
	for _, name := range slices.Sorted(maps.Keys(nights)) {
		t.Scenarios = append(t.Scenarios, newScenarioTrend(name, nights[name]))
	}
	return t, nil
}

type resultFile struct {
	name string
	Result
}

func readResults(dir fs.FS) (files []resultFile, notes []string, err error) {
	err = fs.WalkDir(dir, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return err
		case err != nil:
			notes = append(notes, fmt.Sprintf("Passed over %s: %v.", name, err))
		case d.IsDir() || path.Ext(name) != ".json" || isRunDescription(dir, name):
		case !d.Type().IsRegular():
			notes = append(notes, fmt.Sprintf("Passed over %s: it is not a plain file.", name))
		default:
			result, err := readResult(dir, name)
			if err != nil {
				notes = append(notes, fmt.Sprintf("Passed over %s: %v.", name, err))
			}
			if missing := result.names(func(e Entry) bool { return e.Missing }); len(missing) > 0 {
				notes = append(notes, fmt.Sprintf("%s lacks runs that were planned: %s.", name, text.Listed(missing)))
			}
			for i := range result.Scenarios {
				result.Scenarios[i].Stories = nil // the bulk of a result, and of no use here
			}
			files = append(files, resultFile{name, result})
		}
		return nil
	})
	return files, notes, err
}

// isRunDescription spares a note for each run directory beside a result.
func isRunDescription(dir fs.FS, name string) bool {
	if path.Base(name) != "run.json" {
		return false
	}
	_, err := fs.Stat(dir, path.Join(path.Dir(name), history.ScenarioFile))
	return err == nil
}

func readResult(dir fs.FS, name string) (Result, error) {
	content, err := fs.ReadFile(dir, name)
	if err != nil {
		return Result{}, err
	}
	var r Result
	err = json.Unmarshal(content, &r)
	switch _, malformed := errors.AsType[*json.SyntaxError](err); {
	case malformed:
		return Result{}, errors.New("it is not valid JSON")
	case r.Version > resultVersion && r.Verdict != "":
		return Result{}, fmt.Errorf("it is a result of version %d, and this ackproof reads version %d", r.Version, resultVersion)
	case err != nil || r.Version != resultVersion || r.Verdict == "" || r.Scenarios == nil:
		return Result{}, errors.New("it is not a result of ackproof")
	case !slices.ContainsFunc(r.Scenarios, func(e Entry) bool { return !e.Started.IsZero() }):
		return Result{}, errors.New("it has no run with a start time")
	}
	// An earlier release masked fewer values, and gave its reasons no codes.
	for i := range r.Scenarios {
		e := &r.Scenarios[i]
		e.Given, e.Changed, e.LabSettings = maskedGiven(e.Given), maskedChanges(e.Changed), maskedSettings(e.LabSettings)
		e.Why = reason.OrUncoded(e.Why, e.Reasons)
	}
	return r, nil
}

// nightsByScenario counts a run once, though it is in its shard's result and in the merged one. The larger file wins.
func nightsByScenario(files []resultFile) map[string][]Night {
	slices.SortStableFunc(files, func(a, b resultFile) int { return cmp.Compare(len(b.Scenarios), len(a.Scenarios)) })
	nights, seen := map[string][]Night{}, map[string]bool{}
	for _, file := range files {
		unseen := false
		repeats := map[[2]string]int{} // The index of this file's night for each scenario and set-up.
		for _, e := range file.Scenarios {
			id := strings.Join([]string{e.Name, e.Started.UTC().String(), e.Kafka, e.Runtime, string(e.Verdict), e.drillTarget().clusterID}, "\x00")
			if e.Started.IsZero() || seen[id] {
				continue
			}
			if seen[id], unseen = true, true; file.Exploration != nil {
				continue
			}
			name, setup := cmp.Or(e.RepeatOf, e.Name), setupOf(e)
			key := [2]string{name, setupKey(setup)}
			i, found := repeats[key]
			if !found || e.RepeatOf == "" {
				i = len(nights[name])
				repeats[key] = i
				nights[name] = append(nights[name], Night{File: file.name, Started: e.Started.UTC(), Tool: e.Tool, setup: setup})
			}
			nights[name][i].add(e)
		}
		if unseen && file.Exploration != nil {
			nights[explorationName] = append(nights[explorationName], explorationNight(file))
		}
	}
	return nights
}
