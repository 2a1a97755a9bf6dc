package host

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestCacheSurvivesInterruptedAndConcurrentFirstRuns(t *testing.T) {
	root := t.TempDir()
	t.Setenv("ACKPROOF_CACHE", root)
	interrupted := errors.New("interrupted")
	if _, err := Cached(t.Context(), "kafka", func(dir string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "half.jar"), nil, 0o644), interrupted)
	}); !errors.Is(err, interrupted) {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(root, "kafka.partial-killed"), 0o755); err != nil {
		t.Fatal(err)
	}

	var fills atomic.Int32
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			dir, err := Cached(t.Context(), "kafka", func(dir string) error {
				fills.Add(1)
				return os.WriteFile(filepath.Join(dir, "whole.jar"), nil, 0o644)
			})
			if jars, _ := os.ReadDir(dir); err != nil || len(jars) != 1 || jars[0].Name() != "whole.jar" {
				t.Errorf("got %v, %v", jars, err)
			}
		})
	}
	runs.Wait()
	if partial, _ := filepath.Glob(filepath.Join(root, "*partial*")); fills.Load() != 1 || partial != nil {
		t.Errorf("it was filled %d times, and %v is left", fills.Load(), partial)
	}
}

func TestOwnerOf(t *testing.T) {
	ended := exec.Command("true")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	mine := NewLabID()
	with := func(i int, part string) string {
		parts := strings.Split(mine, "-")
		parts[i] = part
		return strings.Join(parts, "-")
	}
	for lab, want := range map[string]Owner{
		mine:                                   OwnerAlive,
		with(1, fmt.Sprint(ended.Process.Pid)): OwnerDead,
		with(2, "1"):                           OwnerDead, // Another process has the PID now.
		with(0, "elsewh"):                      OwnerElsewhere,
		"nonsense":                             OwnerElsewhere,
	} {
		if got := OwnerOf(lab); got != want {
			t.Errorf("%s: got %d, want %d", lab, got, want)
		}
	}
}
