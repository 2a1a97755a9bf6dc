package trend

import (
	"cmp"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge"
)

// Setback is a night on which the verdict turned bad, or from one bad verdict to another.
type Setback struct {
	FirstBad    Night
	LastGood    *Night
	Changes     []history.Change
	PassedAgain time.Time
}

// nightIndex remembers the night that was added last, for each drill target and for each set-up of it.
type nightIndex map[targetSetup]*Night

// targetSetup stands for any set-up of its target if its key is empty.
type targetSetup struct {
	target   target
	setupKey string
}

func (index nightIndex) add(n *Night) {
	index[targetSetup{target: targetOf(n.drill)}] = n
	index[targetSetup{targetOf(n.drill), n.setupKey}] = n
}

// sameSetup returns the last night with the same set-up as n, or nil.
func (index nightIndex) sameSetup(n *Night) *Night {
	return index[targetSetup{targetOf(n.drill), n.setupKey}]
}

// closest returns the last night with the same set-up as n, or else the last of any set-up, or nil.
func (index nightIndex) closest(n *Night) *Night {
	return cmp.Or(index.sameSetup(n), index[targetSetup{target: targetOf(n.drill)}])
}

// setbacksOf compares each night with the one before it of the same set-up, if there is one. A job that runs two
// Kafka versions side by side, of which one always fails, therefore has one setback in all and not one a night.
func setbacksOf(nights []Night) []Setback {
	var setbacks []Setback
	nextPass := nextPasses(nights)
	earlier, passes := nightIndex{}, nightIndex{}
	for i := range nights {
		n := &nights[i]
		if n.Verdict == checker.Skipped {
			continue
		}
		before := earlier.closest(n)
		if n.Verdict == checker.Pass {
			passes.add(n)
		} else if before == nil || before.Verdict != n.Verdict {
			setbacks = append(setbacks, newSetback(n, passes.closest(n), nextPass[i]))
		}
		earlier.add(n)
	}
	return setbacks
}

// nextPasses returns, for each night that did not pass, the next one that did, or nil.
func nextPasses(nights []Night) []*Night {
	next := make([]*Night, len(nights))
	passes := nightIndex{}
	for i := range slices.Backward(nights) {
		n := &nights[i]
		switch {
		case n.Verdict == checker.Pass:
			passes.add(n)
		case judge.Conclusive(n.Verdict):
			next[i] = passes.sameSetup(n)
		default:
			// The night's own set-up may be known only in part.
			next[i] = passes.closest(n)
		}
	}
	return next
}

func newSetback(bad, lastGood, nextGood *Night) Setback {
	s := Setback{FirstBad: *bad}
	if nextGood != nil {
		s.PassedAgain = nextGood.Started
	}
	if lastGood == nil {
		return s
	}
	s.LastGood = lastGood
	s.Changes = history.Changes(lastGood.setup, bad.setup)
	if !judge.Conclusive(bad.Verdict) {
		// A run that ended early had not read its settings back, which is no change in them.
		s.Changes = slices.DeleteFunc(s.Changes, func(c history.Change) bool { return c.After == "" })
	}
	if lastGood.Tool != bad.Tool {
		s.Changes = append(s.Changes, history.Change{Key: "ackproof", Before: lastGood.Tool, After: bad.Tool})
	}
	return s
}
