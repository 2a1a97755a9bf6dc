package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/internal/reason"
)

// ReadVerifiable reads the logs of Kafka's VerifiableProducer and VerifiableConsumer --verbose, in any order,
// each plain, gzip or zstd. The path "-" is standard input. The consumers' records are the final read,
// which is complete once it reaches the highest acknowledged offset.
func ReadVerifiable(paths ...string) (*History, error) {
	return spooled(strings.Join(paths, ", "), func(s *spool) error {
		v := &verifiableReader{
			history: s.history, store: s.visitor(),
			producers: map[producerKey]*producer{}, byNumber: map[int64]*producer{},
			partitions: map[Partition]*verifiablePartition{}, logged: valueSet{}, failed: map[int64]VerifiableSend{},
		}
		for _, path := range paths {
			if err := v.readFile(path); err != nil {
				return err
			}
		}
		if len(v.logged) == 0 {
			return &InputError{
				File:    s.history.Name,
				Problem: "there is no write of VerifiableProducer",
				Fix:     "name the producer's log too",
			}
		}
		v.finish()
		return nil
	})
}

type verifiableReader struct {
	object
	history *History
	store   Visitor

	producers  map[producerKey]*producer
	byNumber   map[int64]*producer
	partitions map[Partition]*verifiablePartition
	logged     valueSet
	// failed are the writes whose partition is known only if a consumer read them.
	failed map[int64]VerifiableSend

	// unclosed says that a producer's log does not account for every write that it sent.
	unclosed bool
	// garbled says that a line which may have held a record could not be read.
	garbled bool
	// cut says that a consumer's log ends in the middle of a line.
	cut          bool
	consumerLogs int
	// foreign counts the records that no producer's log can account for.
	foreign int64
}

// producerKey identifies a producer by the values that it writes.
type producerKey struct{ topic, prefix string }

type producer struct {
	// number is the producer's client, and the high bits of its values.
	number int64
	hasLog bool
}

type verifiablePartition struct {
	lowestAcked, highestAcked int64
	records                   []Record
}

// fileCounts is what one file held.
type fileCounts struct {
	events, sends, sent, records, consumed int64
	cut                                    bool
}

func (v *verifiableReader) readFile(path string) error {
	file := os.Stdin
	if path != "-" {
		var err error
		file, err = os.Open(path)
		if err != nil {
			return unreadable(path, err, "name the logs of VerifiableProducer and VerifiableConsumer")
		}
		defer closeRead(file)
	}
	var counts fileCounts
	if err := scanCompressedLines(path, file, func(l line) error { return v.read(l, &counts) }); err != nil {
		return err
	}
	switch {
	case counts.events == 0:
		return &InputError{
			File:    path,
			Problem: "no line is an event of VerifiableProducer or VerifiableConsumer",
			Fix:     "save the tool's standard output",
		}
	case counts.consumed > 0 && counts.records == 0:
		return &InputError{
			File:    path,
			Problem: "the consumer did not print its records",
			Fix:     "run VerifiableConsumer with --verbose",
		}
	}
	if counts.sends == 0 || counts.records > 0 {
		v.consumerLogs++
		v.cut = v.cut || counts.cut
	}
	// The record on a cut last line comes after all others in its file.
	// So it can be missing from the middle of the final read only if another consumer read further.
	if v.cut && v.consumerLogs > 1 {
		v.garbled = true
	}
	v.unclosed = v.unclosed || counts.sends != counts.sent
	return nil
}

func (v *verifiableReader) read(l line, counts *fileCounts) error {
	event, garbled := parseVerifiable(&v.object, l)
	if garbled {
		v.garbled = v.garbled || l.terminated
		counts.cut = !l.terminated
		doubt := fmt.Sprintf("Line %d of %s is cut or garbled.", l.number, l.file)
		v.history.addEvent(Event{Code: reason.InputNotRead, Doubt: doubt})
		v.unclosed = true
	}
	if event == "" {
		return nil
	}
	counts.events++
	switch event {
	case eventSendSuccess, eventSendError:
		counts.sends++
		v.readSend(event)
	case eventToolData:
		counts.sent += v.natural("sent")
	case eventRecordData:
		counts.records++
		v.readRecord()
	case eventRecordsConsumed:
		counts.consumed += v.natural("count")
	}
	return v.errorOrNil()
}

func (v *verifiableReader) readSend(event string) {
	send, prefix := readVerifiableSend(&v.object, event)
	p := v.producer(producerKey{send.Partition.Topic, prefix})
	p.hasLog = true
	send.Value |= p.number << sequenceBits
	if v.err == nil && !v.logged.add(send.Value) {
		v.fail("give each producer its own --value-prefix, and name each log once",
			"value %s was already sent to %s", v.raw("value"), send.Partition.Topic)
	}
	if v.err != nil {
		return
	}
	if send.Partition.Index == None {
		v.failed[send.Value] = send
		return
	}
	log := v.log(send.Partition)
	if send.Acked {
		log.lowestAcked = min(log.lowestAcked, send.Offset)
		log.highestAcked = max(log.highestAcked, send.Offset)
	}
	v.storeSend(send)
}

