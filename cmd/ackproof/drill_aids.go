package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ackproof/ackproof/internal/text"
)

func (f *drillFlags) draftInventory(ctx context.Context) error {
	draft, err := f.target.Draft(ctx)
	if err != nil {
		return err
	}
	if f.inventory == "" {
		_, err = fmt.Print(draft)
		return err
	}
	file, err := os.OpenFile(f.inventory, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return usageError{fmt.Errorf("%w; --init writes only a new file", err)}
	}
	_, err = file.WriteString(draft)
	if err = errors.Join(err, file.Close()); err == nil {
		fmt.Fprintln(os.Stderr, "Wrote", printable(f.inventory)+". Check every command in it.")
	}
	return err
}

func (f *drillFlags) printPlan(ctx context.Context) error {
	plan, err := f.drill.Plan(ctx)
	if err != nil {
		return err
	}
	if f.job.json {
		return json.NewEncoder(os.Stdout).Encode(plan)
	}
	section := func(title string, lines ...string) {
		if len(lines) > 0 {
			fmt.Printf("\n%s\n", printable(title))
		}
		for _, line := range lines {
			fmt.Println("  " + strings.Join(text.Wrap(text.Plain(line), 96), "\n    "))
		}
	}
	fmt.Println("This is a plan. Nothing has been changed, and nothing was run on any host.")
	section("First", plan.Setting...)
	for _, step := range plan.Steps {
		if step.Skipped != "" {
			section(step.Name, "Skipped: "+step.Skipped+".")
		} else {
			section(step.Name, append([]string{"Action: " + step.Action + ".", "Undo: " + step.Undo + "."}, step.Affects...)...)
		}
	}
	section("Rights needed", plan.Rights...)
	section("The drill would be REFUSED now", plan.Refusals...)
	if plan.ClusterID != "" && plan.Refusals == nil {
		section("To run it", "Replace --plan with --confirm-cluster-id="+text.Shell(plan.ClusterID))
	}
	return nil
}

func (f *drillFlags) healAll(ctx context.Context) error {
	shown := startProgress()
	shown.Doing("undoing whatever a drill left", nil)
	// A hang-up or a closed pipe must not stop the undo halfway. A second Ctrl-C still ends the process.
	done, err := f.target.Heal(context.WithoutCancel(ctx))
	shown.close()
	if f.job.json {
		return errors.Join(err, json.NewEncoder(os.Stdout).Encode(struct {
			Version int      `json:"version"`
			Cleanup string   `json:"cleanup"`
			Done    []string `json:"done"`
		}{1, map[bool]string{true: "verified", false: "unverified"}[err == nil], done}))
	}
	for _, line := range done {
		fmt.Println(printable(line))
	}
	return err
}
