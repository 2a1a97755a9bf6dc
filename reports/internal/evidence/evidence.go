// Package evidence renders a job's drills as evidence.html, a record to print and sign, and writes SHA256SUMS.
package evidence

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ackproof/ackproof/internal/atomicfile"
	"github.com/ackproof/ackproof/reports/internal/html"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// These are the files that Save writes.
const (
	PageFile     = "evidence.html"
	ChecksumFile = "SHA256SUMS"
)

var (
	//go:embed evidence.html
	source string
	//go:embed evidence.css
	style string
)

var pageTemplate = sync.OnceValues(func() (*template.Template, error) { return html.Parse(source) })

// page is the data of evidence.html. The template escapes every string in it.
type page struct {
	Drills []drill
	// Notices are the job's own reasons, such as a planned run that is missing.
	Notices []string
	Style   template.CSS
}

// Save writes the evidence into dir, to which the job's run directories must be relative.
// The files named by reportFiles must be there already, and the first of them is the result.
func Save(dir string, job view.Job, reportFiles []string) error {
	sums, err := checksums(dir, reportFiles...)
	if err != nil {
		return err
	}
	resultSum := sums[0]
	p := page{Style: template.CSS(style)}
	if len(job.Runs) > 1 {
		p.Notices = job.Reasons
	}
	for _, r := range job.Runs {
		runSums, err := runChecksums(dir, r.Dir, reportFiles)
		if err != nil {
			return err
		}
		sums = append(sums, runSums...)
		if r.Drill != nil {
			p.Drills = append(p.Drills, drill{r, append([]checksum{resultSum}, runSums...)})
		}
	}
	if err := p.save(filepath.Join(dir, PageFile)); err != nil {
		return err
	}
	pageSum, err := checksums(dir, PageFile)
	if err != nil {
		return err
	}
	return saveChecksums(filepath.Join(dir, ChecksumFile), slices.Concat(pageSum, sums))
}

func (p page) save(file string) error {
	t, err := pageTemplate()
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if err := t.Execute(&content, p); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return atomicfile.Write(file, content.Bytes())
}
