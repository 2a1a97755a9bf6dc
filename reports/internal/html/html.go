// Package html renders a job as report.html, one file that needs no network.
package html

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"sync"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/view"
)

var (
	//go:embed table.html
	tableSource string
	//go:embed report.html
	reportSource string
	//go:embed run.html
	runSource string
	//go:embed report.css
	style string
	//go:embed timeline.js
	timelineScript string
	//go:embed report.js
	reportScript string
)

// Parse parses a page and the templates that it calls.
// They may use the template "table" and the functions plain, seconds and tone.
func Parse(sources ...string) (*template.Template, error) {
	funcs := template.FuncMap{"plain": text.Plain, "seconds": text.Seconds, "tone": view.ToneOf}
	t := template.New("page").Funcs(funcs)
	for _, source := range append([]string{tableSource}, sources...) {
		if _, err := t.Parse(source); err != nil {
			return nil, err
		}
	}
	return t, nil
}

var reportTemplate = sync.OnceValues(func() (*template.Template, error) { return Parse(runSource, reportSource) })

// page is the data of report.html. The template escapes every string in it.
type page struct {
	view.Job
	Title, Subtitle, LeftOutTitle string
	// All has every run in the job's order. Attention has those that did not pass, and Others has the rest.
	All, Attention, Others []run
	// Deleted has a row for each run whose directory was not kept. Such a run is in neither Attention nor Others.
	Deleted view.Table
	Matrix  *heatMap
	Style   template.CSS
	Script  template.JS
}

// Write writes the page.
func Write(w io.Writer, job view.Job) error {
	t, err := reportTemplate()
	if err != nil {
		return err
	}
	p := page{
		Job:          job,
		LeftOutTitle: view.LeftOutTitle,
		Deleted:      view.RunTable(view.Filter(job.Runs, func(r view.Run) bool { return r.Deleted })),
		Style:        template.CSS(style),
		Script:       template.JS(timelineScript + reportScript),
	}
	p.Title, p.Subtitle = titles(job)
	p.groupRuns()
	p.Matrix = newHeatMap(p.All, job.MatrixNote())
	return t.Execute(w, p)
}

func (p *page) groupRuns() {
	open := p.Small()
	for i, r := range p.Runs {
		section := run{Run: r, ID: fmt.Sprintf("run-%d", i+1), Open: open}
		switch {
		case r.Deleted:
			section.ID = "not-kept"
		case r.Verdict == checker.Pass || r.Verdict == checker.Skipped && !r.StrictlySkipped:
			p.Others = append(p.Others, section)
		default:
			p.Attention = append(p.Attention, section)
		}
		p.All = append(p.All, section)
	}
	slices.SortStableFunc(p.Attention, func(a, b run) int { return judge.Compare(a.Verdict, b.Verdict) })
	if len(p.Attention) > 0 {
		p.Attention[0].Open = true
	}
}

// titles says what came of the job, and then what that means.
func titles(job view.Job) (title, subtitle string) {
	if len(job.Runs) == 1 {
		r := job.Runs[0]
		if r.Cause != nil {
			subtitle = r.Cause.Text
		}
		return r.Name + ": " + text.Clip(r.Gist(), 160), subtitle
	}
	controls := len(view.Filter(job.Runs, view.Run.CaughtControl))
	if job.MeasuredMatrix() {
		subtitle = "The matrix measures what each setting costs, so a cell that loses writes does not fail it."
	} else if controls > 0 && job.Verdict == checker.Pass {
		subtitle = fmt.Sprintf("That includes %s. %s", text.Counted(controls, "control"), view.ControlNote)
	}
	return job.Tally(), subtitle
}

// Facts say what ran, where and when.
func (p page) Facts() []string {
	var facts []string
	if p.Suite != "" {
		facts = append(facts, "suite "+p.Suite)
	}
	if platform := p.Platform(); platform != "" {
		facts = append(facts, platform)
	}
	if started := p.Started(); !started.IsZero() {
		facts = append(facts, view.Minute(started)+" UTC")
	}
	if tools := p.Tools(); tools != "" {
		facts = append(facts, "ackproof "+tools)
	}
	return facts
}
