package history

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	headerLine = `{"type":"header","version":1}`
	// extra starts the line types that only ackproof reads, so that they cannot clash with a user's own.
	extra = "ackproof."
	// maxIgnored is how many unknown line types are remembered.
	maxIgnored = 8
)

var lineTypes = []string{
	"header", "send", "txn", "poll", "seek", "final", "final-end",
	extra + "workload", extra + "topic", extra + "given", extra + "client", extra + "event",
	extra + "failed-attempt", extra + "corrupt", extra + "bounds", extra + "commit", extra + "committed",
	extra + "processed", extra + "replica-log", extra + "accepted", extra + "resend",
}

// These are the names of the outcomes, by their value.
var (
	outcomeNames    = []string{Unknown: "unknown", Acked: "acked", Refused: "refused"}
	txnOutcomeNames = []string{TxnUnknown: "unknown", TxnCommitted: "committed", TxnAborted: "aborted"}
)

// Read reads a history in the exchange format: plain, gzip or zstd. Name is for messages.
// The operations are kept in a temporary file until Close.
func Read(name string, r io.Reader) (*History, error) {
	return spooled(name, func(s *spool) error {
		x := newExchangeReader(s.history, s.visitor())
		err := scanCompressedLines(name, r, func(l line) error {
			if err := x.read(l); err != nil {
				return err
			}
			return s.err
		})
		if err == nil && !x.started {
			const fix = "start the file with " + headerLine
			return &InputError{File: name, Line: 1, Problem: "there is no header", Fix: fix}
		}
		s.history.Partial = s.history.Partial || x.cut != nil
		s.history.Ignored = x.ignored
		if len(x.ignored) > 0 {
			// A misspelt "send" would otherwise show only as a phantom.
			const limit = "Lines of the types %.40q: version %d has no such types, so they were ignored."
			s.history.Limits = []string{fmt.Sprintf(limit, x.ignored, x.version)}
		}
		return err
	})
}

// ScanSends streams the send and txn lines of a command that prints the exchange format. The header is optional.
// If the last line is cut short, the error says so: a send may then be missing.
func ScanSends(name string, r io.Reader, send func(Send), txn func(Txn)) error {
	x := newExchangeReader(&History{}, Visitor{Send: send, Txn: txn})
	x.started = true
	if err := scanLines(name, r, x.read); err != nil {
		return err
	}
	if x.cut != nil {
		return x.cut
	}
	return nil
}

type exchangeReader struct {
	object
	history *History
	visitor Visitor
	// started says that the header has been read, or that none is needed.
	started bool
	// version is that of the last header. Files that were joined have several.
	version int64
	// cut is set if the last line was dropped because it is incomplete.
	cut *InputError
	// ignored holds some of the unknown line types, sorted.
	ignored []string

	sentValues, endedTxns valueSet
	endedReads            map[Partition]bool

	recordBuffer []Record
	keyBuffer    []Key
}

func newExchangeReader(h *History, v Visitor) *exchangeReader {
	return &exchangeReader{
		history: h, visitor: v, version: version1,
		sentValues: valueSet{}, endedTxns: valueSet{}, endedReads: map[Partition]bool{},
	}
}

func (x *exchangeReader) read(l line) error {
	isObject := x.parse(l)
	switch {
	case !x.started && (!isObject || x.optionalText("type") != "header"):
		const fix = "start the file with " + headerLine + ", or use --format verifiable for the logs of Kafka's tools"
		return l.errorf(fix, "there is no header: the file starts with %.30q", l.text)
	case !isObject && !l.terminated && !json.Valid(l.text):
		x.cut = l.errorf("let the writer finish its last line", "the last line is cut short")
		return nil
	case !isObject:
		return l.errorf("write one whole JSON object on each line, and nothing else", "the line is not a JSON object")
	}
	x.readObject(x.string("type"))
	return x.errorOrNil()
}

