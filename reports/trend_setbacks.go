package reports

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/ackproof/ackproof/checker"
)

// setupKey is the same for two set-ups exactly when they are equal.
func setupKey(setup map[string]string) string {
	key, _ := json.Marshal(setup) // A map of strings always encodes, with its keys in order.
	return string(key)
}

// nearest remembers the last of the nights that it was shown, for each drill target and each set-up.
type nearest struct {
	ofTarget map[drillTarget]*Night
	ofSetup  map[targetSetup]*Night
}

type targetSetup struct {
	target drillTarget
	setup  string
}

func newNearest() nearest { return nearest{map[drillTarget]*Night{}, map[targetSetup]*Night{}} }

func (seen nearest) add(n *Night) {
	seen.ofTarget[n.run.drillTarget()] = n
	seen.ofSetup[targetSetup{n.run.drillTarget(), n.setupKey}] = n
}

// alike returns the nearest night with the same set-up as n, or nil.
func (seen nearest) alike(n *Night) *Night {
	return seen.ofSetup[targetSetup{n.run.drillTarget(), n.setupKey}]
}

// preferAlike returns the nearest night with the same set-up as n, or else the nearest of any set-up, or nil.
func (seen nearest) preferAlike(n *Night) *Night {
	return cmp.Or(seen.alike(n), seen.ofTarget[n.run.drillTarget()])
}

// setbacksOf compares a night with the one before of its own set-up, if there is one. A job that runs two Kafka
// versions side by side, of which one always fails, so has one setback and not one a night.
func setbacksOf(nights []Night) []Setback {
	var setbacks []Setback
	nextPass := nextPasses(nights)
	earlier, passes := newNearest(), newNearest()
	for i := range nights {
		n := &nights[i]
		if n.Verdict == checker.Skipped {
			continue
		}
		before := earlier.preferAlike(n)
		if n.Verdict == checker.Pass {
			passes.add(n)
		} else if before == nil || before.Verdict != n.Verdict {
			setbacks = append(setbacks, newSetback(n, passes.preferAlike(n), nextPass[i]))
		}
		earlier.add(n)
	}
	return setbacks
}

// nextPasses returns, for each night that did not pass, the next one that did, or nil.
func nextPasses(nights []Night) []*Night {
	next, passes := make([]*Night, len(nights)), newNearest()
	for i := range slices.Backward(nights) {
		switch n := &nights[i]; {
		case n.Verdict == checker.Pass:
			passes.add(n)
		case n.cutShort(): // Its own set-up may be known only in part.
			next[i] = passes.preferAlike(n)
		default:
			next[i] = passes.alike(n)
		}
	}
	return next
}

func (n *Night) cutShort() bool { return !Entry{Verdict: n.Verdict}.conclusive() }

func newSetback(bad, lastGood, nextGood *Night) Setback {
	s := Setback{FirstBad: *bad}
	if nextGood != nil {
		s.PassedAgain = nextGood.Started
	}
	if lastGood == nil {
		return s
	}
	s.LastGood = new(*lastGood)
	// A run that died early had not read its settings back, which is no change in them.
	s.Changes = slices.DeleteFunc(changes(lastGood.setup, bad.setup), func(c Change) bool { return bad.cutShort() && c.To == "" })
	if lastGood.Tool != bad.Tool {
		s.Changes = append(s.Changes, Change{"ackproof", lastGood.Tool, bad.Tool})
	}
	return s
}
