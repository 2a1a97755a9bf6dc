package checker

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/ackproof/ackproof/history"
)

type groupKey struct {
	name string
	log  *partitionLog
}

// groupLog is what one consumer group did in one partition.
type groupLog struct {
	groupKey
	commits []history.Commit
	answers []history.Committed
}

// askedAtEnd says that the group's offset was read after healing, when every member had stopped.
func (g *groupLog) askedAtEnd() bool {
	return slices.ContainsFunc(g.answers, func(a history.Committed) bool { return a.Final })
}

func (l *ledger) group(name string, p history.Partition) *groupLog {
	key := groupKey{name, l.log(p)}
	if l.groups[key] == nil {
		l.groups[key] = &groupLog{groupKey: key}
	}
	return l.groups[key]
}

func (l *ledger) sortedGroups() []*groupLog {
	return slices.SortedFunc(maps.Values(l.groups), func(a, b *groupLog) int {
		return cmp.Or(cmp.Compare(a.name, b.name), a.log.id.Compare(b.log.id))
	})
}

// promised says that the coordinator has to remember a commit.
func (l *ledger) promised(c history.Commit) bool {
	return c.Outcome == history.Acked && l.txn(c.Txn).committed()
}

// checkCommits finds the acknowledged commits that a later answer of the coordinator undoes.
func (c *check) checkCommits() {
	var stale int64
	faults := c.history.Faults()
	for _, g := range c.sortedGroups() {
		if c.history.Partial || c.mayBeCut(g.log) && !g.askedAtEnd() {
			continue // The attempt that explains an answer may be missing.
		}
		promises := c.newPromises(g)
		undone := map[int]bool{}
		for _, answer := range g.answers {
			contradicted := promises.contradictedBy(answer)
			if len(contradicted) > 0 && !answer.Final && mayBeStale(answer, faults) {
				stale++
				continue
			}
			for _, i := range contradicted {
				if !undone[i] {
					undone[i] = true
					r := rangeAt(promises.commits[i].Offset, history.Record{Offset: answer.Offset, Value: history.None})
					r.Txn = promises.commits[i].Txn
					c.found.add(subject{LostCommit, g.log, g.name}, r)
				}
			}
		}
	}
	if stale > 0 {
		c.notChecked("lost-commit, for %s below an acknowledged commit: a deposed coordinator may have given each, and Kafka allows stale reads.", counted(stale, "answer"))
	}
}

// promises are a group's acknowledged commits in one partition.
type promises struct {
	commits []history.Commit // by End
	highest []int64          // the highest offset up to each commit
	// attempts are the commits that may have taken effect, by offset.
	attempts map[int64][]history.Commit
}

func (l *ledger) newPromises(g *groupLog) promises {
	p := promises{attempts: map[int64][]history.Commit{}}
	for _, c := range g.commits {
		if l.promised(c) {
			p.commits = append(p.commits, c)
		}
		if c.Outcome != history.Refused && !l.txn(c.Txn).aborted() {
			p.attempts[c.Offset] = append(p.attempts[c.Offset], c)
		}
	}
	slices.SortFunc(p.commits, func(a, b history.Commit) int { return cmp.Compare(a.End, b.End) })
	highest := int64(history.None)
	for _, c := range p.commits {
		highest = max(highest, c.Offset)
		p.highest = append(p.highest, highest)
	}
	return p
}

// contradictedBy returns the commits above an answer that were acknowledged before it was asked,
// and that no commit of the answer's own offset can have overwritten.
func (p promises) contradictedBy(answer history.Committed) []int {
	before := sort.Search(len(p.commits), func(i int) bool { return p.commits[i].End >= answer.Start })
	if before == 0 || p.highest[before-1] <= answer.Offset {
		return nil
	}
	landed := p.latestLanding(answer)
	var contradicted []int
	for i := before - 1; i >= 0 && p.highest[i] > answer.Offset && p.commits[i].End > landed; i-- {
		// A transaction's commit shows only once its marker is written, and nobody is told when that is.
		if c := p.commits[i]; c.Offset > answer.Offset && c.Start > landed && (c.Txn == history.None || answer.Final) {
			contradicted = append(contradicted, i)
		}
	}
	return contradicted
}

// latestLanding returns the latest time at which the answer's offset can have been written.
func (p promises) latestLanding(answer history.Committed) time.Duration {
	latest := time.Duration(math.MinInt64)
	for _, attempt := range p.attempts[answer.Offset] {
		if attempt.Start > answer.End {
			continue
		}
		if attempt.Outcome == history.Unknown {
			return math.MaxInt64 // it may have landed at any time since
		}
		latest = max(latest, attempt.End)
	}
	return latest
}

// mayBeStale says that a broker may have answered without knowing that it had been replaced as coordinator.
func mayBeStale(answer history.Committed, faults []history.Fault) bool {
	const catchUp = 5 * time.Second // for a healed broker to hear from the controller
	return slices.ContainsFunc(faults, func(f history.Fault) bool {
		return f.Has(history.CutsController, history.PausesProcess, history.StallsDisk) &&
			f.Start <= answer.End && (f.End == 0 || answer.Start <= f.End+catchUp)
	})
}
