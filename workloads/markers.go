package workloads

import (
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// openTransactions leaves aborted records out of a read-uncommitted read of one partition, by the markers in its log.
// It holds, by producer ID, the records that no marker has decided yet.
type openTransactions map[int64][]*kgo.Record

// decide takes the next records of the log, and returns those that are now known not to be aborted.
func (open openTransactions) decide(records []*kgo.Record) []*kgo.Record {
	var kept []*kgo.Record
	for _, record := range records {
		switch {
		case record.Attrs.IsControl():
			if !isAbortMarker(record) {
				kept = append(kept, open[record.ProducerID]...)
			}
			delete(open, record.ProducerID)
		case record.Attrs.IsTransactional():
			open[record.ProducerID] = append(open[record.ProducerID], record)
		default:
			kept = append(kept, record)
		}
	}
	return kept
}

// undecided returns the records of the transactions that are still open.
func (open openTransactions) undecided() []*kgo.Record {
	var records []*kgo.Record
	for _, held := range open {
		records = append(records, held...)
	}
	return records
}

func isAbortMarker(control *kgo.Record) bool {
	var key kmsg.ControlRecordKey
	return key.ReadFrom(control.Key) == nil && key.Type == kmsg.ControlRecordKeyTypeAbort
}
