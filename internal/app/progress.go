package app

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
	"github.com/ackproof/ackproof/internal/text"
)

// QuietTime is how long an application must have made no progress on what it owes before it is taken to be finished.
// It is longer than the longest default back-off of the common clients.
const QuietTime = 15 * time.Second

// Progress follows an application while it runs, so that the run knows when to begin and when it can end.
// No verdict depends on its counts.
type Progress struct {
	spec     *Spec
	topic    string
	fedNames FedNames
	now      func() time.Duration

	mu sync.Mutex
	// harness holds the IDs of the connections of ackproof's own clients.
	harness     map[int64]bool
	otherTopics map[string]bool
	seen        Seen
	// lastProgress is when the application last delivered something that it owed, or failed in trying to.
	lastProgress time.Duration

	// accepted holds the records that it took on, and fed those that it was given.
	accepted, fed backlog
	// acceptedUntil is zero until the run is ending. Records that are accepted later are not owed.
	acceptedUntil time.Duration
	// uncommitted holds the IDs that were acknowledged in each producer's open transaction.
	uncommitted map[capture.Producer][]string

	// These hold an offset for each partition of the input topic.
	fedTo, fetchedTo, committedTo map[int32]int64
}

// Seen sums up an application's run so far.
type Seen struct {
	// Group and TransactionalID are the first that the application used, or empty.
	Group, TransactionalID string
	// TransactionTimeout is the longest that any of its producers asked for.
	TransactionTimeout time.Duration
	Written            int64
	// Processed counts the fed records that it showed as done or, if it shows none, fetched.
	Processed int64
	// LastDone is the highest number among those records.
	LastDone int64
	// Fetching is how many partitions of the input topic it has fetched from.
	Fetching int
}

// backlog holds the records that are owed and not yet delivered, and those whose delivery was seen first.
type backlog struct{ owed, early map[string]bool }

func newBacklog() backlog { return backlog{map[string]bool{}, map[string]bool{}} }

func (b backlog) owe(id string) {
	if !b.early[id] {
		b.owed[id] = true
	}
	delete(b.early, id)
}

func (b backlog) deliver(id string) (wasOwed bool) {
	wasOwed = b.owed[id]
	delete(b.owed, id)
	if !wasOwed {
		b.early[id] = true
	}
	return wasOwed
}

// NewProgress follows an application whose own or input topic has that name.
func NewProgress(spec *Spec, topic string, now func() time.Duration) *Progress {
	return &Progress{
		spec: spec, topic: topic, fedNames: spec.FedNames(), now: now,
		harness: map[int64]bool{}, otherTopics: map[string]bool{}, accepted: newBacklog(), fed: newBacklog(),
		uncommitted: map[capture.Producer][]string{},
		fedTo:       map[int32]int64{}, fetchedTo: map[int32]int64{}, committedTo: map[int32]int64{},
	}
}

// Seen is safe for concurrent use, as are the other methods.
func (p *Progress) Seen() Seen {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seen
}

// IsHarness says whether a connection is from one of ackproof's own clients.
func (p *Progress) IsHarness(connection int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.harness[connection]
}

// Observe takes every observation, before it is saved. A line that was read just before StopAccepting and arrives
// after it is given a later time, because nobody waits for its record and so it must not be judged.
func (p *Progress) Observe(o capture.Observation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case o.Connection != nil && o.Connection.Harness:
		p.harness[o.Connection.ID] = true
	case o.Produce != nil && p.harness[o.Produce.Connection]:
		p.observeFed(o.Produce)
	case o.Produce != nil:
		p.observeWrite(o.Produce)
	case o.Fetch != nil:
		p.observeFetch(o.Fetch)
	case o.Commit != nil && o.Commit.Outcome == history.Acked:
		p.committedTo[o.Commit.Partition.Index] = o.Commit.Offset
	case o.Committed != nil:
		p.seen.Group = cmp.Or(p.seen.Group, o.Committed.Group)
	case o.Txn != nil:
		p.observeTransaction(o.Txn)
	case o.Accepted != nil && p.acceptedUntil == 0:
		p.accepted.owe(o.Accepted.ID)
	case o.Accepted != nil:
		o.Accepted.Time = max(o.Accepted.Time, p.acceptedUntil+1)
	case o.Processed != nil:
		p.noteDone(o.Processed.ID)
	case o.OtherTopic != "":
		p.otherTopics[o.OtherTopic] = true
	}
}

func (p *Progress) observeFed(batch *capture.Produce) {
	if batch.Outcome != history.Acked {
		return
	}
	// The latest offset counts and not the highest, since a loss makes the log shorter.
	p.fedTo[batch.Partition.Index] = batch.Offset + int64(len(batch.Digests))
	if p.spec.ReportsProcessed() {
		for _, id := range batch.IDs {
			p.fed.owe(id)
		}
	}
}

