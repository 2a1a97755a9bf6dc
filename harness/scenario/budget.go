package scenario

import (
	"cmp"
	"slices"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/nemesis"
)

// Budget is the recovery times that a drill's step must stay under. A zero field is inherited.
type Budget struct {
	Unavailable      time.Duration `yaml:"partition-unavailable" range:"1ms 24h"`
	ControllerSwitch time.Duration `yaml:"controller-switch" range:"1ms 24h"`
	// ConsumerRecovery is by default a little more than Unavailable, since consumers can read only what was written.
	ConsumerRecovery time.Duration `yaml:"consumer-recovery" range:"1ms 24h"`
}

const consumersAllowance = 5 * time.Second

// DefaultBudget holds where neither a step nor its drill says otherwise.
func DefaultBudget() Budget {
	return Budget{Unavailable: 10 * time.Second, ControllerSwitch: 3 * time.Second}
}

// Or fills the zero fields from another budget.
func (b Budget) Or(other Budget) Budget {
	return Budget{
		Unavailable:      cmp.Or(b.Unavailable, other.Unavailable),
		ControllerSwitch: cmp.Or(b.ControllerSwitch, other.ControllerSwitch),
		ConsumerRecovery: cmp.Or(b.ConsumerRecovery, other.ConsumerRecovery),
	}
}

func (s *Scenario) isDrill() bool {
	hasBudget := func(step Step) bool { return step.Budget != Budget{} }
	return s.Budget != Budget{} || slices.ContainsFunc(s.Steps, hasBudget)
}

// Drill is the scenario as a drill on a lab, or nil if it has no budget.
func (s *Scenario) Drill() *history.Drill {
	if s.Site != nil {
		return s.siteDrill()
	}
	if !s.isDrill() {
		return nil
	}
	drill := &history.Drill{Mode: history.OnLab, ObserveEvery: broker.ObserveEvery}
	// A group or an application has consumers of its own, whose stall ackproof's plain consumers would hide.
	timesConsumers := !slices.ContainsFunc(s.Cases, func(c Case) bool {
		return c.Workload.Consumers == 0 || c.Workload.Grouped() || c.Workload.Application != nil
	})
	for _, step := range s.Steps {
		if step.Fault == nil {
			continue
		}
		budget := step.Budget.Or(s.Budget).Or(DefaultBudget())
		if timesConsumers {
			budget = budget.Or(Budget{ConsumerRecovery: budget.Unavailable + consumersAllowance})
		}
		var skipped string
		if step.Optional && step.AimsAtLeadersRack() && !s.hasRacks() {
			skipped = "the brokers have no racks"
		}
		drill.Steps = append(drill.Steps, history.DrillStep{
			Name:             step.Name,
			Kind:             step.Kind.Name,
			Hold:             step.For,
			Unavailable:      budget.Unavailable,
			ControllerSwitch: budget.ControllerSwitch,
			ConsumerRecovery: budget.ConsumerRecovery,
			Skipped:          skipped,
			AtController:     slices.ContainsFunc(nemesis.TargetsOf(step.Fault), trait.IsActiveController),
		})
	}
	return drill
}

// CheckStepNames refuses faults that a drill's checkpoints could not tell apart: two of one name, or two at once.
func (s *Scenario) CheckStepNames(file string) error {
	d := newDecoder(file, scenarioFormat)
	var names []string
	for _, step := range s.Steps {
		if step.Fault != nil && slices.Contains(names, step.Name) {
			const problem = "a drill already has a step named %s; give this one a `name` of its own"
			return d.errorAt(step.Line, problem, step.Name)
		}
		if step.Background {
			return d.errorAt(step.Line, "a drill takes one fault at a time; remove `background`")
		}
		names = append(names, step.Name)
	}
	return nil
}
