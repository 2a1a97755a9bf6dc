package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	flushEvery = 100 * time.Millisecond
	// spareBlocks is how many blocks may wait for the disk before a caller must. They hold about a second of sends
	// at full speed.
	spareBlocks = 32
	// blockCapacity has space for the operation that fills a block, so that its buffer need not grow.
	blockCapacity = blockBytes + 8<<10
)

// Recorder writes a run directory as the run goes on. Its methods are safe for concurrent use, keep none of the
// caller's slices, and do nothing after Close. The first write error is kept and returned by Close.
type Recorder struct {
	mu      sync.Mutex
	encoder encoder
	closed  bool
	// sealed carries full blocks to writeBlocks, and spare brings their buffers back.
	sealed chan []byte
	spare  chan []byte
	// sparesMade counts the buffers that were allocated after the first.
	sparesMade int

	ops    *os.File
	blocks *blockWriter
	// written receives the first error of writeBlocks, once that has ended.
	written chan error

	eventsMu sync.Mutex
	// events is nil once the recorder is closed.
	events         *os.File
	eventsChecksum uint32
	eventsErr      error

	logs logWriter

	stopFlushing chan struct{}
	close        func() error
}

// Create starts a run directory, replacing any history that is in it.
func Create(dir string, run Run) (*Recorder, error) {
	if err := os.MkdirAll(filepath.Join(dir, logsDir), 0o755); err != nil {
		return nil, err
	}
	if err := removeHistory(dir); err != nil {
		return nil, err
	}
	ops, err := os.Create(filepath.Join(dir, opsFile))
	if err != nil {
		return nil, err
	}
	events, err := os.Create(filepath.Join(dir, eventsFile))
	if err != nil {
		return nil, errors.Join(err, ops.Close())
	}
	blocks, err := newBlockWriter(ops)
	if err == nil {
		// This comes last, so that a directory with a run.json always opens.
		err = SaveRun(dir, run)
	}
	if err != nil {
		return nil, errors.Join(err, ops.Close(), events.Close())
	}

	r := &Recorder{
		sealed:       make(chan []byte, spareBlocks+1),
		spare:        make(chan []byte, spareBlocks+1),
		ops:          ops,
		blocks:       blocks,
		written:      make(chan error, 1),
		events:       events,
		logs:         logWriter{dir: dir, files: map[string]*logFile{}},
		stopFlushing: make(chan struct{}),
	}
	r.close = sync.OnceValue(r.finish)
	r.encoder.reset(make([]byte, 0, blockCapacity))
	go r.writeBlocks()
	go r.flushOften()
	return r, nil
}

// Send records a write once the client will learn no more of its outcome.
// It allocates nothing but the recorder's few buffers, which are then reused.
func (r *Recorder) Send(s Send) {
	r.mu.Lock()
	if !r.closed {
		r.encoder.send(&s)
		if r.encoder.full() {
			r.seal()
		}
	}
	r.mu.Unlock()
}

// Accepted records that an application took on a record.
func (r *Recorder) Accepted(a Accepted) { r.record(func() { r.encoder.accepted(a) }) }

// Resend records that two writes carry the same record of an application.
func (r *Recorder) Resend(s Resend) { r.record(func() { r.encoder.resend(s) }) }

// FailedAttempt records a request that failed.
func (r *Recorder) FailedAttempt(a FailedAttempt) { r.record(func() { r.encoder.failedAttempt(a) }) }

// Txn records the end of a transaction.
func (r *Recorder) Txn(t Txn) { r.record(func() { r.encoder.txn(t) }) }

// Poll records what a consumer received. One client's polls and seeks must be recorded in their order.
func (r *Recorder) Poll(p Poll) {
	inParts(p.Records, p.Keys, func(records []Record, keys []Key) {
		p.Records, p.Keys = records, keys
		r.record(func() { r.encoder.poll(p) })
	})
}

// Seek records that a consumer's position may have moved.
func (r *Recorder) Seek(s Seek) { r.record(func() { r.encoder.seek(s) }) }

// Corrupt records a record that failed its checksum.
func (r *Recorder) Corrupt(c Corrupt) { r.record(func() { r.encoder.corrupt(c) }) }

