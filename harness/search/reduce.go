package search

import (
	"errors"
	"regexp"
	"slices"

	"github.com/ackproof/ackproof/harness/scenario"
)

// candidate is a scenario with some of another's steps.
type candidate struct {
	outline scenario.Outline
	*scenario.Scenario
}

var targetKey = regexp.MustCompile(`, target: [^][,}]+`)

// with keeps the steps that keep names. A fault that aimed at one that went takes its default target, and any other
// step that no longer makes sense goes too. It returns false if no fault is left.
func (c candidate) with(keep func(step int) bool) (candidate, bool) {
	outline := c.outline
	outline.Steps = nil
	for i, step := range c.outline.Steps {
		if keep(i) {
			outline.Steps = append(outline.Steps, step)
		}
	}
	for {
		s, err := scenario.Parse(outline.Name, outline.Text(), c.Overrides)
		mistake, _ := errors.AsType[*scenario.Error](err)
		if err == nil {
			return candidate{outline, s}, len(candidate{outline, s}.faults()) > 0
		}
		if mistake == nil || outline.StepOn(mistake.Line) < 0 {
			return c, false
		}
		at := outline.StepOn(mistake.Line)
		if unaimed := targetKey.ReplaceAllString(outline.Steps[at], ""); unaimed != outline.Steps[at] {
			outline.Steps[at] = unaimed
		} else {
			outline.Steps = slices.Delete(outline.Steps, at, at+1)
		}
	}
}

// faults lists the steps that are faults.
func (c candidate) faults() (steps []int) {
	for i, step := range c.Steps {
		if step.Fault != nil {
			steps = append(steps, i)
		}
	}
	return steps
}

// withFaults keeps those faults, each with its heal and with the waits that follow the two.
func (c candidate) withFaults(kept []int) (candidate, bool) {
	keep, named := make([]bool, len(c.Steps)), map[string]bool{}
	current, anyKept := true, false // anyKept: since the last `heal: all`
	for i, step := range c.Steps {
		switch {
		case step.Fault != nil:
			current = slices.Contains(kept, i)
			named[step.Name], anyKept = named[step.Name] || current, anyKept || current
		case step.Heal == "all":
			current, anyKept = anyKept, false
		case step.Heal != "":
			current = named[step.Heal]
		}
		keep[i] = current
	}
	return c.with(func(step int) bool { return keep[step] })
}

// reduce is delta debugging, first over the faults and then over the other steps. Those only set the timing,
// so one goes only if the anomaly reliably stays.
func reduce(best candidate, shows func(c candidate, reliably bool) (bool, error)) (_ candidate, err error) {
	tried := map[string]bool{string(best.Text): true}
	improves := func(next candidate, valid bool) (better bool) {
		if !valid || err != nil || tried[string(next.Text)] {
			return false
		}
		tried[string(next.Text)] = true
		if better, err = shows(next, len(next.faults()) == len(best.faults())); better {
			best = next
		}
		return better
	}
	for parts := 2; len(best.faults()) > 1 && err == nil; {
		faults := best.faults()
		chunks := slices.Collect(slices.Chunk(faults, (len(faults)+parts-1)/parts))
		alone := func(chunk []int) bool { return improves(best.withFaults(chunk)) }
		allBut := func(chunk []int) bool {
			return improves(best.withFaults(slices.DeleteFunc(slices.Clone(faults), func(step int) bool { return slices.Contains(chunk, step) })))
		}
		if slices.ContainsFunc(chunks, alone) {
			parts = 2
		} else if slices.ContainsFunc(chunks, allBut) {
			parts = max(parts-1, 2)
		} else if parts *= 2; len(chunks) == len(faults) {
			break
		}
	}
	for i := len(best.Steps) - 1; i >= 0; i = min(i, len(best.Steps)) - 1 {
		if best.Steps[i].Fault == nil {
			improves(best.with(func(step int) bool { return step != i }))
		}
	}
	return best, err
}
