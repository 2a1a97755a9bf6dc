package explain

import (
	"context"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/known"
)

const transactionVersion = "transaction.version"

// defectWords says, for each known defect, what the broker's line shows and how the defect works.
var defectWords = map[string]struct{ logged, mechanism string }{
	known.SkippedMarker: {
		"skipped a transaction's marker:",
		"a coordinator skips a transaction's marker for a partition that has no leader at that moment (KAFKA-20734), " +
			"so that the producer's next transaction decides the fate of both",
	},
	known.RestartDuplicates: {
		"did not recognise a batch that was sent again:",
		"a broker that restarts remembers only each producer's last batch, so it rejects the retry of an earlier one, " +
			"and the client sends that again under a new epoch",
	},
	known.ForgottenPartition: {
		"dropped records of the transaction log that it had loaded as coordinator:",
		"a new coordinator acts on records that are not yet replicated (KAFKA-21349), " +
			"so its successor may end a transaction without one of its partitions",
	},
}

// tellDefect says whether the run holds the evidence of a known defect that leads to the story's anomaly.
func tellDefect(story *Story, h *history.History, cause checker.Cause) (bool, error) {
	fits := " The log fits a known defect: "
	if cause.Setting == transactionVersion { // A late request and these defects leave the same history.
		fits = " But the log also fits a known defect that version 2 does not cure: "
	} else if cause.Class != checker.BrokenPromise {
		return false, nil
	}
	incidents, err := known.Find(context.Background(), h)
	for _, incident := range incidents {
		if slices.Contains(incident.Kinds, story.Kind) && slices.Contains(incident.Partitions, story.Partition) {
			words, line := defectWords[incident.Defect], incident.Line
			story.tell(line.Time, LogStep, line.Node+" "+words.logged, quoted(line.Text))
			story.Why += fits + words.mechanism + "."
			return true, nil
		}
	}
	return false, err
}
