package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

func (f *drillFlags) draftInventory(ctx context.Context) error {
	draft, err := f.target.Draft(ctx)
	if err != nil {
		return err
	}
	if f.inventory == "" {
		_, err = fmt.Fprint(f.stdout, draft)
		return err
	}
	file, err := os.OpenFile(f.inventory, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return badUsage("%s already exists; --init writes only a new file, so name another", f.inventory)
	}
	if err != nil {
		return badUsage("%s cannot be written: %s", f.inventory, text.FileProblem(err))
	}
	_, writeErr := file.WriteString(draft)
	if err := errors.Join(writeErr, file.Close()); err != nil {
		return err
	}
	fmt.Fprintf(f.stderr, "Wrote %s. Check every command in it.\n", printable(f.inventory))
	return nil
}

func (f *drillFlags) printPlan(ctx context.Context) error {
	plan, err := f.drill.Plan(ctx)
	if err != nil {
		return err
	}
	if f.job.output.json {
		return json.NewEncoder(f.stdout).Encode(plan)
	}
	section := func(title string, lines ...string) {
		if len(lines) > 0 {
			fmt.Fprintf(f.stdout, "\n%s\n", printable(title))
		}
		for _, line := range lines {
			fmt.Fprintln(f.stdout, "  "+strings.Join(text.Wrap(text.Plain(line), 96), "\n    "))
		}
	}
	if f.target.Containers == nil {
		fmt.Fprintln(f.stdout, "This is a plan. Nothing has been changed, and nothing was run on any host.")
	} else {
		fmt.Fprintln(f.stdout,
			"This is a plan. Nothing has been changed. A shell in each container read which node it runs.")
	}
	section("First", plan.Setting...)
	for _, step := range plan.Steps {
		if step.Skipped != "" {
			section(step.Name, "Skipped: "+step.Skipped+".")
		} else {
			lines := []string{"Action: " + step.Action + ".", "Undo: " + step.Undo + "."}
			section(step.Name, append(lines, step.Affects...)...)
		}
	}
	section("Rights needed", plan.Rights...)
	if plan.Role != "" {
		fmt.Fprintf(f.stdout, "\nThe smallest Role that has those on Kubernetes\n\n%s", plan.Role)
	}
	section("The drill would be REFUSED now", plan.Refusals...)
	if plan.ClusterID != "" && plan.Refusals == nil {
		section("To run it", "Replace --plan with --confirm-cluster-id="+text.Shell(plan.ClusterID))
	}
	return nil
}

// healReport is what `drill --heal --json` prints.
type healReport struct {
	Version int             `json:"version"`
	Cleanup history.Cleanup `json:"cleanup"`
	Done    []string        `json:"done"`
}

func (f *drillFlags) healAll(ctx context.Context) error {
	shown := startProgress(f.stderr)
	shown.Doing("undoing whatever a drill left", nil)
	// A hang-up or a closed pipe must not stop the undo halfway. A second Ctrl-C still ends the process.
	done, err := f.target.Heal(context.WithoutCancel(ctx))
	shown.close()
	if f.job.output.json {
		report := healReport{Version: 1, Cleanup: history.CleanupVerified, Done: done}
		if err != nil {
			report.Cleanup = history.CleanupUnverified
		}
		return errors.Join(err, json.NewEncoder(f.stdout).Encode(report))
	}
	for _, line := range done {
		fmt.Fprintln(f.stdout, printable(line))
	}
	return err
}
