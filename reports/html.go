package reports

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/text"
)

var (
	//go:embed page/*.html
	pageFiles embed.FS
	//go:embed page/report.css
	pageStyle string
	//go:embed page/timeline.js
	timelineScript string
	//go:embed page/report.js
	pageScript string
)

var pageTemplate = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{
		"plain": text.Plain, "seconds": text.Seconds, "tone": toneOf,
	}).ParseFS(pageFiles, "page/*.html")
})

// page is what report.html shows. Every string in it is escaped by the template.
type page struct {
	Result
	Title, Subtitle  string
	Facts, Omissions []string
	// Runs has every run in the result's order. Attention has those that did not pass, and Others the rest.
	Runs, Attention, Others []runView
	Matrix                  *heatMap
	RateTable               table
	// Search tells of an exploration, and Forgotten has a row for each run whose directory is gone.
	Search    []string
	Forgotten table
	Style     template.CSS
	Script    template.JS
}

func (r Result) writeHTML(w io.Writer) error {
	t, err := pageTemplate()
	if err != nil {
		return err
	}
	p := page{Result: r, Facts: r.facts(), Omissions: r.omissions(), RateTable: r.rateTable(), Style: template.CSS(pageStyle), Script: template.JS(timelineScript + pageScript)}
	p.Title, p.Subtitle = r.titles()
	var forgotten []Entry
	for i, e := range r.Scenarios {
		if e.forgotten {
			p.Runs, forgotten = append(p.Runs, runView{Entry: e, ID: "not-kept"}), append(forgotten, e)
			continue
		}
		v := runView{Entry: e, ID: fmt.Sprintf("run-%d", i+1), Open: len(r.Scenarios) <= fewRuns && len(r.cells()) == 0}
		if p.Runs = append(p.Runs, v); e.Verdict == checker.Pass || e.Verdict == checker.Skipped && !e.strictlySkipped() {
			p.Others = append(p.Others, v)
		} else {
			p.Attention = append(p.Attention, v)
		}
	}
	slices.SortStableFunc(p.Attention, func(a, b runView) int {
		return cmp.Compare(slices.Index(worstFirst, a.Verdict), slices.Index(worstFirst, b.Verdict))
	})
	if len(p.Attention) > 0 {
		p.Attention[0].Open = true
	}
	p.Matrix, p.Search, p.Forgotten = newHeatMap(p.Runs), r.Exploration.sentences(), runTable(forgotten)
	return t.ExecuteTemplate(w, "report.html", p)
}

// titles says what came of the job, and then what that means.
func (r Result) titles() (title, subtitle string) {
	switch controls := r.names(Entry.caughtControl); {
	case len(r.Scenarios) == 1:
		e := r.Scenarios[0]
		if title = e.Name + ": " + text.Clip(e.gist(), 160); e.Cause != nil {
			subtitle = e.Cause.Text
		}
	case r.measuredMatrix():
		title, subtitle = r.tally(), "The matrix measures what each setting costs, so a cell that loses writes does not fail it."
	case len(controls) > 0 && r.Verdict == checker.Pass:
		title, subtitle = r.tally(), fmt.Sprintf("That includes %s. %s", text.Counted(len(controls), "control"), controlNote)
	default:
		title = r.tally()
	}
	return title, subtitle
}

// started is when the first run began.
func (r Result) started() (started time.Time) {
	for _, e := range r.Scenarios {
		if !e.Started.IsZero() && (started.IsZero() || e.Started.Before(started)) {
			started = e.Started
		}
	}
	return started
}

func (r Result) facts() []string {
	var facts []string
	if r.Suite != "" {
		facts = append(facts, "suite "+r.Suite)
	}
	if setting := r.setting(); setting != "" {
		facts = append(facts, setting)
	}
	if started := r.started(); !started.IsZero() {
		facts = append(facts, minute(started)+" UTC")
	}
	if tools := r.distinct(func(e Entry) string { return e.Tool }); len(tools) > 0 {
		facts = append(facts, "ackproof "+strings.Join(tools, ", "))
	}
	return facts
}
