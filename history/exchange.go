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
	exchangeVersion = 1
	headerLine      = `{"type":"header","version":1}`
	// extra starts the line types that version 1 lacks, so that they cannot clash with a user's own.
	extra      = "ackproof."
	maxIgnored = 8
)

var lineTypes = []string{
	"header", "send", "txn", "poll", "seek", "final", "final-end",
	extra + "workload", extra + "topic", extra + "given", extra + "event", extra + "failed-attempt", extra + "corrupt",
	extra + "bounds", extra + "commit", extra + "committed", extra + "processed", extra + "replica-log",
}

// The names of outcomes, by their value.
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
			return &InputError{File: name, Line: 1, Problem: "there is no header", Fix: "start the file with " + headerLine}
		}
		s.history.Partial = s.history.Partial || x.cut != nil
		s.history.Ignored = x.ignored
		if len(x.ignored) > 0 {
			// A misspelt "send" would otherwise show only as a phantom.
			s.history.Limits = []string{fmt.Sprintf("Lines of the types %.40q: version 1 has no such types, so they were ignored.", x.ignored)}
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
	started bool        // the header has been read
	cut     *InputError // the last line was dropped
	ignored []string    // some of the unknown line types, sorted

	sent, ended valueSet
	finished    map[Partition]bool
}

func newExchangeReader(h *History, v Visitor) *exchangeReader {
	return &exchangeReader{history: h, visitor: v, sent: valueSet{}, ended: valueSet{}, finished: map[Partition]bool{}}
}

func (x *exchangeReader) read(l line) error {
	isObject := x.parse(l)
	switch {
	case !x.started && (!isObject || x.optionalText("type") != "header"):
		return l.errorf("start the file with "+headerLine+", or use --format verifiable for the logs of Kafka's tools", "there is no header: the file starts with %.30q", l.text)
	case !isObject && !l.terminated && !json.Valid(l.text):
		x.cut = l.errorf("let the writer finish its last line", "the last line is cut short")
		return nil
	case !isObject:
		return l.errorf("write one whole JSON object on each line, and nothing else", "the line is not a JSON object")
	}
	x.readObject(x.string("type"))
	if x.err != nil {
		return x.err
	}
	return nil
}

func (x *exchangeReader) readObject(kind string) {
	v := &x.visitor
	switch kind {
	case "header":
		if version := x.int("version"); version != exchangeVersion {
			x.fail("use a version of ackproof that reads it", "the format is version %d, and this ackproof reads version %d", version, exchangeVersion)
		}
		x.started = true
		x.history.Partial = x.flag("partial") || x.history.Partial
	case "send":
		emit(x, v.Send, x.send())
	case "txn":
		t := Txn{ID: x.natural("id"), Outcome: TxnOutcome(x.oneOf("outcome", txnOutcomeNames))}
		if !x.ended.add(t.ID) {
			x.fail("write one txn line for each transaction", "transaction %d has a second txn line", t.ID)
		}
		emit(x, v.Txn, t)
	case "poll":
		p := Poll{Client: x.int("client"), Partition: x.partition(), Records: x.records()}
		p.Start, p.End = x.interval("start", "end")
		emit(x, v.Poll, p)
	case "seek":
		emit(x, v.Seek, Seek{Client: x.int("client"), Partition: x.partition()})
	case "final":
		emit(x, v.Final, Final{Partition: x.partition(), Records: x.records()})
	case "final-end":
		f := FinalEnd{Partition: x.partition(), Count: x.natural("count")}
		if x.finished[f.Partition] {
			x.fail("write one final-end line for each partition", "%s has a second final-end line", f.Partition)
		}
		x.finished[f.Partition] = true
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
	i, met := slices.BinarySearch(x.ignored, kind)
	if met {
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
		Offset: None, Broker: None,
	}
	s.Start, s.End = x.interval("start", "end")
	if s.Outcome == Acked {
		s.Offset = x.naturalOrNone("offset")
	}
	if x.err == nil && !x.sent.add(s.Value) {
		x.fail("give each write its own value, and write one line for it however often it was retried", "value %d has a second send", s.Value)
	}
	// Version 1 lacks these three, so a user's fields of the same names may hold anything.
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

func (x *exchangeReader) readExtra(kind string) {
	v, h := &x.visitor, x.history
	switch kind {
	case "workload":
		h.Workload = decodeField[Workload](&x.object, "workload")
	case "topic":
		h.Topics = append(h.Topics, decodeField[Topic](&x.object, "topic"))
	case "given":
		h.Given = append(h.Given, decodeField[Given](&x.object, "given"))
	case "event":
		h.addEvent(decodeField[Event](&x.object, "event"))
	case "failed-attempt":
		emit(x, v.FailedAttempt, FailedAttempt{Time: x.time("time"), Broker: int32(x.int("broker")), Error: x.string("error")})
	case "corrupt":
		emit(x, v.Corrupt, Corrupt{Partition: x.partition(), Offset: x.natural("offset")})
	case "bounds":
		b := Bounds{Partition: x.partition(), LogStart: x.int("log_start"), LastStable: x.int("last_stable"), HighWatermark: x.int("high_watermark")}
		b.Since, b.Time = x.interval("since", "time")
		emit(x, v.Bounds, b)
	case "commit":
		c := Commit{Group: x.string("group"), Partition: x.partition(), Offset: x.int("offset"), Outcome: x.outcome(), Txn: x.naturalOrNone("txn")}
		c.Start, c.End = x.interval("start", "end")
		emit(x, v.Commit, c)
	case "committed":
		c := Committed{Group: x.string("group"), Partition: x.partition(), Offset: x.naturalOrNone("offset"), Final: x.flag("final")}
		c.Start, c.End = x.interval("start", "end")
		emit(x, v.Committed, c)
	case "processed":
		emit(x, v.Processed, Processed{Group: x.string("group"), Partition: x.partition(), Time: x.time("time"), Txn: x.naturalOrNone("txn"), Records: x.records()})
	case "replica-log":
		emit(x, v.ReplicaLog, ReplicaLog{Partition: x.partition(), Node: x.node("node"), From: x.int("from"), Below: x.int("below"), Spans: decodeField[[]Span](&x.object, "spans")})
	default:
		x.ignore(extra + kind)
	}
}

func emit[Op any](x *exchangeReader, fn func(Op), op Op) {
	if fn != nil && x.err == nil {
		fn(op)
	}
}
