package explain

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

const shownRanges = 3

func title(a checker.Anomaly) string {
	verb := "were"
	if a.Count == 1 {
		verb = "was"
	}
	switch a.Kind {
	case checker.LostWrite:
		return counted(a.Count, "acknowledged write") + " " + verb + " lost"
	case checker.DroppedWrite:
		return counted(a.Count, "record") + " that the application had accepted " + verb + " dropped"
	case checker.VanishedRead:
		return counted(a.Count, "record") + " that a consumer had read " + verb + " later gone"
	}
	return a.Summary()
}

// detail says where the findings are, and spells out the first.
func detail(a checker.Anomaly, e checker.Evidence) string {
	if a.Kind == checker.DroppedWrite {
		return droppedDetail(a)
	}
	place := e.Partition.String()
	if e.Group != "" {
		place += " for group " + e.Group
	}
	if offsets := offsetsOf(e); offsets != "" {
		place = offsets + " of " + place
	} else {
		place = "In " + place
	}
	if others := a.Count - e.Count; others > 0 {
		place += ", and " + number(others) + " more elsewhere"
	}
	if len(e.Ranges) == 0 {
		return place + "."
	}
	return strings.TrimSpace(place + ". " + example(a.Kind, e))
}

func offsetsOf(e checker.Evidence) string {
	var spans []string
	var covered int64
	noun := "Offset "
	for _, r := range e.Ranges[:min(len(e.Ranges), shownRanges)] {
		if r.FirstOffset == history.None {
			continue
		}
		span := strconv.FormatInt(r.FirstOffset, 10)
		if r.LastOffset != r.FirstOffset {
			span += " to " + strconv.FormatInt(r.LastOffset, 10)
			noun = "Offsets "
		}
		spans = append(spans, span)
		covered += r.Count
	}
	if len(spans) == 0 {
		return ""
	}
	if covered < e.Count {
		spans = append(spans, number(e.Count-covered)+" more")
	}
	if len(spans) > 1 {
		noun = "Offsets "
	}
	return noun + listed(spans)
}

// example spells out the first finding. It returns "" if the evidence holds nothing more than its offsets.
func example(kind string, e checker.Evidence) string {
	r := e.Ranges[0]
	first, other := record(r.FirstValue, r.FirstOffset), record(r.OtherValue, r.OtherOffset)
	switch kind {
	case checker.Phantom:
		return "No client sent " + first + " there."
	case checker.AbortedRead:
		if r.Txn != history.None {
			return fmt.Sprintf("A consumer read %s, a write of transaction %d.", first, r.Txn)
		}
		return "A consumer read " + first + ", a write that had been refused."
	case checker.Duplicate:
		if r.OtherValue != r.FirstValue && r.OtherValue != history.None {
			return resentExample(r)
		}
	case checker.HangingTransaction:
		return fmt.Sprintf("The last stable offset stayed at %d, "+
			"so read-committed consumers get nothing from there on.",
			r.FirstOffset)
	case checker.ReplicaDivergence:
		return "By node ID, the replicas whose logs are equal are " +
			strings.ReplaceAll(fmt.Sprint(e.Replicas), " ", ", ") + "."
	}
	if r.OtherOffset == history.None {
		return ""
	}
	switch kind {
	case checker.Duplicate:
		return fmt.Sprintf("Value %d was seen at offsets %d and %d.",
			r.FirstValue, min(r.FirstOffset, r.OtherOffset), max(r.FirstOffset, r.OtherOffset))
	case checker.OffsetConflict:
		return fmt.Sprintf("Offset %d was given to both value %d and value %d.",
			r.FirstOffset, r.FirstValue, r.OtherValue)
	case checker.StaleKey:
		return "A key's last record in the log is " + other + ", although " + first + " had replaced or deleted it."
	case checker.Reorder:
		return "The log has " + first + ", before " + other + ", which the same client had sent earlier."
	case checker.RealtimeOrder:
		return "The log has " + first + ", before " + other + ", which had already been acknowledged."
	case checker.PollRewind, checker.PollSkip:
		return fmt.Sprintf("A consumer went from offset %d to offset %d.", r.OtherOffset, r.FirstOffset)
	case checker.TornTransaction:
		return fmt.Sprintf("Of transaction %d, %s can be read and %s cannot.", r.Txn, other, first)
	case checker.LostCommit:
		return fmt.Sprintf("The commit of offset %d was acknowledged, and the group's offset was later %d.",
			r.FirstOffset, r.OtherOffset)
	case checker.Unprocessed:
		return fmt.Sprintf("The group committed offset %d, so no member will be given these again.", r.OtherOffset)
	}
	return ""
}

func record(value, offset int64) string {
	if offset == history.None {
		return fmt.Sprintf("value %d", value)
	}
	return fmt.Sprintf("value %d at offset %d", value, offset)
}

func weakenedSettings(settings []history.Setting) string {
	var sentences []string
	for _, s := range settings {
		sentences = append(sentences, fmt.Sprintf("%s:%d asks for %s=%s; it was %s at the start and %s at the end.",
			s.File, s.Line, s.Key, s.Value, cmp.Or(s.AtStart, "not read"), cmp.Or(s.AtEnd, "not read")))
	}
	return strings.Join(sentences, " ")
}
