package proc

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

func TestOwnCommandLine(t *testing.T) {
	if !slices.Contains(PIDs(), os.Getpid()) {
		t.Error("this process is not listed")
	}
	if args, err := CommandLine(os.Getpid()); err != nil || !slices.Equal(args, os.Args) {
		t.Errorf("got %q and %v, want %q", args, err, os.Args)
	}
}

// A pipe with no writer blocks its reader, as the command line of a JVM on a frozen disk does.
func TestBlockedReadGivesUpAndIsNotRepeated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cmdline")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	r := reader{pending: map[string]*pendingRead{}}
	first := r.start(path)
	if _, err := r.read(path, time.Millisecond); !errors.Is(err, ErrBlocked) {
		t.Fatalf("got %v, want ErrBlocked", err)
	}
	if r.start(path) != first {
		t.Error("a second read was started beside the blocked one")
	}
	if err := os.WriteFile(path, []byte("java"), 0o600); err != nil {
		t.Fatal(err)
	}
	<-first.done
	if string(first.content) != "java" {
		t.Errorf("got %q once the file could be read", first.content)
	}
}
