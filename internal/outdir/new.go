package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// New creates the default output folder. No other job has it, not even one that started in the same second.
func New() (string, error) {
	const root = "ackproof-out"
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", &folderError{root, err}
	}
	name := filepath.Join(root, time.Now().UTC().Format("2006-01-02-150405"))
	dir := name
	for n := 2; ; n++ {
		err := os.Mkdir(dir, 0o755)
		if err == nil {
			return dir, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", &folderError{dir, err}
		}
		dir = fmt.Sprintf("%s-%d", name, n)
	}
}
