package checker

import "github.com/ackproof/ackproof/internal/text"

// These are the kinds of anomaly. docs/checker.md defines each.
const (
	LostWrite          = "lost-write"
	DroppedWrite       = "dropped-write"
	VanishedRead       = "vanished-read"
	StaleKey           = "stale-key"
	Duplicate          = "duplicate"
	OffsetConflict     = "offset-conflict"
	Reorder            = "reorder"
	RealtimeOrder      = "realtime-order"
	Phantom            = "phantom"
	Corrupt            = "corrupt"
	AbortedRead        = "aborted-read"
	PollRewind         = "poll-rewind"
	PollSkip           = "poll-skip"
	TornTransaction    = "torn-transaction"
	HangingTransaction = "hanging-transaction"
	LostCommit         = "lost-commit"
	Unprocessed        = "unprocessed"
	ReplicaDivergence  = "replica-divergence"
	MirrorGap          = "mirror-gap"
	WeakenedConfig     = "weakened-config"
)

type kind struct {
	name, unit, meaning string
}

var kinds = []kind{
	{LostWrite, "value", "acknowledged but absent from the final read"},
	{DroppedWrite, "value", "accepted by the application, never acknowledged, and absent from the final read"},
	{VanishedRead, "value", "polled but absent from the final read"},
	{StaleKey, "key", "back at an older record than the last acknowledged write or delete"},
	{Duplicate, "value", "stored or processed more than once"},
	{OffsetConflict, "offset", "given to more than one value"},
	{Reorder, "value", "stored before one that the same client sent earlier"},
	{RealtimeOrder, "value", "stored before one that had already been acknowledged"},
	{Phantom, "value", "read but never sent to that partition"},
	{Corrupt, "record", "read with a bad checksum"},
	{AbortedRead, "value", "read although refused or aborted"},
	{PollRewind, "step", "taken backwards by a consumer"},
	{PollSkip, "step", "taken over a record by a consumer"},
	{TornTransaction, "transaction", "only partly in the final read"},
	{HangingTransaction, "partition", "blocked by a transaction that never ends"},
	{LostCommit, "commit", "acknowledged and then undone"},
	{Unprocessed, "value", "committed past but never processed"},
	{ReplicaDivergence, "partition", "with replicas that differ"},
	{MirrorGap, "value", "acknowledged and not mirrored, although a later one was"},
	{WeakenedConfig, "setting", "weaker in effect than the files ask"},
}

// Kinds returns the name of every anomaly that Check can find.
func Kinds() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.name
	}
	return names
}

// Summary says what was found, as in "3 values acknowledged but absent from the final read".
func (a Anomaly) Summary() string {
	for _, k := range kinds {
		if k.name == a.Kind {
			return text.Counted(a.Count, k.unit) + " " + k.meaning
		}
	}
	return text.Counted(a.Count, a.Kind)
}
