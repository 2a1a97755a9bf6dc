package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// addRecordIDs names the first few records of the evidence as the application does, if the run saved their IDs.
func (story *Story) addRecordIDs(h *history.History, e checker.Evidence) error {
	const maxLength = 80
	if len(e.Values) == 0 {
		return nil
	}
	byValue := map[int64]string{}
	err := h.ScanLog(history.RecordIDLog, func(_ time.Duration, line string) {
		digits, quotedID, _ := strings.Cut(line, " ")
		value, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || !slices.Contains(e.Values, value) {
			return
		}
		if id, err := strconv.Unquote(quotedID); err == nil {
			byValue[value] = strconv.Quote(text.Clip(id, maxLength))
		}
	})
	var ids []string
	for _, value := range e.Values {
		if id, known := byValue[value]; known && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	switch {
	case len(ids) == 0:
	case len(ids) == 1 && e.Count == 1:
		story.Detail += " The record's ID is " + ids[0] + "."
	default:
		story.Detail += " The records' IDs include " + listed(ids) + "."
	}
	return err
}

// droppedDetail says how many records were sent and where, and how many never were.
func droppedDetail(a checker.Anomaly) string {
	var neverSent int64
	var partitions []string
	for _, e := range a.Evidence {
		if e.Partition.Index == history.None {
			neverSent = e.Count
		} else {
			partitions = append(partitions, e.Partition.String())
		}
	}
	var sentences []string
	if sent := a.Count - neverSent; sent > 0 {
		sentences = append(sentences, "The application sent "+counted(sent, "record")+" to "+listed(partitions)+
			" without success.")
	}
	if neverSent > 0 {
		sentences = append(sentences, "No request to any partition carried "+counted(neverSent, "record")+
			" that it had accepted.")
	}
	return strings.Join(sentences, " ")
}

func resentExample(r checker.Range) string {
	again := "in another partition"
	if r.OtherOffset != history.None {
		again = "at offset " + strconv.FormatInt(r.OtherOffset, 10)
	}
	return fmt.Sprintf("The record at offset %d was sent again, and is also %s.", r.FirstOffset, again)
}
