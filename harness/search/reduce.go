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

// withSteps keeps some of the steps. A fault that aimed at one that went takes its default target, and any other
// step that no longer makes sense goes too. It returns false if no fault is left.
func (c candidate) withSteps(keep func(index int) bool) (candidate, bool) {
	outline := c.outline
	outline.Steps = nil
	for i, step := range c.outline.Steps {
		if keep(i) {
			outline.Steps = append(outline.Steps, step)
		}
	}
	for {
		s, err := scenario.Parse(outline.Name, outline.Text(), c.Overrides)
		if err == nil {
			smaller := candidate{outline, s}
			return smaller, len(smaller.faults()) > 0
		}
		mistake, located := errors.AsType[*scenario.Error](err)
		if !located || outline.StepOn(mistake.Line) < 0 {
			return c, false
		}
		wrong := outline.StepOn(mistake.Line)
		if targetKey.MatchString(outline.Steps[wrong]) {
			outline.Steps[wrong] = targetKey.ReplaceAllString(outline.Steps[wrong], "")
		} else {
			outline.Steps = slices.Delete(outline.Steps, wrong, wrong+1)
		}
	}
}

// faults lists the indexes of the steps that are faults.
func (c candidate) faults() (indexes []int) {
	for i, step := range c.Steps {
		if step.Fault != nil {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// withFaults keeps those faults, each with its heal and with the waits that follow the two.
func (c candidate) withFaults(indexes []int) (candidate, bool) {
	keep := make([]bool, len(c.Steps))
	keptNames := map[string]bool{}
	keeping := true
	keptSinceHealAll := false
	for i, step := range c.Steps {
		switch {
		case step.Fault != nil:
			keeping = slices.Contains(indexes, i)
			if keeping {
				keptNames[step.Name] = true
				keptSinceHealAll = true
			}
		case step.Heal == "all":
			keeping = keptSinceHealAll
			keptSinceHealAll = false
		case step.Heal != "":
			keeping = keptNames[step.Heal]
		}
		keep[i] = keeping
	}
	return c.withSteps(func(index int) bool { return keep[index] })
}

func (c candidate) withoutFaults(indexes []int) (candidate, bool) {
	return c.withFaults(slices.DeleteFunc(c.faults(), func(index int) bool { return slices.Contains(indexes, index) }))
}

// anomalyTest says whether a candidate shows the anomaly. With reliably, it must do so in most runs.
type anomalyTest func(c candidate, reliably bool) (bool, error)

// reduce is delta debugging, first over the faults and then over the other steps. With an error, it still returns the
// smallest candidate so far.
func reduce(whole candidate, shows anomalyTest) (candidate, error) {
	r := &reducer{best: whole, shows: shows, tried: map[string]bool{string(whole.Text): true}}
	r.removeFaults()
	r.removeOtherSteps()
	return r.best, r.err
}

type reducer struct {
	best  candidate
	shows anomalyTest
	tried map[string]bool
	// err is the first error of shows. Nothing is tried after it.
	err error
}

// try makes a candidate the best one if it shows the anomaly. Steps other than faults only set the timing, so one of
// those goes only if the anomaly reliably stays.
func (r *reducer) try(next candidate, valid bool) (accepted bool) {
	if !valid || r.err != nil || r.tried[string(next.Text)] {
		return false
	}
	r.tried[string(next.Text)] = true
	sameFaults := len(next.faults()) == len(r.best.faults())
	accepted, r.err = r.shows(next, sameFaults)
	if accepted {
		r.best = next
	}
	return accepted
}

func (r *reducer) removeFaults() {
	tryAlone := func(chunk []int) bool { return r.try(r.best.withFaults(chunk)) }
	tryWithout := func(chunk []int) bool { return r.try(r.best.withoutFaults(chunk)) }
	parts := 2
	for len(r.best.faults()) > 1 && r.err == nil {
		faults := r.best.faults()
		chunks := slices.Collect(slices.Chunk(faults, (len(faults)+parts-1)/parts))
		switch {
		case slices.ContainsFunc(chunks, tryAlone):
			parts = 2
		case slices.ContainsFunc(chunks, tryWithout):
			parts = max(parts-1, 2)
		case len(chunks) == len(faults):
			return
		default:
			parts *= 2
		}
	}
}

// removeOtherSteps goes from the last step to the first. Removing one step may remove others with it.
func (r *reducer) removeOtherSteps() {
	for i := len(r.best.Steps) - 1; i >= 0; i-- {
		if i < len(r.best.Steps) && r.best.Steps[i].Fault == nil {
			r.try(r.best.withSteps(func(index int) bool { return index != i }))
		}
	}
}
