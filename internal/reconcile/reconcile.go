// Package reconcile turns what was observed of an application into a history.
//
// The wire shows attempts, and the checker needs writes. Once the application has stopped, Load works out which
// attempts were one write. The final read then asks which write each record is, and Save records all that follows.
// Where the observations allow two readings, it takes the one that accuses nobody.
package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
	"github.com/ackproof/ackproof/internal/reason"
)

// Config says what the user let ackproof see of the application.
type Config struct {
	// Application is completed by Save.
	Application history.Application
	InputTopic  string
	// FedID returns the ID of the fed record that the application means by a name, or false if it is no such name.
	FedID func(name string) (string, bool)
	// AcceptedUntil is when the application last had the time to deliver what it accepted. Later records are left out.
	// It is zero for a run that ended badly, and so has a doubt already.
	AcceptedUntil time.Duration
	// NextClientID returns an ID that no other client of the run has.
	NextClientID func() int64
	Now          func() time.Duration
}

// Scan passes every observation to visit. It is called more than once.
type Scan func(visit func(capture.Observation)) error

// Run is all that is known of an application's run. Its memory grows with the number of writes.
type Run struct {
	config Config
	scan   Scan

	connections         map[int64]capture.Connection
	attempts            []*attempt
	commits             []capture.Commit
	accepted, processed []capture.Line
	groups, otherTopics map[string]bool
	// undecoded and deleted are the first observations of their kinds, or empty.
	undecoded, deleted string

	transactions *transactions
	writes       *writes
	reads        *reads
	doubts       []history.Event
}

// Load reads the observations of an application that has stopped.
func Load(config Config, scan Scan) (*Run, error) {
	r := &Run{
		config: config, scan: scan,
		connections: map[int64]capture.Connection{}, groups: map[string]bool{}, otherTopics: map[string]bool{},
	}
	var txnRequests []capture.TxnRequest
	err := scan(func(o capture.Observation) {
		if o.Txn != nil {
			txnRequests = append(txnRequests, *o.Txn)
		}
		r.add(o)
	})
	if err != nil {
		return nil, fmt.Errorf("the recording could not be read back: %w", err)
	}
	r.transactions = newTransactions(txnRequests, r.undecoded == "")
	slices.SortStableFunc(r.attempts, func(a, b *attempt) int { return cmp.Compare(a.Start, b.Start) })
	for _, a := range r.attempts {
		if a.TransactionalID != "" {
			a.txn = r.transactions.at(a.Producer, a.Start)
		}
	}
	r.writes = findWrites(r.attempts)
	r.reads = newReads(r.writes, r.attempts, r.undecoded == "")
	return r, nil
}

func (r *Run) add(o capture.Observation) {
	r.undecoded = cmp.Or(r.undecoded, o.Undecoded)
	r.deleted = cmp.Or(r.deleted, o.Deleted)
	switch {
	case o.Connection != nil:
		r.connections[o.Connection.ID] = *o.Connection
	case o.Produce != nil:
		a := &attempt{Produce: o.Produce, fed: r.connections[o.Produce.Connection].Harness}
		if r.config.Application.Fed && !a.fed && a.Partition.Topic == r.config.InputTopic {
			a.IDs = nil // The keys of this topic are IDs only in the records that ackproof wrote.
		}
		r.attempts = append(r.attempts, a)
	case o.Commit != nil:
		r.commits = append(r.commits, *o.Commit)
		r.groups[o.Commit.Group] = true
	case o.Committed != nil:
		r.groups[o.Committed.Group] = true
	case o.Accepted != nil && o.Accepted.Time <= r.config.AcceptedUntil:
		r.accepted = append(r.accepted, *o.Accepted)
	case o.Processed != nil:
		r.processed = append(r.processed, *o.Processed)
	case o.OtherTopic != "":
		r.otherTopics[o.OtherTopic] = true
	}
}

// Groups lists the consumer groups that the application used on the input topic.
func (r *Run) Groups() []string { return slices.Sorted(maps.Keys(r.groups)) }

// Unreadable says why a final read would find losses that are not Kafka's, or returns nil.
func (r *Run) Unreadable() error {
	if r.deleted == "" {
		return nil
	}
	return fmt.Errorf("the application sent a %s request, so what is missing may not be lost", r.deleted)
}

// FinalValue returns the value of the write that the final read found at an offset.
func (r *Run) FinalValue(p history.Partition, offset int64, digest uint64) int64 {
	value := r.reads.valueAt(p, offset, digest)
	if w := r.writes.withValue(value); w != nil {
		w.inFinalRead = true
	}
	return value
}

// Save records everything but the final read, and fills in the workload's description.
// readToEnd says whether the final read was complete.
func (r *Run) Save(recorder *history.Recorder, readToEnd bool, workload *history.Workload) error {
	application := r.config.Application
	application.Indistinct = r.writes.indistinct
	const maxOtherTopics = 20
	otherTopics := slices.Sorted(maps.Keys(r.otherTopics))
	application.OtherTopics = otherTopics[:min(len(otherTopics), maxOtherTopics)]
	if r.undecoded != "" {
		r.doubt(reason.RequestNotDecoded, "%s", r.undecoded)
		recorder.Event(history.Event{Time: r.config.Now(), Unrecorded: "a request was not recorded"})
	}

	clients := r.newClients()
	r.saveWrites(recorder, clients)
	err := r.saveReads(recorder, clients)
	r.saveCommits(recorder)
	r.transactions.save(recorder)

	allHaveIDs := r.checkIDs()
	// A request that was not decoded may hold the very record that seems to be dropped or unprocessed.
	knowsAllIDs := allHaveIDs && r.undecoded == ""
	if application.ReportsAccepted && knowsAllIDs && r.config.AcceptedUntil > 0 {
		r.saveAccepted(recorder)
	}
	var work []doneWork
	if application.ReportsProcessed {
		work, application.ReportsProcessed = r.findWork(readToEnd, knowsAllIDs)
		r.saveWork(recorder, work)
	}
	clients.describeCommits(r.commits, work)
	clients.save(recorder)
	for _, doubt := range r.doubts {
		recorder.Event(doubt)
	}
	workload.Application = &application
	workload.Acks, workload.Idempotence = clients.leastSafeProducer()
	return err
}

func (r *Run) doubt(code reason.Code, format string, args ...any) {
	r.doubts = append(r.doubts, history.Event{Time: r.config.Now(), Code: code, Doubt: fmt.Sprintf(format, args...)})
}

func (r *Run) saveCommits(recorder *history.Recorder) {
	if r.deleted != "" || r.undecoded != "" {
		return // An offset that the application deleted, or moved back unseen, would look like a lost commit.
	}
	for _, c := range r.commits {
		txn := int64(history.None)
		if c.Producer.ID != history.None {
			txn = r.transactions.at(c.Producer, c.Start).number()
		}
		recorder.Commit(history.Commit{
			Group: c.Group, Partition: c.Partition, Offset: c.Offset,
			Start: c.Start, End: c.End, Outcome: c.Outcome, Txn: txn,
		})
	}
}
