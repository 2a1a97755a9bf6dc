// Package host is what ackproof keeps and finds on the machine that runs it: the cache,
// its own executables, and the identity of the process that owns a lab.
package host

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/clock"
)

// CacheDir is ACKPROOF_CACHE, or else a folder in the user's cache.
func CacheDir() (string, error) {
	if dir := os.Getenv("ACKPROOF_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the cache; set ACKPROOF_CACHE: %w", err)
	}
	return filepath.Join(dir, "ackproof"), nil
}

// Cached returns the cache's folder of that name, which fill makes the first time. The folder appears whole
// or not at all, and of several processes that want it at once only one runs fill.
func Cached(ctx context.Context, name string, fill func(dir string) error) (string, error) {
	root, err := CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, name)
	if exists(dir) {
		return dir, nil
	}
	unlock, err := lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if exists(dir) {
		return dir, nil
	}
	// Each attempt has a folder of its own: the child of a killed attempt may still be writing to the last one.
	prefix := name + ".partial-"
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
	partial, err := os.MkdirTemp(root, prefix)
	if err != nil {
		return "", err
	}
	err = errors.Join(os.Chmod(partial, 0o755), fill(partial))
	if err == nil {
		err = os.Rename(partial, dir)
	}
	return dir, errors.Join(err, os.RemoveAll(partial))
}

// lock takes a lock that the kernel releases if the process dies.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("the cache cannot be written; set ACKPROOF_CACHE to another folder: %w", err)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	for {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return func() { _ = file.Close() }, nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), file.Close())
		}
		if !clock.Sleep(ctx, 50*time.Millisecond) {
			return nil, errors.Join(context.Cause(ctx), file.Close())
		}
	}
}

// Key is a short hash of its parts.
func Key(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// FileKey changes when any of the files is replaced.
func FileKey(paths ...string) string {
	var parts []string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			parts = append(parts, fmt.Sprint(path, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return Key(parts...)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
