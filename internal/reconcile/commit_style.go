package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
)

// outputLag is how much later than the work its line of output may be read.
const outputLag = 50 * time.Millisecond

// committer is the connections of one client that commit for one group.
type committer struct {
	kind          capture.Connection
	group         string
	transactional bool
}

// partitionOffset is the place of a fed record.
type partitionOffset struct {
	partition history.Partition
	offset    int64
}

// describeCommits adds to each client how it commits. A client commits on another connection than it fetches on,
// so the two are matched by their software and client.id.
func (c *clients) describeCommits(commits []capture.Commit, work []doneWork) {
	byCommitter := map[committer][]capture.Commit{}
	for _, commit := range commits {
		key := committer{c.kindOf(commit.Connection), commit.Group, commit.Producer.ID != history.None}
		byCommitter[key] = append(byCommitter[key], commit)
	}
	firstDone := map[partitionOffset]time.Duration{}
	for _, done := range slices.Backward(work) {
		firstDone[partitionOffset{done.first.Partition, done.offset}] = done.time
	}
	inOrder := slices.SortedFunc(maps.Keys(byCommitter), func(a, b committer) int {
		return cmp.Compare(byCommitter[a][0].Start, byCommitter[b][0].Start)
	})
	for _, key := range inOrder {
		own := byCommitter[key]
		style := history.CommitsInTransactions
		if !key.transactional {
			style = commitTiming(own, firstDone)
		}
		for _, client := range c.clientsOf(key, own[0].Connection) {
			client.Group, client.Commit, client.CommitInterval = key.group, style, medianInterval(own)
		}
	}
}

// clientsOf returns the consumers that a committer commits for, or in a transaction the producers that it is.
func (c *clients) clientsOf(key committer, connection int64) []*history.Client {
	var found []*history.Client
	for r, client := range c.byRole {
		fits := r.isolation != ""
		if key.transactional {
			fits = r.transactionalID != ""
		}
		if fits && client.Group == "" && c.kindOf(r.connection) == key.kind {
			found = append(found, client)
		}
	}
	if found == nil {
		found = append(found, c.in(role{connection: connection}))
	}
	return found
}

// commitTiming looks at the last record that each commit covers. It asks for a tenth of the commits to be early,
// because a busy machine may be slow to read a line now and then.
func commitTiming(commits []capture.Commit, firstDone map[partitionOffset]time.Duration) string {
	judged, early := 0, 0
	for _, commit := range commits {
		if done, known := firstDone[partitionOffset{commit.Partition, commit.Offset - 1}]; known {
			judged++
			if done > commit.End+outputLag {
				early++
			}
		}
	}
	switch {
	case judged == 0:
		return history.CommitsPlainly
	case early*10 >= judged:
		return history.CommitsEarly
	default:
		return history.CommitsLate
	}
}

// medianInterval is zero if there was only one request.
func medianInterval(commits []capture.Commit) time.Duration {
	var starts, gaps []time.Duration
	for _, commit := range commits {
		starts = append(starts, commit.Start)
	}
	slices.Sort(starts)
	starts = slices.Compact(starts) // The partitions of one request have the same start.
	for i := 1; i < len(starts); i++ {
		gaps = append(gaps, starts[i]-starts[i-1])
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2].Round(time.Millisecond)
}
