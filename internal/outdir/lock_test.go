package outdir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSecondWriterIsRefusedUntilTheFirstEnds(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	unlock, err := Lock(dir)
	if err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{dir, link} {
		if _, err := Lock(name); err == nil || !strings.Contains(err.Error(), "another ackproof is writing") {
			t.Errorf("a second lock on %s gave %v", name, err)
		}
	}
	unlock()
	unlock, err = Lock(dir)
	if err != nil {
		t.Fatalf("the folder is still held: %v", err)
	}
	unlock()
}
