package drill

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// The most that a drill writes to an existing cluster.
const (
	maxRate = 1000
	maxSize = 10_000
)

// Choices are what the command line changes in a drill's steps.
type Choices struct {
	// Steps names those to run, or is "all". With none, those that need no opt-in run.
	Steps []string
	// Holds are [STEP=]TIME. Budgets are [STEP:]CHECKPOINT=TIME.
	Holds, Budgets []string
}

func (c Choices) flags() (argv []string) {
	for i, values := range [][]string{c.Steps, c.Holds, c.Budgets} {
		for _, value := range values {
			argv = append(argv, []string{"--steps", "--hold", "--budget"}[i], value)
		}
	}
	return argv
}

// load reads the scenario, and leaves in it only the steps that are to run. The record lists them all.
func (d Drill) load(at *site) (*scenario.Scenario, *history.Drill, error) {
	if at != nil {
		d.Overrides.Existing = &at.spec
	}
	s, err := scenario.Load(d.Scenario, d.Overrides)
	if err != nil {
		return nil, nil, err
	}
	s.Budget = s.Budget.Or(scenario.DefaultBudget())
	if err := cmp.Or(s.CheckStepNames(d.Scenario), checkShape(d.Scenario, s, at != nil), d.setHolds(s), d.setBudgets(s)); err != nil {
		return nil, nil, err
	}
	record := s.Drill()
	if record.Operator, record.Ticket = d.Operator, d.Ticket; at != nil {
		record.Mode, record.ClusterID = at.mode(), at.clusterID
	}
	if err := d.choose(s, record, at); err != nil {
		return nil, nil, err
	}
	if at != nil && !at.AllowHeavyLoad {
		if err := checkLight(d.Scenario, s); err != nil {
			return nil, nil, err
		}
	}
	return s, record, nil
}

var (
	fitForExisting = []string{"elect", "drop-reply", "stop", "drop", "kill", "isolate"}
	optIn          = []string{"kill", "isolate"}
)

func checkShape(file string, s *scenario.Scenario, existing bool) error {
	refuse := func(line int, problem string) error { return &scenario.Error{File: file, Line: line, Problem: problem} }
	switch load := s.Cases[0].Workload; {
	case len(s.Cases) > 1:
		return refuse(0, "a drill has one case; remove `cases`")
	case existing && load.Kind != workloads.Append:
		return refuse(0, "on an existing cluster the workload must be of the kind append, which writes only to the drill's own topic")
	case existing && (load.Rate == 0 || load.Rate > maxRate || load.Size > maxSize):
		return refuse(0, fmt.Sprintf("on an existing cluster workload.rate takes 1 to %d, and workload.size at most %d", maxRate, maxSize))
	}
	for _, step := range s.Steps {
		condition := cmp.Or(step.Wait, step.Assert, &scenario.Condition{})
		switch {
		case step.Fault != nil && existing && !slices.Contains(fitForExisting, step.Kind.Name):
			return refuse(step.Line, fmt.Sprintf("%s is only for a lab; an existing cluster takes %s", step.Kind.Name, strings.Join(fitForExisting, ", ")))
		case step.Fault != nil && (step.Optional || !step.Kind.Instant && step.For == 0):
			return refuse(step.Line, "a drill has one fault at a time; give this one a time, as in `for: 20s`, and no `optional`")
		case existing && (condition.CanCreateTopic != nil || condition.Logged != ""):
			return refuse(step.Line, "can-create-topic and logged are only for a lab")
		}
	}
	return nil
}

func badChoice(flag, value, problem string) error {
	return &scenario.Error{File: flag + " " + value, Problem: problem}
}

func stepNamed(s *scenario.Scenario, name string) (*scenario.Step, string) {
	var names []string
	for i, step := range s.Steps {
		if step.Fault != nil && step.Name == name {
			return &s.Steps[i], ""
		} else if step.Fault != nil {
			names = append(names, step.Name)
		}
	}
	return nil, fmt.Sprintf("the drill has no step %q; %s", name, scenario.Suggest(name, names))
}

// cutLast splits what may come before a separator from what must come after it.
func cutLast(text, separator string) (optional, rest string) {
	if optional, rest, found := strings.Cut(text, separator); found {
		return optional, rest
	}
	return "", text
}

func (c Choices) setHolds(s *scenario.Scenario) error {
	longest := ""
	var most time.Duration
	for _, step := range s.Steps {
		if step.Fault != nil && step.For > most {
			longest, most = step.Name, step.For
		}
	}
	for _, hold := range c.Holds {
		name, value := cutLast(hold, "=")
		step, problem := stepNamed(s, cmp.Or(name, longest))
		switch duration, err := time.ParseDuration(value); {
		case err != nil || duration <= 0 || duration > 24*time.Hour:
			return badChoice("--hold", hold, "write a time of up to 24h, as in 20s or hard-kill=30s")
		case step == nil:
			return badChoice("--hold", hold, problem)
		case step.Kind.Instant:
			return badChoice("--hold", hold, step.Name+" is over at once, so it cannot be held")
		default:
			step.For = duration
		}
	}
	return nil
}

func (c Choices) setBudgets(s *scenario.Scenario) error {
	for _, given := range c.Budgets {
		subject, value := cutLast(given, "=")
		name, checkpoint := cutLast(subject, ":")
		budget := &s.Budget
		if name != "" {
			step, problem := stepNamed(s, name)
			if step == nil {
				return badChoice("--budget", given, problem)
			}
			budget = &step.Budget
		}
		field := map[string]*time.Duration{"partition-unavailable": &budget.Unavailable, "controller-switch": &budget.ControllerSwitch}[checkpoint]
		duration, err := time.ParseDuration(value)
		if field == nil || err != nil || duration <= 0 {
			return badChoice("--budget", given, "write [STEP:]CHECKPOINT=TIME, as in controller-switch=5s or hard-kill:partition-unavailable=15s")
		}
		*field = duration
	}
	return nil
}

// choose takes a step out together with the waits that follow it.
func (c Choices) choose(s *scenario.Scenario, record *history.Drill, at *site) error {
	for _, name := range c.Steps {
		if step, problem := stepNamed(s, name); step == nil && name != "all" {
			return badChoice("--steps", name, problem)
		}
	}
	var kept []scenario.Step
	next, skipped, faults := 0, "", 0
	for _, step := range s.Steps {
		if step.Fault != nil {
			skipped = c.whyNot(step, at)
			record.Steps[next].Skipped = skipped
			if next++; skipped == "" {
				faults++
			}
		}
		if skipped == "" {
			kept = append(kept, step)
		}
	}
	if s.Steps = kept; faults == 0 {
		return badChoice("--steps", strings.Join(c.Steps, ","), "no fault is left to run; name one that this cluster can take")
	}
	return nil
}

func (c Choices) whyNot(step scenario.Step, at *site) string {
	switch named := slices.Contains(c.Steps, step.Name) || slices.Contains(c.Steps, "all"); {
	case c.Steps != nil && !named:
		return "--steps leaves it out"
	case at != nil && !named && slices.Contains(optIn, step.Kind.Name):
		return "on an existing cluster it runs only when --steps names it"
	case at != nil && at.quorumHidden != nil && slices.Contains(nemesis.TargetsOf(step.Fault), "controller"):
		return "the cluster does not say which controller is active"
	}
	return ""
}
