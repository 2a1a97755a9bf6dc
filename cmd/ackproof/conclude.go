package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports"
	"github.com/ackproof/ackproof/reports/compare"
)

// conclude prints the verdict, and returns it as an exitCode error. It saves the reports in out, unless out is empty.
func (c *cli) conclude(result reports.Result, out string, asJSON bool) error {
	comparison, err := compare.Of(result)
	if err != nil {
		return err
	}
	summary := result.WriteMarkdown
	if comparison != nil {
		summary = comparison.WriteMarkdown
		result = comparison.Apply(result)
	}
	verdict := exitWith(result.ExitCode())
	var saveErr error
	if out != "" {
		saveErr = errors.Join(reports.Save(out, result), comparison.Save(out), appendStepSummary(summary))
	}
	screen := c.stdout
	if asJSON {
		screen = c.stderr
		saved := out != "" && saveErr == nil
		saveErr = errors.Join(saveErr, c.printJSON(result, out, saved))
	}
	fmt.Fprintln(screen)
	page := "report.html"
	if comparison != nil {
		page = "compare.html"
		comparison.Print(screen)
	} else {
		result.Print(screen, colorOn(screen))
	}
	if slices.ContainsFunc(result.Scenarios, lackedRuntime) {
		fmt.Fprintf(screen, "\nackproof needs one of these, and `ackproof doctor` then tries it:\n  - %s\n  - %s\n",
			harness.Fixes["docker"], harness.Fixes["namespace"])
	}
	if saveErr != nil {
		return c.unsaved(verdict, saveErr)
	}
	if out != "" {
		fmt.Fprintf(screen, "\nSaved in %s\nReport:  %s\n", out, filepath.Join(out, page))
		if result.Checkpoints != nil {
			fmt.Fprintf(screen, "Evidence: %s\n", filepath.Join(out, "evidence.html"))
		}
	}
	return verdict
}

// unsaved reports a failure to save. It turns a pass into inconclusive, because CI could not read that pass back.
func (c *cli) unsaved(verdict, cause error) error {
	c.printError("the reports could not all be written: " + describe(cause))
	if verdict == nil {
		return exitCode(exitInconclusive)
	}
	return verdict
}

func lackedRuntime(entry reports.Entry) bool {
	return reason.Has(entry.Why, reason.NoRuntime)
}

// printJSON prints the saved file so that the two cannot differ. If saving failed, the file may be an
// older one, so the result is encoded afresh.
func (c *cli) printJSON(result reports.Result, out string, saved bool) error {
	if content, err := os.ReadFile(filepath.Join(out, "result.json")); saved && err == nil {
		_, err = c.stdout.Write(content)
		return err
	}
	return result.WriteJSON(c.stdout)
}

func appendStepSummary(write func(io.Writer) error) error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	summary, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(write(summary), summary.Close())
}
