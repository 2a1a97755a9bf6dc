package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/ackproof/ackproof/internal/atomicfile"
	"github.com/ackproof/ackproof/reports/internal/evidence"
	"github.com/ackproof/ackproof/reports/internal/html"
	"github.com/ackproof/ackproof/reports/internal/junit"
	"github.com/ackproof/ackproof/reports/internal/markdown"
	"github.com/ackproof/ackproof/reports/internal/terminal"
)

const resultFile = "result.json"

// reportFiles are the files of every job, with the result first.
var reportFiles = []string{resultFile, "report.html", "junit.xml", "summary.md"}

// Files are the names of all that Save may write.
func Files() []string {
	return append(slices.Clip(reportFiles), evidence.PageFile, evidence.ChecksumFile)
}

// Save writes result.json, report.html, junit.xml and summary.md into dir, each atomically, and for a drill
// also evidence.html and SHA256SUMS. In them, each run directory is given relative to dir.
func Save(dir string, result Result) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	result = result.relativeTo(dir)
	job := result.view()
	err := errors.Join(
		saveFile(dir, resultFile, result.WriteJSON),
		saveFile(dir, "report.html", func(w io.Writer) error { return html.Write(w, job) }),
		saveFile(dir, "junit.xml", func(w io.Writer) error { return junit.Write(w, job) }),
		saveFile(dir, "summary.md", func(w io.Writer) error { return markdown.Write(w, job) }),
	)
	if err != nil || !job.HasDrill() {
		return err
	}
	// A ".." in a run's path leads from the directory itself, and not from a link to it.
	return evidence.Save(resolved(dir), job, reportFiles)
}

// Print writes the report for a terminal. The stories and the verdict come last, so that they stay on the screen.
func (r Result) Print(w io.Writer, color bool) { terminal.Screen{Out: w, Color: color}.Job(r.view()) }

// WriteMarkdown writes summary.md, in at most 512 KiB. It says so if it had to leave something out.
func (r Result) WriteMarkdown(w io.Writer) error { return markdown.Write(w, r.view()) }

// WriteJSON writes the result in the form of result.json.
func (r Result) WriteJSON(w io.Writer) error { return jsonEncoder(w).Encode(r) }

func jsonEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder
}

// relativeTo returns a copy of the result whose paths are relative to dir.
func (r Result) relativeTo(dir string) Result {
	r.Scenarios = slices.Clone(r.Scenarios)
	for i, e := range r.Scenarios {
		r.Scenarios[i].Dir = relativePath(dir, e.Dir)
		r.Scenarios[i].Schedule = relativePath(dir, e.Schedule)
	}
	if r.Shrunk != nil {
		r.Shrunk = new(*r.Shrunk)
		r.Shrunk.File = relativePath(dir, r.Shrunk.File)
	}
	return r
}

func relativePath(dir, path string) string {
	if path == "" {
		return ""
	}
	relative, err := filepath.Rel(resolved(dir), resolved(path))
	if err != nil {
		return path
	}
	return filepath.ToSlash(relative)
}

func saveFile(dir, name string, write func(io.Writer) error) error {
	file := filepath.Join(dir, name)
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return atomicfile.Write(file, content.Bytes())
}
