package drill

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/nemesis"
)

const (
	allSteps = "all"
	maxHold  = 24 * time.Hour
)

// Choices are what the command line changes in a drill's steps.
type Choices struct {
	// Steps names those to run, or is "all". With none, those that need no opt-in run.
	Steps []string
	// Holds are [STEP=]TIME. Budgets are [STEP:]CHECKPOINT=TIME.
	Holds, Budgets []string
}

// flags returns the command-line arguments that make the same choices.
func (c Choices) flags() (args []string) {
	add := func(flag string, values []string) {
		for _, value := range values {
			args = append(args, flag, value)
		}
	}
	add("--steps", c.Steps)
	add("--hold", c.Holds)
	add("--budget", c.Budgets)
	return args
}

func flagError(flag, value, problem string) error {
	return &scenario.Error{File: flag + " " + value, Problem: problem}
}

// findFault returns the fault step of that name. If there is none, it returns nil and words the problem.
func findFault(s *scenario.Scenario, name string) (step *scenario.Step, problem string) {
	var names []string
	for i, step := range s.Steps {
		if step.Fault == nil {
			continue
		}
		if step.Name == name {
			return &s.Steps[i], ""
		}
		names = append(names, step.Name)
	}
	return nil, noSuchStep(name, names)
}

func noSuchStep(name string, names []string) string {
	return fmt.Sprintf("the drill has no step %q; %s", name, scenario.Suggest(name, names))
}

// cutOptionalPrefix splits "prefix=rest" at the separator. Without one, the whole text is the rest.
func cutOptionalPrefix(text, separator string) (prefix, rest string) {
	if prefix, rest, found := strings.Cut(text, separator); found {
		return prefix, rest
	}
	return "", text
}

// setHolds applies --hold. A hold that names no step is for the fault that the scenario holds longest.
func (c Choices) setHolds(s *scenario.Scenario) error {
	var longest scenario.Step
	for _, step := range s.Steps {
		if step.Fault != nil && step.For > longest.For {
			longest = step
		}
	}
	for _, hold := range c.Holds {
		name, value := cutOptionalPrefix(hold, "=")
		step, problem := findFault(s, cmp.Or(name, longest.Name))
		duration, err := time.ParseDuration(value)
		switch {
		case err != nil || duration <= 0 || duration > maxHold:
			return flagError("--hold", hold, "write a time of up to 24h, as in 20s or hard-kill=30s")
		case step == nil:
			return flagError("--hold", hold, problem)
		case step.Kind.Instant:
			return flagError("--hold", hold, step.Name+" is over at once, so it cannot be held")
		}
		step.For = duration
	}
	return nil
}

// cutBudget splits the value of a --budget flag. The time is not above zero if the value has none that can be used.
func cutBudget(choice string) (step, checkpoint string, limit time.Duration) {
	subject, value := cutOptionalPrefix(choice, "=")
	step, checkpoint = cutOptionalPrefix(subject, ":")
	limit, _ = time.ParseDuration(value)
	return step, checkpoint, limit
}

// setBudgets applies --budget. A budget that names a step goes over one that names none, and both go over the file's.
func (c Choices) setBudgets(s *scenario.Scenario) error {
	const usage = "write [STEP:]CHECKPOINT=TIME, as in controller-switch=5s or hard-kill:partition-unavailable=15s"
	byStep := map[string]scenario.Budget{}
	for _, choice := range c.Budgets {
		name, target, limit := cutBudget(choice)
		if step, problem := findFault(s, name); name != "" && step == nil {
			return flagError("--budget", choice, problem)
		}
		budget := byStep[name]
		switch target {
		case checkpoint.PartitionUnavailable:
			budget.Unavailable = limit
		case checkpoint.ConsumerRecovery:
			budget.ConsumerRecovery = limit
		case checkpoint.ControllerSwitch:
			budget.ControllerSwitch = limit
		default:
			return flagError("--budget", choice, usage)
		}
		if limit <= 0 {
			return flagError("--budget", choice, usage)
		}
		byStep[name] = budget
	}
	s.Budget = byStep[""].Or(s.Budget)
	for i, step := range s.Steps {
		if step.Fault != nil {
			s.Steps[i].Budget = byStep[step.Name].Or(byStep[""]).Or(step.Budget)
		}
	}
	return nil
}

// selectSteps removes each fault that is not to run, with the waits that follow it, and records why.
func (c Choices) selectSteps(s *scenario.Scenario, record *history.Drill, existing *existingCluster) error {
	for _, name := range c.Steps {
		if step, problem := findFault(s, name); step == nil && name != allSteps {
			return flagError("--steps", name, problem)
		}
	}
	var kept []scenario.Step
	var whySkipped string
	faultsSeen := 0
	for _, step := range s.Steps {
		if step.Fault != nil {
			whySkipped = c.whySkipped(step, s.Cluster.Nodes(), existing)
			if whySkipped != "" && aimsAtRack(step) && slices.Contains(c.Steps, step.Name) {
				return flagError("--steps", step.Name, whySkipped)
			}
			record.Steps[faultsSeen].Skipped = whySkipped
			faultsSeen++
		}
		if whySkipped == "" {
			kept = append(kept, step)
		}
	}
	s.Steps = kept
	if !slices.ContainsFunc(kept, func(step scenario.Step) bool { return step.Fault != nil }) {
		const problem = "no fault is left to run; name one that this cluster can take"
		return flagError("--steps", strings.Join(c.Steps, ","), problem)
	}
	return nil
}

// whySkipped is empty for a fault that is to run.
func (c Choices) whySkipped(step scenario.Step, nodes []history.Node, existing *existingCluster) string {
	named := slices.Contains(c.Steps, step.Name) || slices.Contains(c.Steps, allSteps)
	switch {
	case c.Steps != nil && !named:
		return "--steps leaves it out"
	case step.AimsAtLeadersRack(), existing != nil && aimsAtRack(step):
		return c.whyRackStepIsSkipped(step, nodes, existing)
	case existing == nil:
		return ""
	case !named && step.Kind.Traits.Drill.OptIn:
		return "on an existing cluster it runs only when --steps names it"
	case existing.quorumErr != nil && slices.ContainsFunc(nemesis.TargetsOf(step.Fault), trait.IsActiveController):
		return "the cluster does not say which controller is active"
	default:
		return ""
	}
}

// whyRackStepIsSkipped asks for more consent than any other step needs: on an existing cluster, "all" is not enough.
func (c Choices) whyRackStepIsSkipped(step scenario.Step, nodes []history.Node, existing *existingCluster) string {
	wantedInLab := existing == nil && slices.Contains(c.Steps, allSteps)
	switch {
	case brokersByRack(nodes) == nil:
		return "it needs brokers that are each in one of several racks; a lab takes broker.rack from --config"
	case existing != nil && existing.Manual:
		return "with --manual, a drill takes one node at a time"
	case !wantedInLab && !slices.Contains(c.Steps, step.Name):
		return "it takes a whole rack, so it runs only when --steps names it"
	default:
		return ""
	}
}
