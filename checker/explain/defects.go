package explain

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// defect is a way in which Kafka is known to break its promise, and the line that a broker logs when it does.
// It explains an anomaly, and never excuses one.
type defect struct {
	kinds []string
	// logs returns a test for the line, which is shown one broker's lines in order.
	logs      func(history.Partition) func(line string) bool
	did, name string
}

const transactionVersion = "transaction.version"

const skippedMarker = "a coordinator skips a transaction's marker for a partition that has no leader at that moment (KAFKA-20734), " +
	"so that the producer's next transaction decides the fate of both"

var defects = []defect{
	{
		[]string{checker.LostWrite, checker.AbortedRead, checker.TornTransaction, checker.HangingTransaction},
		// Any partition of the topic: where an abort is skipped, the transaction's other writes are the ones that look lost.
		func(p history.Partition) func(string) bool {
			return regexp.MustCompile(`Couldn't find leader endpoint for partitions Set\(([^)]*, )?` + regexp.QuoteMeta(p.Topic) + `-\d+[,)]`).MatchString
		},
		"skipped a transaction's marker for a partition of this topic:", skippedMarker,
	},
	{
		[]string{checker.Unprocessed, checker.LostCommit, checker.Duplicate},
		func(history.Partition) func(string) bool {
			return regexp.MustCompile(`Couldn't find leader endpoint for partitions Set\([^)]*__consumer_offsets-`).MatchString
		},
		"skipped a transaction's marker for a group's offsets:", skippedMarker,
	},
	{
		[]string{checker.Duplicate},
		func(p history.Partition) func(string) bool {
			return regexp.MustCompile(`Out of order sequence number .* in partition ` + regexp.QuoteMeta(p.String()) + `:`).MatchString
		},
		"did not recognise a batch that was sent again:",
		"a broker that restarts remembers only each producer's last batch, so it rejects the retry of an earlier one, " +
			"and the client sends that again under a new epoch",
	},
	{
		[]string{checker.LostWrite, checker.AbortedRead, checker.TornTransaction, checker.HangingTransaction},
		func(history.Partition) func(string) bool { return dropsWhatItLoaded() },
		"dropped records of the transaction log that it had loaded as coordinator:",
		"a new coordinator acts on records that are not yet replicated, so its successor may end a transaction without one of its partitions",
	},
}

var (
	coordinatesFrom = regexp.MustCompile(`Leader (__transaction_state-\d+) .*starts at leader epoch \d+ from offset (\d+)`)
	truncatesTo     = regexp.MustCompile(`partition=(__transaction_state-\d+),.*Truncating to offset (\d+)`)
)

func dropsWhatItLoaded() func(line string) bool {
	loaded := map[string]int{} // the end of each partition when the broker last took it over
	return func(line string) bool {
		if found := coordinatesFrom.FindStringSubmatch(line); found != nil {
			loaded[found[1]], _ = strconv.Atoi(found[2])
		}
		found := truncatesTo.FindStringSubmatch(line)
		if found == nil {
			return false
		}
		kept, _ := strconv.Atoi(found[2])
		return kept < loaded[found[1]]
	}
}

// tellDefect says whether the logs show a known defect that leads to this kind of anomaly.
func tellDefect(story *Story, h *history.History, cause checker.Cause) (found bool, err error) {
	fits := " The log fits a known defect: "
	if cause.Setting == transactionVersion { // a late request and these defects leave the same history
		fits = " But the log also fits a known defect that version 2 does not cure: "
	} else if cause.Class != checker.BrokenPromise {
		return false, nil
	}
	for _, d := range defects {
		if !slices.Contains(d.kinds, story.Kind) {
			continue
		}
		for i := 0; i < len(h.Run.Nodes) && !found && err == nil; i++ {
			node, shows := h.Run.Nodes[i].Name, d.logs(story.Partition)
			err = h.ScanLog(node, func(at time.Duration, line string) {
				if !found && shows(line) {
					found = true
					story.tell(at, LogStep, node+" "+d.did, quoted(line))
					story.Why += fits + d.name + "."
				}
			})
		}
	}
	return found, err
}
