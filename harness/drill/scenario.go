package drill

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// loadScenario reads the scenario, and leaves in it only the steps that are to run. The record lists every fault.
// In a lab, existing is nil.
func (d Drill) loadScenario(existing *existingCluster) (*scenario.Scenario, *history.Drill, error) {
	if existing != nil {
		d.Overrides.Existing = &existing.spec
	}
	s, err := scenario.Load(d.Scenario, d.Overrides)
	if err != nil {
		return nil, nil, err
	}
	s.Budget = s.Budget.Or(scenario.DefaultBudget())
	if err := checkScenario(d.Scenario, s, existing != nil); err != nil {
		return nil, nil, err
	}
	if err := d.setHolds(s); err != nil {
		return nil, nil, err
	}
	if err := d.setBudgets(s); err != nil {
		return nil, nil, err
	}

	record := s.Drill()
	record.Operator, record.Ticket = d.Operator, d.Ticket
	if existing != nil {
		record.Mode, record.ClusterID = existing.mode(), existing.id
	}
	if err := d.selectSteps(s, record, existing); err != nil {
		return nil, nil, err
	}
	if existing != nil && !existing.AllowHeavyLoad {
		if err := checkLoadIsLight(d.Scenario, s); err != nil {
			return nil, nil, err
		}
	}
	return s, record, nil
}

// checkScenario refuses a scenario that is not a drill, or that is not fit for an existing cluster.
func checkScenario(file string, s *scenario.Scenario, onExisting bool) error {
	if err := s.CheckStepNames(file); err != nil {
		return err
	}
	if problem := workloadProblem(s, onExisting); problem != "" {
		return &scenario.Error{File: file, Problem: problem}
	}
	for _, step := range s.Steps {
		if problem := stepProblem(step, onExisting); problem != "" {
			return &scenario.Error{File: file, Line: step.Line, Problem: problem}
		}
	}
	return nil
}

func workloadProblem(s *scenario.Scenario, onExisting bool) string {
	w := s.Cases[0].Workload
	switch {
	case len(s.Cases) > 1:
		return "a drill has one case; remove `cases`"
	case !onExisting:
		return ""
	case w.Kind != workloads.Append:
		return "on an existing cluster the workload must be of the kind append, " +
			"which writes only to the drill's own topic"
	case w.Rate == 0 || w.Rate > maxRate || w.Size > maxRecordBytes:
		return fmt.Sprintf("on an existing cluster workload.rate takes 1 to %d, and workload.size at most %d",
			maxRate, maxRecordBytes)
	default:
		return ""
	}
}

func stepProblem(step scenario.Step, onExisting bool) string {
	if step.Fault == nil {
		condition := cmp.Or(step.Wait, step.Assert)
		if onExisting && condition != nil && (condition.CanCreateTopic != nil || condition.Logged != "") {
			return "can-create-topic and logged are only for a lab"
		}
		return ""
	}
	neverEnds := !step.Kind.Instant && step.For == 0
	switch {
	case onExisting && !step.Kind.Traits.Drill.Allowed():
		return fmt.Sprintf("%s is only for a lab; an existing cluster takes %s", step.Kind.Name, allowedFaults())
	case step.Optional && !step.AimsAtLeadersRack(), neverEnds:
		return "a drill has one fault at a time; give this one a time, as in `for: 20s`, and no `optional`"
	default:
		return ""
	}
}

// allowedFaults lists the kinds of fault that a drill may cause on an existing cluster.
func allowedFaults() string {
	var names []string
	for _, kind := range nemesis.Kinds() {
		if kind.Traits.Drill.Allowed() {
			names = append(names, kind.Name)
		}
	}
	return strings.Join(names, ", ")
}
