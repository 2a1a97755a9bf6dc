package kernel

import (
	"io/fs"
	"os"
	"slices"
	"testing"
	"testing/fstest"
)

func TestWipeKeepsOnlyWhatFormattingWrote(t *testing.T) {
	const checkpoint = "__cluster_metadata-0/00000000000000000000-0000000000.checkpoint"
	for _, c := range []struct{ formatted, want []string }{
		{[]string{"meta.properties", "bootstrap.checkpoint"}, []string{".", "bootstrap.checkpoint", "meta.properties"}},
		{[]string{"meta.properties", checkpoint}, []string{".", "__cluster_metadata-0", checkpoint, "meta.properties"}},
	} {
		files := fstest.MapFS{
			"orders-0/00000000000000000000.log":             {},
			"__cluster_metadata-0/00000000000000000000.log": {},
			"__cluster_metadata-0/quorum-state":             {},
		}
		for _, name := range c.formatted {
			files[name] = &fstest.MapFile{}
		}
		dir := t.TempDir()
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
		if err := removeAllBut(dir, formatted); err != nil {
			t.Fatal(err)
		}
		var left []string
		err := fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
			left = append(left, path)
			return err
		})
		if err != nil || !slices.Equal(left, c.want) {
			t.Errorf("a wipe left %q (%v), want %q", left, err, c.want)
		}
	}
}
