package reports

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/ackproof/ackproof/internal/atomicfile"
)

// reportFiles are those of every job, with the result first.
var reportFiles = []string{"result.json", "report.html", "junit.xml", "summary.md"}

// Files are the names of all that Save may write.
func Files() []string { return append(slices.Clip(reportFiles), evidenceFile, checksumFile) }

// Save writes result.json, report.html, junit.xml and summary.md into dir, each atomically, and for a drill
// also evidence.html and SHA256SUMS. In them, each run directory is given relative to dir.
func Save(dir string, result Result) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	result.Scenarios = slices.Clone(result.Scenarios)
	for i, e := range result.Scenarios {
		result.Scenarios[i].Dir, result.Scenarios[i].Schedule = relativeTo(dir, e.Dir), relativeTo(dir, e.Schedule)
	}
	if result.Shrunk != nil {
		result.Shrunk = new(*result.Shrunk)
		result.Shrunk.File = relativeTo(dir, result.Shrunk.File)
	}
	err := errors.Join(
		replaceFile(filepath.Join(dir, "result.json"), result.WriteJSON),
		replaceFile(filepath.Join(dir, "report.html"), result.writeHTML),
		replaceFile(filepath.Join(dir, "junit.xml"), result.writeJUnit),
		replaceFile(filepath.Join(dir, "summary.md"), result.WriteMarkdown),
	)
	if err != nil || len(drillsOf(result.Scenarios)) == 0 {
		return err
	}
	return saveEvidence(dir, result)
}

func relativeTo(dir, path string) string {
	if relative, err := filepath.Rel(resolved(dir), resolved(path)); err == nil && path != "" {
		return filepath.ToSlash(relative)
	}
	return path
}

func replaceFile(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.Write(path, content.Bytes())
}
