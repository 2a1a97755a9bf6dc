package checker

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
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

func (x *index) group(name string, p history.Partition) *groupLog {
	key := groupKey{name, x.log(p)}
	if x.groups[key] == nil {
		x.groups[key] = &groupLog{groupKey: key}
	}
	return x.groups[key]
}

func (x *index) sortedGroups() []*groupLog {
	return slices.SortedFunc(maps.Values(x.groups), func(a, b *groupLog) int {
		return cmp.Or(cmp.Compare(a.name, b.name), a.log.id.Compare(b.log.id))
	})
}

// mustPersist says that the coordinator has to remember a commit.
func (x *index) mustPersist(c history.Commit) bool {
	return c.Outcome == history.Acked && x.txn(c.Txn).committed()
}

// checkCommits finds the acknowledged commits that a later answer of the coordinator undoes.
func (c *check) checkCommits() {
	if c.severalClusters() {
		return
	}
	var stale int64
	faults := c.history.Faults()
	for _, g := range c.sortedGroups() {
		if c.partial || (c.mayBePartial(g.log) && !g.askedAtEnd()) {
			continue // The attempt that explains an answer may be missing.
		}
		acked := c.newCommitLog(g)
		undone := map[int]bool{}
		for _, answer := range g.answers {
			contradicted := acked.contradictedBy(answer)
			if len(contradicted) > 0 && !answer.Final && mayBeStale(answer, faults) {
				stale++
				continue
			}
			for _, i := range contradicted {
				if !undone[i] {
					undone[i] = true
					r := rangeAt(acked.commits[i].Offset, history.Record{Offset: answer.Offset, Value: history.None})
					r.Txn = acked.commits[i].Txn
					c.found.add(findingKey{LostCommit, g.log, g.name}, r)
				}
			}
		}
	}
	if stale > 0 {
		c.notChecked("lost-commit, for %s below an acknowledged commit: "+
			"a deposed coordinator may have given each, and Kafka allows stale reads.", text.Counted(stale, "answer"))
	}
}

// commitLog holds a group's acknowledged commits in one partition.
type commitLog struct {
	// commits are sorted by End.
	commits []history.Commit
	// highest holds the highest offset up to each of the commits.
	highest []int64
	// attempts are the commits that may have taken effect, by offset.
	attempts map[int64][]history.Commit
}

func (x *index) newCommitLog(g *groupLog) commitLog {
	p := commitLog{attempts: map[int64][]history.Commit{}}
	for _, c := range g.commits {
		if x.mustPersist(c) {
			p.commits = append(p.commits, c)
		}
		if c.Outcome != history.Refused && !x.txn(c.Txn).aborted() {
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
func (p commitLog) contradictedBy(answer history.Committed) []int {
	before := sort.Search(len(p.commits), func(i int) bool { return p.commits[i].End >= answer.Start })
	if before == 0 || p.highest[before-1] <= answer.Offset {
		return nil
	}
	written := p.latestWrite(answer)
	var contradicted []int
	for i := before - 1; i >= 0 && p.highest[i] > answer.Offset && p.commits[i].End > written; i-- {
		c := p.commits[i]
		// A transaction's commit shows only once its marker is written, and nobody is told when that is.
		mustShow := c.Txn == history.None || answer.Final
		if c.Offset > answer.Offset && c.Start > written && mustShow {
			contradicted = append(contradicted, i)
		}
	}
	return contradicted
}

// latestWrite returns the latest time at which the answer's offset can have been written.
func (p commitLog) latestWrite(answer history.Committed) time.Duration {
	latest := time.Duration(math.MinInt64)
	for _, attempt := range p.attempts[answer.Offset] {
		if attempt.Start > answer.End {
			continue
		}
		if attempt.Outcome == history.Unknown {
			return math.MaxInt64 // It may have been written at any time since.
		}
		latest = max(latest, attempt.End)
	}
	return latest
}

// mayBeStale says that a broker may have answered without knowing that it had been replaced as coordinator.
func mayBeStale(answer history.Committed, faults []history.Fault) bool {
	// A healed broker needs this long to hear from the controller.
	const catchUp = 5 * time.Second
	return slices.ContainsFunc(faults, func(f history.Fault) bool {
		return f.Has(history.CutsController, history.PausesProcess, history.StallsDisk, history.StallsThread) &&
			f.Start <= answer.End && (f.End == 0 || answer.Start <= f.End+catchUp)
	})
}
