package agent

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestAnOverdueStopCommandCannotActLater(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	if err := unix.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	printed := make(chan string)
	go func() {
		var output []byte
		if end, err := os.Open(pipe); err == nil {
			output, _ = io.ReadAll(end) // It returns when the command and its children are gone.
			_ = end.Close()
		}
		printed <- string(output)
	}()
	err := runCommand(dir, "(sleep 20; echo stopped) >"+pipe, time.Now().Add(time.Second), nil)
	if !errors.Is(err, errOverdue) {
		t.Fatalf("got %v", err)
	}
	if output := <-printed; output != "" {
		t.Errorf("the command went on, and printed %q", output)
	}
}
