package drill

import (
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/site"
)

// findSiteStep returns the step of that name. If there is none, it returns nil and words the problem.
func findSiteStep(spec *site.Spec, name string) (step *site.Step, problem string) {
	var names []string
	for i, step := range spec.Steps {
		if step.Name == name {
			return &spec.Steps[i], ""
		}
		names = append(names, step.Name)
	}
	return nil, noSuchStep(name, names)
}

// siteSteps returns the step of that name or, with none, all.
func siteSteps(spec *site.Spec, name string) (steps []*site.Step, problem string) {
	if name != "" {
		step, problem := findSiteStep(spec, name)
		return []*site.Step{step}, problem
	}
	for i := range spec.Steps {
		steps = append(steps, &spec.Steps[i])
	}
	return steps, ""
}

// setSiteHolds applies --hold. A hold that names no step is for every fault on the mirror.
func (c Choices) setSiteHolds(spec *site.Spec) error {
	for _, hold := range c.Holds {
		name, value := cutOptionalPrefix(hold, "=")
		steps, problem := siteSteps(spec, name)
		duration, err := time.ParseDuration(value)
		switch {
		case err != nil || duration < time.Second || duration > maxHold:
			return flagError("--hold", hold, "write a time from 1s to 24h, as in 20s or cut-link=30s")
		case problem != "":
			return flagError("--hold", hold, problem)
		case name != "" && !steps[0].Kind.Held():
			return flagError("--hold", hold, name+" has no fault on the mirror, so it cannot be held")
		}
		for _, step := range steps {
			if step.Kind.Held() {
				step.For = duration
			}
		}
	}
	return nil
}

// setSiteBudgets applies --budget. A budget that names a step goes over one that names none.
func (c Choices) setSiteBudgets(spec *site.Spec) error {
	const usage = "write [STEP:]CHECKPOINT=TIME, with recovery-point, recovery-time or consumer-resume, " +
		"as in recovery-point=5s"
	byStep := map[string]site.Budget{}
	for _, choice := range c.Budgets {
		name, target, limit := cutBudget(choice)
		if _, problem := siteSteps(spec, name); problem != "" {
			return flagError("--budget", choice, problem)
		}
		budget := byStep[name]
		switch target {
		case checkpoint.RecoveryPoint:
			budget.RecoveryPoint = limit
		case checkpoint.RecoveryTime:
			budget.RecoveryTime = limit
		case checkpoint.ConsumerResume:
			budget.ConsumerResume = limit
		default:
			return flagError("--budget", choice, usage)
		}
		if limit <= 0 {
			return flagError("--budget", choice, usage)
		}
		byStep[name] = budget
	}
	for i, step := range spec.Steps {
		spec.Steps[i].Budget = byStep[step.Name].Or(byStep[""]).Or(step.Budget)
	}
	return nil
}

// selectSiteSteps removes each step that is not to run, and records why.
func (c Choices) selectSiteSteps(spec *site.Spec, record *history.Drill, onExisting bool) error {
	for _, name := range c.Steps {
		if step, problem := findSiteStep(spec, name); step == nil && name != allSteps {
			return flagError("--steps", name, problem)
		}
	}
	var kept []site.Step
	for i, step := range spec.Steps {
		named := slices.Contains(c.Steps, step.Name)
		var why string
		switch {
		case c.Steps != nil && !named && !slices.Contains(c.Steps, allSteps):
			why = "--steps leaves it out"
		case onExisting && step.Kind.ControlsMirror():
			why = "it acts on the mirror, which only a lab lets it do"
		case onExisting && step.Kind.LosesPrimary() && !named:
			why = "it takes the whole primary away, so it runs only when --steps names it"
		case step.Kind == site.Failback && len(kept) == 0:
			why = "it returns from the step before it, so name one of those too"
		default:
			kept = append(kept, step)
		}
		if why != "" && named {
			return flagError("--steps", step.Name, why)
		}
		record.Steps[i].Skipped = why
	}
	if spec.Steps = kept; len(kept) == 0 {
		return flagError("--steps", allSteps, "no step is left to run; name one that these clusters can take")
	}
	return nil
}
