package atomicfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ackproof/ackproof/internal/atomicfile"
)

func TestAWriteLeavesNoTemporaryFileWhetherOrNotItWorks(t *testing.T) {
	dir := t.TempDir()
	file, folder := filepath.Join(dir, "file"), filepath.Join(dir, "folder")
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"the longer one", "short"} {
		if err := atomicfile.Write(file, []byte(content)); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(file); string(got) != content {
			t.Errorf("the file holds %q, want %q", got, content)
		}
	}
	if atomicfile.Write(folder, nil) == nil {
		t.Error("a folder was replaced")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}
