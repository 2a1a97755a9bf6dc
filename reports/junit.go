package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	junitTotals
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// writeJUnit has a failure or an error whenever the exit code is not 0, and only then, so that a CI system shows the same.
func (r Result) writeJUnit(w io.Writer) error {
	suite := junitSuite{junitTotals: junitTotals{Name: text.Plain(strings.TrimSpace("ackproof " + r.Suite))}}
	total, seen := 0.0, map[string]int{}
	for _, e := range r.Scenarios {
		c := r.excuse(e.junitCase(), e.Verdict)
		if seen[c.Name]++; seen[c.Name] > 1 {
			c.Name += fmt.Sprintf(" (%d)", seen[c.Name])
		}
		suite.add(c)
		for _, checkpoint := range e.Checkpoints {
			suite.add(r.excuse(checkpoint.junitCase("ackproof."+c.Name, c.Skipped != nil), checkpoint.Verdict))
		}
		total += e.Seconds
	}
	if r.idle() {
		suite.add(r.jobError("something ran", "Nothing ran, so nothing is proven"))
	}
	if r.Decision != "" {
		decision := r.jobError("decision", strings.ToUpper(r.Decision))
		if r.Verdict == checker.Fail {
			decision.Failure = decision.Error
		}
		if r.Verdict != checker.Inconclusive {
			decision.Error = nil
		}
		suite.add(decision)
	}
	if r.Cleanup == history.CleanupUnverified {
		suite.add(r.jobError("clean-up", "Clean-up was not verified"))
	}
	if r.Verdict != checker.Pass && suite.Failures+suite.Errors == 0 {
		suite.add(r.jobError("verdict", "The job as a whole is "+string(r.Verdict)))
	}
	suite.Time = fmt.Sprintf("%.3f", total)
	document, err := xml.MarshalIndent(junitSuites{junitTotals: suite.junitTotals, Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}

// excuse skips a case in spite of which a search, a shrink or a comparison has passed.
func (r Result) excuse(c junitCase, verdict checker.Verdict) junitCase {
	if problem := cmp.Or(c.Failure, c.Error); problem != nil && r.Verdict == checker.Pass {
		c.Skipped, c.Output = &junitProblem{Message: string(verdict) + ": " + problem.Message}, problem.Text
		c.Failure, c.Error = nil, nil
	}
	return c
}

func (s *junitSuite) add(c junitCase) {
	s.Cases = append(s.Cases, c)
	switch s.Tests++; {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func (e Entry) junitCase() junitCase {
	var told strings.Builder
	screen{w: &told}.entry(e)
	c := junitCase{Name: text.Plain(e.Name), Class: "ackproof", Time: fmt.Sprintf("%.3f", e.Seconds)}
	problem := &junitProblem{Message: text.Plain(e.gist()), Type: string(e.Verdict), Text: told.String()}
	switch {
	case e.Verdict == checker.Pass:
		c.Output = told.String()
	case e.Verdict == checker.Fail:
		c.Failure, problem.Type = problem, cmp.Or(strings.Join(e.forbidden(), ","), "assertion")
	case e.Verdict == checker.OverBudget:
		c.Failure = problem
	case e.Verdict == checker.Skipped && !e.strictlySkipped():
		c.Skipped = &junitProblem{Message: problem.Message}
	default:
		c.Error = problem
	}
	return c
}

func (r Result) jobError(name, message string) junitCase {
	return junitCase{Name: name, Class: "ackproof.job", Time: "0.000", Error: &junitProblem{Message: message, Text: text.Plain(strings.Join(r.Reasons, " "))}}
}