// Final records a part of the final read.
func (r *Recorder) Final(f Final) {
	inParts(f.Records, f.Keys, func(records []Record, keys []Key) {
		f.Records, f.Keys = records, keys
		r.record(func() { r.encoder.final(f) })
	})
}

// FinalEnd records that a partition's final read is complete. Corrupt records are not part of its Count.
func (r *Recorder) FinalEnd(f FinalEnd) { r.record(func() { r.encoder.finalEnd(f) }) }

// Bounds records a partition's offsets.
func (r *Recorder) Bounds(b Bounds) { r.record(func() { r.encoder.bounds(b) }) }

// Commit records an attempt to commit an offset.
func (r *Recorder) Commit(c Commit) { r.record(func() { r.encoder.commit(c) }) }

// Committed records a coordinator's answer.
func (r *Recorder) Committed(c Committed) { r.record(func() { r.encoder.committed(c) }) }

// Processed records finished work.
func (r *Recorder) Processed(p Processed) {
	inParts(p.Records, nil, func(records []Record, _ []Key) {
		p.Records = records
		r.record(func() { r.encoder.processed(p) })
	})
}

// ReplicaLog records the summary of one replica's log.
func (r *Recorder) ReplicaLog(l ReplicaLog) { r.record(func() { r.encoder.replicaLog(l) }) }

// Event records an event, and writes it at once.
func (r *Recorder) Event(e Event) { r.writeEvent(eventLine{Event: e}) }

// Client records what a client is, and writes it at once. It replaces any earlier record with the same ID.
func (r *Recorder) Client(c Client) { r.writeEvent(eventLine{Client: &c}) }

func (r *Recorder) writeEvent(e eventLine) {
	line, err := json.Marshal(e)
	line = append(line, '\n')
	r.eventsMu.Lock()
	defer r.eventsMu.Unlock()
	if r.events == nil || r.eventsErr != nil {
		return
	}
	if err == nil {
		_, err = r.events.Write(line)
	}
	r.eventsErr = err
	r.eventsChecksum = crc32.Update(r.eventsChecksum, castagnoli, line)
}

// Log records a line of a node's own log.
func (r *Recorder) Log(node string, at time.Duration, line string) { r.logs.write(node, at, line) }

// Close writes what is left and marks the history as whole, unless an operation or event could not be written.
func (r *Recorder) Close() error { return r.close() }

func (r *Recorder) record(encode func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	encode()
	if r.encoder.full() {
		r.seal()
	}
}

// seal passes the current block to writeBlocks. The caller holds mu.
func (r *Recorder) seal() {
	if !r.encoder.empty() {
		r.sealed <- r.encoder.block
		r.encoder.reset(r.nextBuffer())
	}
}

// nextBuffer returns a free buffer. It waits for the disk only once all the spare ones are made and in use.
func (r *Recorder) nextBuffer() []byte {
	if len(r.spare) == 0 && r.sparesMade < spareBlocks {
		r.sparesMade++
		return make([]byte, 0, blockCapacity)
	}
	return <-r.spare
}

func (r *Recorder) writeBlocks() {
	var err error
	for block := range r.sealed {
		// Nothing is written after a failure, so what was saved is a prefix of the run.
		if err == nil {
			err = r.blocks.write(block)
		}
		r.spare <- block
	}
	r.written <- err
}

func (r *Recorder) flushOften() {
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()
	for {
		select {
		case <-r.stopFlushing:
			return
		case <-ticker.C:
			r.record(r.seal)
			r.logs.flush()
		}
	}
}

func (r *Recorder) finish() error {
	close(r.stopFlushing)
	r.mu.Lock()
	r.seal()
	r.closed = true
	close(r.sealed)
	r.mu.Unlock()

	r.eventsMu.Lock()
	eventsErr := errors.Join(r.eventsErr, r.events.Close())
	r.events = nil
	r.eventsMu.Unlock()

	err := errors.Join(<-r.written, eventsErr)
	if err == nil {
		err = r.blocks.write(closingBlock(r.eventsChecksum))
	}
	err = errors.Join(err, r.ops.Close(), r.logs.close())
	if err != nil {
		return fmt.Errorf("save the history: %w", err)
	}
	return nil
}