func (v *verifiableReader) readRecord() {
	partition := v.partition()
	offset := v.natural("offset")
	prefix, sequence, ok := splitVerifiableValue(v.optionalText("value"))
	if !ok {
		// No VerifiableProducer wrote this. Its partition and offset stand in for its value.
		prefix = "in " + partition.String()
		sequence = offset & (1<<sequenceBits - 1)
	}
	p := v.producer(producerKey{partition.Topic, prefix})
	if v.err == nil {
		log := v.log(partition)
		log.records = append(log.records, Record{Offset: offset, Value: p.number<<sequenceBits | sequence})
	}
}

// producer numbers a producer by its prefix where it can, so that evidence shows values that the user knows.
func (v *verifiableReader) producer(key producerKey) *producer {
	const maxProducers = 1 << 16
	if p := v.producers[key]; p != nil {
		return p
	}
	if len(v.producers) == maxProducers {
		v.fail("check fewer logs at once", "there are over %d value prefixes", maxProducers)
	}
	number, err := strconv.ParseInt(cmp.Or(key.prefix, "0"), 10, 64)
	if err != nil || number < 0 || number > maxPrefix || v.byNumber[number] != nil {
		number = maxPrefix - int64(len(v.producers))
		for v.byNumber[number] != nil {
			number--
		}
	}
	p := &producer{number: number}
	v.producers[key] = p
	v.byNumber[number] = p
	return p
}

func (v *verifiableReader) log(p Partition) *verifiablePartition {
	if v.partitions[p] == nil {
		v.partitions[p] = &verifiablePartition{lowestAcked: math.MaxInt64, highestAcked: None}
	}
	return v.partitions[p]
}

// storeSend makes up times that keep the producer's order, and in which no write ends before another starts.
func (v *verifiableReader) storeSend(send VerifiableSend) {
	s := Send{
		Client: send.Value >> sequenceBits, Partition: send.Partition, Value: send.Value,
		Start: time.Duration(send.Value & (1<<sequenceBits - 1)), End: 1 << sequenceBits,
		Offset: send.Offset, Txn: None, Broker: None, Error: send.Error,
	}
	if send.Acked {
		s.Outcome = Acked
	}
	v.store.Send(s)
}

func (v *verifiableReader) finish() {
	h := v.history
	h.Untimed = true
	h.Limits = []string{
		"realtime-order and linearizability: the logs do not say when a write started.",
		"vanished-read, poll-rewind and poll-skip: the consumer's records are the final read, " +
			"so nothing is left to compare with it.",
		"aborted-read and torn-transaction: the producer uses no transactions, " +
			"and an error never proves that a write was refused.",
		"corrupt: the values carry no checksum.",
		"lost-commit and unprocessed: the logs do not hold the coordinator's answers.",
		"hanging-transaction and replica-divergence: the logs hold nothing from the brokers.",
	}
	somePartition := map[string]int32{}
	for _, p := range slices.SortedFunc(maps.Keys(v.partitions), Partition.Compare) {
		somePartition[p.Topic] = p.Index
		v.finishPartition(p, v.partitions[p])
	}
	// Nobody read these, so it does not matter where they were sent.
	for _, value := range slices.Sorted(maps.Keys(v.failed)) {
		send := v.failed[value]
		send.Partition.Index = somePartition[send.Partition.Topic]
		v.storeSend(send)
	}
	if v.unclosed {
		h.Limits = append(h.Limits,
			"phantom: a producer's log has no closing tool_data line that accounts for every write.")
	}
	if v.foreign > 0 {
		const doubt = "No producer's log accounts for %d of the values read: " +
			"a log is missing, or the topic was not empty."
		h.addEvent(Event{Code: reason.InputNotRead, Doubt: fmt.Sprintf(doubt, v.foreign)})
	}
}

func (v *verifiableReader) finishPartition(p Partition, log *verifiablePartition) {
	lowest, highest := int64(math.MaxInt64), int64(None)
	for _, r := range log.records {
		lowest = min(lowest, r.Offset)
		highest = max(highest, r.Offset)
		v.accountFor(p, r.Value)
	}
	v.store.Final(Final{Partition: p, Records: log.records})
	if highest < log.highestAcked || v.garbled {
		return
	}
	v.store.FinalEnd(FinalEnd{Partition: p, Count: int64(len(log.records))})
	if lowest > log.lowestAcked {
		v.history.Limits = append(v.history.Limits, fmt.Sprintf(
			"Where the consumer started: its first record of %s is at offset %d, "+
				"and acknowledged writes below that count as lost.", p, lowest))
	}
}

// accountFor stores the send of a value that was read in p, if that send is in doubt or may have gone unlogged.
func (v *verifiableReader) accountFor(p Partition, value int64) {
	if send, failed := v.failed[value]; failed {
		delete(v.failed, value)
		send.Partition = p
		v.storeSend(send)
		return
	}
	hasLog := v.byNumber[value>>sequenceBits].hasLog
	if v.logged.has(value) || (hasLog && !v.unclosed) {
		return
	}
	if !hasLog {
		v.foreign++
	}
	v.logged.add(value)
	v.storeSend(VerifiableSend{Value: value, Partition: p, Offset: None})
}
