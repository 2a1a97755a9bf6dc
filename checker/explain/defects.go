package explain

import (
	"context"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/known"
)

const transactionVersion = "transaction.version"

// defectTexts say, for each known defect, what the broker's line shows and how the defect works.
var defectTexts = map[string]struct{ logged, mechanism string }{
	known.SkippedMarker: {
		"skipped a transaction's marker:",
		"a coordinator skips a transaction's marker for a partition that has no leader at that moment (KAFKA-20734), " +
			"so that the producer's next transaction decides the fate of both",
	},
	known.RestartDuplicates: {
		"did not recognise a batch that was sent again:",
		"a broker that restarts remembers only each producer's last batch, " +
			"so it rejects the retry of an earlier one, " +
			"and the client sends that again under a new epoch",
	},
	known.ForgottenPartition: {
		"dropped records of the transaction log that it had loaded as coordinator:",
		"a new coordinator acts on records that are not yet replicated (KAFKA-21349), " +
			"so its successor may end a transaction without one of its partitions",
	},
}

// describeDefect names a known defect that leads to the story's anomaly, and says whether the run has evidence of one.
func describeDefect(story *Story, h *history.History, cause checker.Cause) (bool, error) {
	preamble := " The log fits a known defect: "
	switch {
	case cause.Setting == transactionVersion: // A late request and these defects leave the same history.
		preamble = " But the log also fits a known defect that version 2 does not cure: "
	case cause.Class == checker.ByApplication && story.Kind == checker.Duplicate:
		preamble = " But the log also fits a known defect of Kafka: "
	case cause.Class != checker.BrokenPromise:
		return false, nil
	}
	incidents, err := known.Find(context.Background(), h)
	for _, incident := range incidents {
		if slices.Contains(incident.Kinds, story.Kind) && slices.Contains(incident.Partitions, story.Partition) {
			texts := defectTexts[incident.Defect]
			line := incident.Line
			story.addStep(line.Time, LogStep, line.Node+" "+texts.logged, quoted(line.Text))
			story.Why += preamble + texts.mechanism + "."
			return true, nil
		}
	}
	return false, err
}
