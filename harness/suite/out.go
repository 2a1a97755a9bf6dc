package suite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
	"github.com/ackproof/ackproof/reports/compare"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Vacant returns an error if anything is at dir, so that a folder of the user's is not taken for a run directory.
func Vacant(dir string) error {
	if exists(dir) {
		return fmt.Errorf("%s is in the way, and is not a run directory; choose another --out", dir)
	}
	return nil
}

// MakeRoom moves the earlier results in out to a subfolder, so that they are neither lost nor mixed with the new ones.
// Besides reports and run directories, it moves the files that names lists. It refuses, and touches nothing, if one of
// runDirs exists and is not a run directory.
func MakeRoom(out string, names, runDirs []string, progress harness.Progress) error {
	if err := archiveEarlierResults(out, names, runDirs, progress); err != nil {
		return fmt.Errorf("%w: %w", ErrUsage, err)
	}
	return nil
}

func archiveEarlierResults(out string, names, runDirs []string, progress harness.Progress) error {
	entries, err := os.ReadDir(out)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("--out must name a folder: %w", err)
	}
	resultNames := slices.Concat(reports.Files(), compare.Files(), names)
	var earlier []string
	for _, entry := range entries {
		if slices.Contains(resultNames, entry.Name()) || history.IsRunDir(filepath.Join(out, entry.Name())) {
			earlier = append(earlier, entry.Name())
		}
	}
	for _, dir := range runDirs {
		if slices.Contains(earlier, filepath.Base(dir)) {
			continue
		}
		if err := Vacant(dir); err != nil {
			return err
		}
	}
	if len(earlier) == 0 {
		return os.MkdirAll(out, 0o755)
	}
	archive := nextArchiveDir(out)
	if err := os.MkdirAll(archive, 0o755); err != nil {
		return err
	}
	for _, name := range earlier {
		if err := os.Rename(filepath.Join(out, name), filepath.Join(archive, name)); err != nil {
			return err
		}
	}
	progress.Note("moved the earlier results to " + archive)
	return nil
}

// nextArchiveDir returns the first of earlier/1, earlier/2 and so on that does not exist.
func nextArchiveDir(out string) string {
	for n := 1; ; n++ {
		dir := filepath.Join(out, reports.EarlierDir, strconv.Itoa(n))
		if !exists(dir) {
			return dir
		}
	}
}
