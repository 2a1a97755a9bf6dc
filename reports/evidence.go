package reports

import (
	_ "embed"
	"html/template"
	"io"
	"path/filepath"
	"slices"
)

const evidenceFile, checksumFile = "evidence.html", "SHA256SUMS"

//go:embed page/evidence.css
var evidenceStyle string

// evidencePage is what evidence.html shows. Every string in it is escaped by the template.
type evidencePage struct {
	Drills []evidenceView
	// Notices are the job's own reasons, such as a planned run that is missing.
	Notices []string
	Style   template.CSS
}

// saveEvidence needs the other reports to be in out, and the result's directories to be relative to it.
func saveEvidence(out string, result Result) error {
	out = resolved(out) // ".." in a run's path leads from the directory itself, not from a link to it
	all, err := checksums(out, reportFiles...)
	if err != nil {
		return err
	}
	p, ofResult := evidencePage{Style: template.CSS(evidenceStyle)}, all[0]
	if len(result.Scenarios) > 1 {
		p.Notices = result.Reasons
	}
	for _, e := range result.Scenarios {
		var sums []checksum
		if e.Dir != "" {
			files, err := runFiles(out, e.Dir)
			if err != nil {
				return err
			}
			if sums, err = checksums(out, files...); err != nil {
				return err
			}
		}
		if all = append(all, sums...); e.Drill != nil {
			p.Drills = append(p.Drills, evidenceView{runView{Entry: e}, slices.Concat([]checksum{ofResult}, sums)})
		}
	}
	if err := replaceFile(filepath.Join(out, evidenceFile), p.write); err != nil {
		return err
	}
	own, err := checksums(out, evidenceFile)
	if err != nil {
		return err
	}
	return replaceFile(filepath.Join(out, checksumFile), func(w io.Writer) error {
		for _, sum := range slices.Concat(own, all) {
			if _, err := io.WriteString(w, sum.line()); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p evidencePage) write(w io.Writer) error {
	t, err := pageTemplate()
	if err != nil {
		return err
	}
	return t.ExecuteTemplate(w, evidenceFile, p)
}