func (x *exchangeReader) readHeader() {
	x.started = true
	x.version = x.int("version")
	if err := checkVersion(x.file, x.version); err != nil {
		x.fail(err.Fix, "%s", err.Problem)
	}
	if x.flag("partial") {
		x.history.Partial = true
	}
}

func (x *exchangeReader) readObject(kind string) {
	v := &x.visitor
	switch kind {
	case "header":
		x.readHeader()
	case "send":
		emit(x, v.Send, x.send())
	case "txn":
		t := Txn{ID: x.natural("id"), Outcome: TxnOutcome(x.oneOf("outcome", txnOutcomeNames))}
		if !x.endedTxns.add(t.ID) {
			x.fail("write one txn line for each transaction", "transaction %d has a second txn line", t.ID)
		}
		emit(x, v.Txn, t)
	case "poll":
		p := Poll{Client: x.int("client"), Partition: x.partition()}
		p.Records, p.Keys = x.records()
		p.Start, p.End = x.interval("start", "end")
		emit(x, v.Poll, p)
	case "seek":
		emit(x, v.Seek, Seek{Client: x.int("client"), Partition: x.partition()})
	case "final":
		f := Final{Partition: x.partition()}
		f.Records, f.Keys = x.records()
		emit(x, v.Final, f)
	case "final-end":
		f := FinalEnd{Partition: x.partition(), Count: x.natural("count")}
		if x.endedReads[f.Partition] {
			x.fail("write one final-end line for each partition", "%s has a second final-end line", f.Partition)
		}
		x.endedReads[f.Partition] = true
		emit(x, v.FinalEnd, f)
	default:
		if kind, ok := strings.CutPrefix(kind, extra); ok {
			x.readExtra(kind)
		} else {
			x.ignore(kind)
		}
	}
}

// ignore passes over a line of an unknown type, unless that is one of ours in another spelling: to drop a "Send"
// could hide a loss.
func (x *exchangeReader) ignore(kind string) {
	i, seen := slices.BinarySearch(x.ignored, kind)
	if seen {
		return
	}
	letters := bareLetters(kind)
	for _, known := range lineTypes {
		if letters == bareLetters(known) {
			x.fail(fmt.Sprintf("write %q", known), "the type %.40q is misspelt", kind)
		}
	}
	if len(x.ignored) < maxIgnored {
		x.ignored = slices.Insert(x.ignored, i, kind)
	}
}

