// Package checker judges a history. It reads nothing else, so a saved run always gets the same verdict.
//
// A few scans build an index of what became of every write. Each property is then one pass over that index, and
// Porcupine checks the appends against a model of a log. docs/checker.md has the method and the rules.
package checker

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// Check finds the anomalies in h and gives its verdict. An error means that h could not be read, or that ctx ended.
func Check(ctx context.Context, h *history.History) (Result, error) {
	if h.Run != nil && h.Run.Skipped != "" {
		return skipped(h.Run), nil
	}
	c := newCheck(h)
	if err := c.findAnomalies(ctx); err != nil {
		return Result{}, err
	}
	if err := c.checkLinearizability(ctx); err != nil {
		return Result{}, err
	}
	c.judge()
	return c.result, nil
}

func skipped(run *history.Run) Result {
	why := []reason.Reason{{Code: cmp.Or(run.SkippedCode, reason.CannotRunHere), Text: sentence(run.Skipped)}}
	return Result{
		Verdict: Skipped, Reasons: reason.Texts(why), Why: why,
		Linearizability: Linearizability{Verdict: Undecided},
	}
}

// check holds the state of one call of Check.
type check struct {
	*index
	found  findings
	doubts []reason.Reason
	result Result
}

func newCheck(h *history.History) *check {
	return &check{index: newIndex(h), found: findings{}}
}

func (c *check) findAnomalies(ctx context.Context) error {
	for _, scan := range []func(context.Context) error{c.loadSends, c.loadFinalReads, c.checkPolls} {
		if err := scan(ctx); err != nil {
			return err
		}
	}
	c.settleTransactions()
	c.collectDisplaced()
	c.summarizeKeys()
	c.excuseAbsences()
	for _, scan := range []func(context.Context) error{c.checkProcessing, c.checkAccepted, c.checkResumes} {
		if err := scan(ctx); err != nil {
			return err
		}
	}
	for _, property := range []func(){
		c.checkLoss, c.checkDuplicates, c.checkConflicts, c.checkOrder, c.checkReads, c.checkCorruption,
		c.checkAtomicity, c.checkHanging, c.checkCommits, c.checkReplicas, c.checkStaleKeys, c.checkMirrors,
	} {
		if err := ctx.Err(); err != nil {
			return err
		}
		property()
	}
	return nil
}

// doubt records a reason why the history cannot pass.
func (c *check) doubt(code reason.Code, format string, args ...any) {
	c.doubtAbout(reason.Reason{Code: code}, format, args...)
}

// doubtAbout is doubt for a reason that names an anomaly, partitions or a fault.
func (c *check) doubtAbout(about reason.Reason, format string, args ...any) {
	about.Text = fmt.Sprintf(format, args...)
	c.doubts = append(c.doubts, about)
}

func (c *check) notChecked(format string, args ...any) {
	c.result.NotChecked = append(c.result.NotChecked, fmt.Sprintf(format, args...))
}
