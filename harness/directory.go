package harness

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/known"
	"github.com/ackproof/ackproof/internal/testbed"
)

// describe returns the part of run.json that all of a scenario's cases share. The lab is nil if there is none.
func (r *Runner) describe(s *scenario.Scenario, lab testbed.Lab) history.Run {
	description := history.Run{
		Description: s.Description,
		Tool:        host.Version(),
		Kafka:       r.Drill.Kafka,
		Runtime:     r.Runtime,
		Seed:        r.Seed,
		LabSettings: s.Cluster.LabSettings(),
		Drill:       cmp.Or(r.Drill.Record, s.Drill()),
	}
	if lab != nil {
		description.Kafka, description.Runtime = lab.Version(), lab.Runtime()
		description.LabSettings = s.Cluster.LabSettingsOn(lab.Version(), s.To)
	}
	if s.Cluster.Existing == nil && r.Operator == nil { // Faults that were caused by hand cannot be replayed.
		description.Replay = r.replayCommand(s, description.Runtime)
	}
	if r.AllowKnown {
		known.Allow(&description)
	}
	return description
}

func (r *Runner) replayCommand(s *scenario.Scenario, runtime string) []string {
	command := []string{"ackproof", "run"}
	if r.Drill.Record != nil {
		command = []string{"ackproof", "drill", "--lab"}
	}
	command = append(command, history.ScenarioFile, "--seed", strconv.FormatInt(r.Seed, 10), "--runtime", runtime)
	command = slices.Concat(command, s.Kafka.Flag(), s.Flags(), r.Drill.ReplayFlags)
	if application := s.Overrides.Application; application != nil {
		command = append(command, application.Flags()...)
	}
	return command
}

// createCases starts a run directory for each case. Call save even if there is an error.
func (r *run) createCases(slots []Slot, shared history.Run) error {
	for i, slot := range slots {
		c := &runningCase{Case: r.scenario.Cases[i], run: r, slot: slot, description: shared}
		c.description.Name = slot.Name
		c.description.Plan = slot.Plan
		c.description.Started = r.journal.started
		c.description.Case = i
		c.description.Expect = c.Expect
		c.description.Allow = c.Allow
		c.description.Cell = c.Cell
		c.description.Workload = history.Workload{
			Kind:        c.Workload.Kind,
			Acks:        c.Workload.Acks,
			Idempotence: c.Workload.Idempotent(),
		}
		var err error
		if c.recorder, err = history.Create(slot.Dir, c.amendedDescription()); err != nil {
			return err
		}
		r.cases = append(r.cases, c)
		r.journal.recorders = append(r.journal.recorders, c.recorder)
		if err := os.WriteFile(filepath.Join(slot.Dir, history.ScenarioFile), r.scenario.Text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// save completes the run directories.
func (r *run) save() error {
	r.journal.Event(history.Event{Phase: "done"})
	var err error
	for _, c := range r.cases {
		err = errors.Join(err, c.recorder.Close(), c.saveDescription())
	}
	return err
}

func (c *runningCase) amendedDescription() history.Run {
	if c.slot.Amend != nil {
		c.slot.Amend(&c.description)
	}
	return c.description
}

func (c *runningCase) saveDescription() error {
	return history.SaveRun(c.slot.Dir, c.amendedDescription())
}

// saveCleanup leaves a directory that is gone alone, since a search deletes the runs that are not worth keeping.
func (c *runningCase) saveCleanup(cleanup history.Cleanup) error {
	c.description.Cleanup = cleanup
	if !history.IsRunDir(c.slot.Dir) {
		return nil
	}
	return c.saveDescription()
}
