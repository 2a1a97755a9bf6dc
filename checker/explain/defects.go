package explain

import (
	"regexp"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// defect is a way in which Kafka is known to break its promise, and the line that a broker logs when it does.
// It explains an anomaly, and never excuses one.
type defect struct {
	kinds []string
	// logs is the line's pattern, given that of a partition's name.
	logs      func(partition string) string
	did, name string
}

const skippedMarker = "a coordinator skips a transaction's marker for a partition that has no leader at that moment (KAFKA-20734), " +
	"so that the producer's next transaction decides the fate of both"

var defects = []defect{
	{
		[]string{checker.LostWrite, checker.AbortedRead, checker.TornTransaction, checker.HangingTransaction},
		func(partition string) string {
			return `Couldn't find leader endpoint for partitions Set\(([^)]*, )?` + partition + `[,)]`
		},
		"skipped a transaction's marker for this partition:", skippedMarker,
	},
	{
		[]string{checker.Unprocessed, checker.LostCommit, checker.Duplicate},
		func(string) string {
			return `Couldn't find leader endpoint for partitions Set\([^)]*__consumer_offsets-`
		},
		"skipped a transaction's marker for a group's offsets:", skippedMarker,
	},
	{
		[]string{checker.Duplicate},
		func(partition string) string {
			return `Out of order sequence number .* in partition ` + partition + `:`
		},
		"did not recognise a batch that was sent again:",
		"a broker that restarts remembers only each producer's last batch, so it rejects the retry of an earlier one, " +
			"and the client sends that again under a new epoch",
	},
}

// tellDefect says whether the logs show a known defect that leads to this kind of anomaly.
func tellDefect(story *Story, h *history.History) (found bool, err error) {
	for _, d := range defects {
		if !slices.Contains(d.kinds, story.Kind) {
			continue
		}
		pattern := regexp.MustCompile(d.logs(regexp.QuoteMeta(story.Partition.String())))
		for i := 0; i < len(h.Run.Nodes) && !found && err == nil; i++ {
			node := h.Run.Nodes[i].Name
			err = h.ScanLog(node, func(at time.Duration, line string) {
				if !found && pattern.MatchString(line) {
					found = true
					story.tell(at, LogStep, node+" "+d.did, clipped(loggerName.ReplaceAllString(line, "")))
					story.Why += " The log fits a known defect: " + d.name + "."
				}
			})
		}
	}
	return found, err
}
