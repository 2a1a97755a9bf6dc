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
	j := &journal{dir: t.TempDir()}
	pipe := filepath.Join(j.dir, "pipe")
	if err := unix.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	heard := make(chan string)
	go func() {
		var said []byte
		if end, err := os.Open(pipe); err == nil {
			said, _ = io.ReadAll(end) // until the command and its children are gone
			_ = end.Close()
		}
		heard <- string(said)
	}()
	if err := j.shell("(sleep 20; echo stopped) >"+pipe, time.Now().Add(time.Second), nil); !errors.Is(err, errOverdue) {
		t.Fatalf("got %v", err)
	}
	if said := <-heard; said != "" {
		t.Errorf("the command went on, and said %q", said)
	}
}
