package reports

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ackproof/ackproof/history"
)

// EarlierDir is where an output directory's last results go when it is used again.
const EarlierDir = "earlier"

// Load judges saved runs. Each path is a run directory, or an output directory whose children are run directories.
// A path with no run is a *history.InputError. A run that is named twice is loaded once.
func Load(ctx context.Context, paths ...string) ([]Entry, error) {
	var dirs []string
	for _, path := range paths {
		found, err := runDirs(path)
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, found...)
	}
	dirs = distinctPaths(dirs)
	entries := make([]Entry, len(dirs))
	for i, dir := range dirs {
		h, err := history.Open(dir)
		if err != nil {
			return nil, err
		}
		entries[i], err = Judge(ctx, h)
		if err := errors.Join(err, h.Close()); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func runDirs(path string) ([]string, error) {
	const fix = "name a run directory, which holds run.json, or the directory that holds those"
	if history.IsRunDir(path) {
		return []string{path}, nil
	}
	children, err := os.ReadDir(path)
	if err != nil {
		return nil, unreadable(path, err, fix)
	}
	var dirs []string
	for _, child := range children {
		dir := filepath.Join(path, child.Name())
		if child.Name() != EarlierDir && history.IsRunDir(dir) {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		return nil, &history.InputError{File: path, Problem: "holds no saved run", Fix: fix}
	}
	return dirs, nil
}

func unreadable(path string, err error, fix string) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &history.InputError{File: path, Problem: fmt.Sprintf("cannot be read: %v", err), Fix: fix}
}

// distinctPaths keeps the first of the paths that lead to the same place.
func distinctPaths(paths []string) []string {
	var distinct []string
	seen := map[string]bool{}
	for _, path := range paths {
		if target := resolved(path); !seen[target] {
			seen[target] = true
			distinct = append(distinct, path)
		}
	}
	return distinct
}

// resolved returns a path that is absolute and free of links, as far as it can be.
func resolved(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path
}