func (p *Progress) observeWrite(batch *capture.Produce) {
	p.seen.Written += int64(len(batch.Digests))
	switch {
	case batch.Error != "":
		p.lastProgress = p.now()
	case p.spec.Accepted == "":
	case batch.TransactionalID != "":
		p.uncommitted[batch.Producer] = append(p.uncommitted[batch.Producer], batch.IDs...)
	default:
		p.noteDelivered(batch.IDs)
	}
}

func (p *Progress) observeTransaction(request *capture.TxnRequest) {
	p.seen.TransactionalID = cmp.Or(p.seen.TransactionalID, request.TransactionalID)
	p.seen.TransactionTimeout = max(p.seen.TransactionTimeout, request.Timeout)
	if request.Outcome != history.Acked { // Only a request that ends a transaction has an outcome.
		return
	}
	if request.Action == capture.TxnCommit {
		p.noteDelivered(p.uncommitted[request.Producer])
	}
	delete(p.uncommitted, request.Producer)
}

func (p *Progress) noteDelivered(ids []string) {
	for _, id := range ids {
		if p.accepted.deliver(id) {
			p.lastProgress = p.now()
		}
	}
}

func (p *Progress) observeFetch(fetch *capture.Fetch) {
	own := p.harness[fetch.Connection]
	switch {
	case own && fetch.Partition.Topic == p.spec.Output:
		for _, id := range fetch.IDs {
			p.noteDone(id)
		}
	case !own && fetch.Partition.Topic == p.topic:
		index := fetch.Partition.Index
		fetchedTo := p.fetchedTo[index]
		if last := len(fetch.Offsets) - 1; last >= 0 {
			fetchedTo = fetch.Offsets[last] + 1
		}
		p.fetchedTo[index] = fetchedTo
		p.seen.Fetching = len(p.fetchedTo)
		if p.spec.Feed != "" && !p.spec.ReportsProcessed() {
			for _, id := range fetch.IDs {
				p.countDone(id)
			}
		}
	}
}

func (p *Progress) noteDone(name string) {
	number, _ := p.fedNames.Number(name)
	p.countDone(number)
	if p.fed.deliver(number) {
		p.lastProgress = p.now()
	}
}

// countDone also counts a record whose name is not understood, so that the run goes on and can say what is wrong.
func (p *Progress) countDone(number string) {
	p.seen.Processed++
	if parsed, err := strconv.ParseInt(number, 10, 64); err == nil {
		p.seen.LastDone = max(p.seen.LastDone, parsed)
	}
}

// StopAccepting marks the time after which an accepted record is no longer owed, and returns it.
func (p *Progress) StopAccepting() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.acceptedUntil = p.now()
	p.lastProgress = p.acceptedUntil
	return p.acceptedUntil
}

// Unfinished says what the application may yet deliver. It is nil once the application has delivered all that it owes,
// or has had QuietTime in which to do so. waiting says that a write which it owes may be on its way.
func (p *Progress) Unfinished(waiting bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if waiting {
		p.lastProgress = p.now()
	}
	quiet := p.now()-p.lastProgress >= QuietTime
	switch {
	case len(p.accepted.owed) > 0 && !quiet:
		return fmt.Errorf("it had not delivered %s", text.Counted(len(p.accepted.owed), "accepted record"))
	case len(p.fed.owed) > 0 && (!quiet || !p.reachesFed(p.committedTo)):
		return fmt.Errorf("it had not processed %s", text.Counted(len(p.fed.owed), "fed record"))
	case !p.spec.ReportsProcessed() && !p.reachesFed(p.fetchedTo):
		return errors.New("it had not fetched all the fed records")
	}
	return nil
}

func (p *Progress) reachesFed(offsets map[int32]int64) bool {
	for index, end := range p.fedTo {
		if offsets[index] < end {
			return false
		}
	}
	return true
}

// Describe says what the application has done with its topic, for a run that cannot go on.
func (p *Progress) Describe() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.spec.Feed != "" && p.seen.Fetching == 0:
		return "the application connected, but fetched nothing from " + p.topic + "; pass it {topic}, or use --topic"
	case p.spec.Feed != "":
		return fmt.Sprintf("the application fetched from %s, and showed %s as done",
			text.Counted(p.seen.Fetching, "partition"), text.Counted(p.seen.Processed, "record"))
	case p.seen.Written > 0:
		return "the application sent " + text.Counted(p.seen.Written, "record")
	case len(p.otherTopics) > 0:
		return fmt.Sprintf("the application wrote to %s, and nothing to %s; pass it {topic}, or use --topic",
			text.Listed(slices.Sorted(maps.Keys(p.otherTopics))), p.topic)
	case p.seen.Fetching > 0:
		return "the application only consumes, and wrote nothing; give it records with --feed"
	default:
		return "the application connected, but wrote nothing"
	}
}
