// Package junit renders a job as junit.xml. The file has a failure or an error exactly when the job's exit code
// is not 0, so that a CI system shows the same outcome.
package junit

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/terminal"
	"github.com/ackproof/ackproof/reports/internal/view"
)

type document struct {
	XMLName xml.Name `xml:"testsuites"`
	totals
	Suite suite `xml:"testsuite"`
}

type totals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type suite struct {
	totals
	Skipped int        `xml:"skipped,attr"`
	Cases   []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Time    string   `xml:"time,attr"`
	Failure *problem `xml:"failure"`
	Error   *problem `xml:"error"`
	Skipped *problem `xml:"skipped"`
	Output  string   `xml:"system-out,omitempty"`
}

type problem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

const noTime = "0.000"

// Write writes a test case for each run, for each checkpoint, and for each problem of the job as a whole.
func Write(w io.Writer, job view.Job) error {
	var s suite
	s.Name = text.Plain(strings.TrimSpace("ackproof " + job.Suite))
	s.addRuns(job)
	s.addJobCases(job)
	content, err := xml.MarshalIndent(document{totals: s.totals, Suite: s}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, content)
	return err
}

func (s *suite) add(c testCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func (s *suite) addRuns(job view.Job) {
	var seconds float64
	seen := map[string]int{}
	for _, r := range job.Runs {
		run := skipIfJobPassed(job, runCase(r), r.Verdict)
		seen[run.Name]++
		if n := seen[run.Name]; n > 1 {
			run.Name += fmt.Sprintf(" (%d)", n)
		}
		s.add(run)
		for _, c := range r.Checkpoints {
			s.add(skipIfJobPassed(job, checkpointCase(c, run), c.Verdict))
		}
		seconds += r.Seconds
	}
	s.Time = fmt.Sprintf("%.3f", seconds)
}

func (s *suite) addJobCases(job view.Job) {
	if job.NothingRan {
		s.add(jobError(job, "something ran", "Nothing ran, so nothing is proven"))
	}
	if job.Decision != "" {
		c := jobError(job, "decision", strings.ToUpper(job.Decision))
		if job.Verdict == checker.Fail {
			c.Failure = c.Error
		}
		if job.Verdict != checker.Inconclusive {
			c.Error = nil
		}
		s.add(c)
	}
	if job.Cleanup == history.CleanupUnverified {
		s.add(jobError(job, "clean-up", "Clean-up was not verified"))
	}
	if job.Verdict != checker.Pass && s.Failures+s.Errors == 0 {
		s.add(jobError(job, "verdict", "The job as a whole is "+string(job.Verdict)))
	}
}

func jobError(job view.Job, name, message string) testCase {
	p := &problem{Message: message, Text: text.Plain(strings.Join(job.Reasons, " "))}
	return testCase{Name: name, Class: "ackproof.job", Time: noTime, Error: p}
}

// skipIfJobPassed turns a failure or an error into a skip. A search, a shrink or a comparison can pass despite one.
func skipIfJobPassed(job view.Job, c testCase, verdict checker.Verdict) testCase {
	p := cmp.Or(c.Failure, c.Error)
	if p == nil || job.Verdict != checker.Pass {
		return c
	}
	c.Failure, c.Error = nil, nil
	c.Skipped = &problem{Message: string(verdict) + ": " + p.Message}
	c.Output = p.Text
	return c
}

func runCase(r view.Run) testCase {
	var output strings.Builder
	terminal.Screen{Out: &output}.Run(r)
	c := testCase{Name: text.Plain(r.Name), Class: "ackproof", Time: fmt.Sprintf("%.3f", r.Seconds)}
	p := &problem{Message: text.Plain(r.Gist()), Type: string(r.Verdict), Text: output.String()}
	switch {
	case r.Verdict == checker.Pass:
		c.Output = p.Text
	case r.Verdict == checker.Fail:
		p.Type = cmp.Or(strings.Join(r.Forbidden(), ","), "assertion")
		c.Failure = p
	case r.Verdict == checker.OverBudget:
		c.Failure = p
	case r.Verdict == checker.Skipped && !r.StrictlySkipped:
		c.Skipped = &problem{Message: p.Message}
	default:
		c.Error = p
	}
	return c
}

// checkpointCase is named by the step and the checkpoint alone, which stay the same from drill to drill.
func checkpointCase(c checkpoint.Checkpoint, run testCase) testCase {
	var output strings.Builder
	terminal.Screen{Out: &output}.Checkpoint(c)
	test := testCase{Name: text.Plain(c.Step + "/" + c.Name), Class: "ackproof." + run.Name, Time: noTime}
	p := &problem{Message: text.Plain(c.Finding()), Type: string(c.Verdict), Text: output.String()}
	switch {
	case c.Verdict == checker.Pass:
		test.Output = p.Text
	case c.Verdict != checker.NotMeasured:
		test.Failure = p
	case c.LeftOut || run.Skipped != nil:
		test.Skipped = &problem{Message: text.Plain(c.Finding() + " " + c.Cause)}
	default:
		test.Error = p
	}
	return test
}
