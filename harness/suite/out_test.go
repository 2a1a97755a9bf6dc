package suite

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestEarlierResultsAreKept(t *testing.T) {
	out := t.TempDir()
	create := func(name string) {
		path := filepath.Join(out, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"result.json", "other/run.json", "notes.txt", "mine/thesis.tex"} {
		create(name)
	}
	runDirs := []string{filepath.Join(out, "mine")}
	err := MakeRoom(out, nil, runDirs, noProgress{})
	if !errors.Is(err, ErrUsage) || !exists(filepath.Join(out, "result.json")) {
		t.Fatalf("a folder that is not a run did not stop the job before anything moved: %v", err)
	}

	create("mine/run.json")
	if err := MakeRoom(out, nil, runDirs, noProgress{}); err != nil {
		t.Fatal(err)
	}
	kept := []string{"notes.txt", "earlier/1/result.json", "earlier/1/mine/thesis.tex", "earlier/1/other"}
	for _, name := range kept {
		if !exists(filepath.Join(out, name)) {
			t.Errorf("%s does not exist", name)
		}
	}
	if exists(runDirs[0]) {
		t.Error("the earlier run is still in the way")
	}
}
