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

// conclude saves the reports in out, unless that is empty, shows the verdict and returns it as the exit code.
func conclude(result reports.Result, out string, asJSON bool) error {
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
	var saving error
	if out != "" {
		saving = errors.Join(reports.Save(out, result), comparison.Save(out), appendStepSummary(summary))
	}
	screen := os.Stdout
	if asJSON {
		screen = os.Stderr
		saving = errors.Join(saving, printJSON(result, out, out != "" && saving == nil))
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
	if saving != nil {
		return unsaved(verdict, saving)
	}
	if out != "" {
		fmt.Fprintf(screen, "\nSaved in %s\nReport:  %s\n", out, filepath.Join(out, page))
		if result.Checkpoints != nil {
			fmt.Fprintf(screen, "Evidence: %s\n", filepath.Join(out, "evidence.html"))
		}
	}
	return verdict
}

// unsaved keeps any verdict but a pass, because a pass that CI cannot read back is no pass.
func unsaved(verdict, cause error) error {
	fmt.Fprintln(os.Stderr, "ackproof: the reports could not all be written:", cause)
	if verdict == nil {
		return exitCode(exitInconclusive)
	}
	return verdict
}

func lackedRuntime(entry reports.Entry) bool {
	return reason.Has(entry.Why, reason.NoRuntime)
}

// printJSON prints the saved file if there is one, so that the two cannot differ. After a failure to save, it may be an older one.
func printJSON(result reports.Result, out string, saved bool) error {
	if content, err := os.ReadFile(filepath.Join(out, "result.json")); saved && err == nil {
		_, err = os.Stdout.Write(content)
		return err
	}
	return result.WriteJSON(os.Stdout)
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
