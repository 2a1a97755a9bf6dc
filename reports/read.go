package reports

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/settings"
	"github.com/ackproof/ackproof/reports/internal/trend"
)

// resultReader collects the result files below a directory, and a note on each JSON file that it cannot use.
type resultReader struct {
	dir   fs.FS
	files []trend.File
	notes []string
}

// visit is an fs.WalkDirFunc.
func (r *resultReader) visit(name string, d fs.DirEntry, err error) error {
	switch {
	case err != nil && name == ".":
		return err
	case err != nil:
		r.passOver(name, err)
	case d.IsDir() || path.Ext(name) != ".json" || r.isRunDescription(name):
	case !d.Type().IsRegular():
		r.passOver(name, errors.New("it is not a plain file"))
	default:
		r.read(name)
	}
	return nil
}

func (r *resultReader) passOver(name string, why error) {
	r.notes = append(r.notes, fmt.Sprintf("Passed over %s: %v.", name, why))
}

// isRunDescription reports whether a file is the run.json of a run directory, which needs no note.
func (r *resultReader) isRunDescription(name string) bool {
	if path.Base(name) != "run.json" {
		return false
	}
	_, err := fs.Stat(r.dir, path.Join(path.Dir(name), history.ScenarioFile))
	return err == nil
}

func (r *resultReader) read(name string) {
	result, err := readResult(r.dir, name)
	if err != nil {
		r.passOver(name, err)
		return
	}
	if missing := result.missingRuns(); len(missing) > 0 {
		r.notes = append(r.notes, fmt.Sprintf("%s lacks runs that were planned: %s.", name, text.Listed(missing)))
	}
	// The stories are the bulk of a result, and a trend does not use them.
	for i := range result.Scenarios {
		result.Scenarios[i].Stories = nil
	}
	r.files = append(r.files, trend.File{Name: name, Job: result.view()})
}

func readResult(dir fs.FS, name string) (Result, error) {
	content, err := fs.ReadFile(dir, name)
	if err != nil {
		return Result{}, err
	}
	var r Result
	err = json.Unmarshal(content, &r)
	_, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case malformed:
		return Result{}, errors.New("it is not valid JSON")
	case r.Version > resultVersion && r.Verdict != "":
		return Result{}, fmt.Errorf("it is a result of version %d, and this ackproof reads version %d",
			r.Version, resultVersion)
	case err != nil || r.Version != resultVersion || r.Verdict == "" || r.Scenarios == nil:
		return Result{}, errors.New("it is not a result of ackproof")
	case !slices.ContainsFunc(r.Scenarios, func(e Entry) bool { return !e.Started.IsZero() }):
		return Result{}, errors.New("it has no run with a start time")
	}
	// An earlier release masked fewer values, and gave its reasons no codes.
	for i := range r.Scenarios {
		e := &r.Scenarios[i]
		e.Given = settings.Masked(e.Given)
		e.Changed = settings.MaskedChanges(e.Changed)
		e.LabSettings = settings.MaskedPairs(e.LabSettings)
		if len(e.Why) != len(e.Reasons) {
			e.Why = convert(e.Reasons, codeOldReason)
		}
	}
	return r, nil
}

// codeOldReason gives a code to a reason that was saved without one. Only an incomplete final read must be
// recognised, so that its loss is not shown as zero. The release that wrote these words no longer changes.
func codeOldReason(sentence string) reason.Reason {
	if strings.HasSuffix(sentence, "so loss cannot be judged there.") {
		return reason.Reason{Code: reason.FinalReadIncomplete, Text: sentence}
	}
	return reason.Reason{Code: reason.Other, Text: sentence}
}
