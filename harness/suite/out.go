package suite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
	"github.com/ackproof/ackproof/reports/compare"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Vacant keeps a folder of the user's from being taken for a run's.
func Vacant(dir string) error {
	if exists(dir) {
		return fmt.Errorf("%s is in the way, and is not a run directory; choose another --out", dir)
	}
	return nil
}

// MakeRoom moves earlier results aside, those with the given names too, so that they are neither lost nor mixed with
// the new ones. It refuses, with nothing touched, if something that is not a run is where one of runDirs is to be.
func MakeRoom(out string, names, runDirs []string, progress harness.Progress) error {
	if err := makeRoom(out, names, runDirs, progress); err != nil {
		return fmt.Errorf("%w: %w", ErrUsage, err)
	}
	return nil
}

func makeRoom(out string, names, runDirs []string, progress harness.Progress) error {
	entries, err := os.ReadDir(out)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("--out must name a folder: %w", err)
	}
	var earlier []string
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains(slices.Concat(reports.Files(), compare.Files(), names), name) || history.IsRunDir(filepath.Join(out, name)) {
			earlier = append(earlier, name)
		}
	}
	for _, dir := range runDirs {
		if err := Vacant(dir); err != nil && !slices.Contains(earlier, filepath.Base(dir)) {
			return err
		}
	}
	if len(earlier) == 0 {
		return os.MkdirAll(out, 0o755)
	}
	var aside string
	for n := 1; aside == "" || exists(aside); n++ {
		aside = filepath.Join(out, reports.EarlierDir, fmt.Sprint(n))
	}
	err = os.MkdirAll(aside, 0o755)
	for i := 0; i < len(earlier) && err == nil; i++ {
		err = os.Rename(filepath.Join(out, earlier[i]), filepath.Join(aside, earlier[i]))
	}
	if err == nil {
		progress.Note("moved the earlier results to " + aside)
	}
	return err
}