// bareLetters drops case, spaces and punctuation.
func bareLetters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsPunct(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func (x *exchangeReader) send() Send {
	s := Send{
		Client: x.int("client"), Partition: x.partition(), Value: x.natural("value"),
		Outcome: x.outcome(), Txn: x.naturalOrNone("txn"), Sentinel: x.flag("sentinel"),
		Offset: None, Broker: None, Key: x.key(),
	}
	s.Start, s.End = x.interval("start", "end")
	if s.Outcome == Acked {
		s.Offset = x.naturalOrNone("offset")
	}
	if x.err == nil && !x.sentValues.add(s.Value) {
		const fix = "give each write its own value, and write one line for it however often it was retried"
		x.fail(fix, "value %d has a second send", s.Value)
	}
	// Only an export defines these three, so a user's fields of the same names may hold anything.
	s.Error = x.optionalText("error")
	if broker, ok := parseInt(x.raw("broker")); ok && broker >= 0 && broker <= math.MaxInt32 {
		s.Broker = int32(broker)
	}
	if late, ok := parseInt(x.raw("late")); ok {
		s.Late = time.Duration(late)
	}
	return s
}

func (x *exchangeReader) outcome() Outcome { return Outcome(x.oneOf("outcome", outcomeNames)) }

// readExtra reads a line whose type starts with "ackproof.".
func (x *exchangeReader) readExtra(kind string) {
	h := x.history
	switch kind {
	case "workload":
		h.Workload = Workload{}
		decode(&x.object, kind, &h.Workload)
	case "topic":
		var topic Topic
		decode(&x.object, kind, &topic)
		h.Topics = append(h.Topics, topic)
	case "given":
		var setting Setting
		decode(&x.object, kind, &setting)
		h.Given = append(h.Given, setting)
	case "event":
		var event Event
		decode(&x.object, kind, &event)
		h.addEvent(event)
	case "client":
		x.readClient()
	default:
		x.readExtraOperation(kind)
	}
}

// readClient refuses a value that it does not know, since a misspelt isolation level would give false anomalies.
func (x *exchangeReader) readClient() {
	var identified struct{ ID *int64 }
	decode(&x.object, "client", &identified)
	if identified.ID == nil {
		x.fail("add the number that its sends and polls have", `the field "client.id" is missing`)
	}
	var c Client
	decode(&x.object, "client", &c)
	wantOneOf := func(name, value string, choices ...string) {
		if value != "" && !slices.Contains(choices, value) {
			x.fail("make it one of "+strings.Join(choices, ", "), "%q is %.40q", name, value)
		}
	}
	wantOneOf("client.acks", c.Acks, "0", "1", "all")
	wantOneOf("client.isolation", string(c.Isolation), string(ReadCommitted), string(ReadUncommitted))
	wantOneOf("client.commit", c.Commit,
		"auto", "manual", CommitsInTransactions, CommitsPlainly, CommitsEarly, CommitsLate)
	if _, seen := x.history.Clients[c.ID]; seen {
		x.fail("write one line for each client", "client %d has a second %sclient line", c.ID, extra)
	}
	x.history.setClient(c)
}

func (x *exchangeReader) readExtraOperation(kind string) {
	v := &x.visitor
	switch kind {
	case "accepted":
		emit(x, v.Accepted, Accepted{Value: x.natural("value"), Time: x.time("time")})
	case "resend":
		emit(x, v.Resend, Resend{Value: x.natural("value"), First: x.natural("first")})
	case "failed-attempt":
		emit(x, v.FailedAttempt, FailedAttempt{
			Time: x.time("time"), Broker: int32(x.int("broker")), Error: x.string("error"), Cluster: x.cluster(),
		})
	case "corrupt":
		emit(x, v.Corrupt, Corrupt{Partition: x.partition(), Offset: x.natural("offset")})
	case "bounds":
		b := Bounds{
			Partition: x.partition(),
			LogStart:  x.int("log_start"), LastStable: x.int("last_stable"), HighWatermark: x.int("high_watermark"),
		}
		b.Since, b.Time = x.interval("since", "time")
		emit(x, v.Bounds, b)
	case "commit":
		c := Commit{
			Group: x.string("group"), Partition: x.partition(),
			Offset: x.int("offset"), Outcome: x.outcome(), Txn: x.naturalOrNone("txn"),
		}
		c.Start, c.End = x.interval("start", "end")
		emit(x, v.Commit, c)
	case "committed":
		c := Committed{
			Group: x.string("group"), Partition: x.partition(),
			Offset: x.naturalOrNone("offset"), Final: x.flag("final"),
		}
		c.Start, c.End = x.interval("start", "end")
		emit(x, v.Committed, c)
	case "processed":
		p := Processed{
			Group: x.string("group"), Partition: x.partition(), Time: x.time("time"), Txn: x.naturalOrNone("txn"),
		}
		p.Records, _ = x.records()
		emit(x, v.Processed, p)
	case "replica-log":
		l := ReplicaLog{Partition: x.partition(), Node: x.node("node"), From: x.int("from"), Below: x.int("below")}
		decode(&x.object, "spans", &l.Spans)
		emit(x, v.ReplicaLog, l)
	default:
		x.ignore(extra + kind)
	}
}

func emit[Op any](x *exchangeReader, fn func(Op), op Op) {
	if fn != nil && x.err == nil {
		fn(op)
	}
}
