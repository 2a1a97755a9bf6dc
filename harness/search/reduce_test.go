package search

import (
	"slices"
	"testing"

	"github.com/ackproof/ackproof/harness/scenario"
)

const nineFaults = `
topic: &topic {partitions: 3}
steps:
  - {fault: pause, name: a, target: follower}
  - sleep: 1s
  - {fault: delay, name: b, target: a}
  - heal: all
  - wait: {healthy: true}
  - fault: partition
    name: c
  - &elected {wait: {new-leader: true}}
  - {fault: disk-stall, name: d, target: controller}
  - heal: d
  - sleep: 2s
  - {fault: kill, name: e}
  - *elected
  - heal: all
  - {fault: split, name: f, for: 1s}
  - {fault: bounce, name: g}
  - {fault: isolate, name: h, for: 1s}
  - {fault: wipe, name: i, for: 1s}
`

func TestReduceKeepsExactlyWhatTheAnomalyNeeds(t *testing.T) {
	s, err := scenario.Parse("nine.yaml", []byte(nineFaults), scenario.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	outline, err := s.Outline()
	if err != nil {
		t.Fatal(err)
	}
	whole, _ := candidate{outline, s}.withSteps(func(int) bool { return true })
	words := func(c candidate) (all []string) {
		for _, step := range c.Steps {
			if step.Wait != nil {
				all = append(all, step.Wait.Text)
			} else {
				all = append(all, step.Name)
			}
		}
		return all
	}
	for _, c := range []struct{ needs, want []string }{
		{[]string{"c", "new-leader: true"}, []string{"c", "new-leader: true"}},
		{[]string{"c", "i"}, []string{"c", "i"}},
		{[]string{"b"}, []string{"b"}},
		{[]string{"a", "e", "h"}, []string{"a", "e", "h"}},
	} {
		best, err := reduce(whole, func(smaller candidate, _ bool) (bool, error) {
			missing := func(word string) bool { return !slices.Contains(words(smaller), word) }
			return !slices.ContainsFunc(c.needs, missing), nil
		})
		if err != nil || !slices.Equal(words(best), c.want) {
			t.Errorf("for %q, got %q (%v)", c.needs, words(best), err)
		}
	}

	attempts := 0
	best, err := reduce(whole, func(candidate, bool) (bool, error) {
		attempts++
		if attempts > 1 {
			return false, errBudgetSpent
		}
		return true, nil
	})
	if err == nil || attempts != 2 || len(best.faults()) != 5 {
		t.Errorf("a spent budget left %d faults after %d attempts (%v)", len(best.faults()), attempts, err)
	}
}
