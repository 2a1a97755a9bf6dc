package history

import (
	"bytes"
	"io"
	"strconv"
	"strings"
)

// These are the events of Kafka's VerifiableProducer and VerifiableConsumer that matter here.
const (
	eventSendSuccess     = "producer_send_success"
	eventSendError       = "producer_send_error"
	eventToolData        = "tool_data"
	eventRecordData      = "record_data"
	eventRecordsConsumed = "records_consumed"
)

// The tool's n-th value is "n", or "PREFIX.n" with --value-prefix. Ours is PREFIX<<sequenceBits | n.
const (
	sequenceBits = 40
	maxPrefix    = 1<<(63-sequenceBits) - 1
)

// VerifiableSend is the outcome of one of VerifiableProducer's writes.
type VerifiableSend struct {
	// Value is n for the tool's value "n", and PREFIX<<40 | n for "PREFIX.n".
	Value int64
	// Acked is false after an error, which never proves that the write was refused,
	// and for a success without an offset, which is what the tool prints with acks=0.
	Acked bool
	// Partition has the Index None after an error: the tool does not print it.
	Partition Partition
	// Offset is None unless the write was acknowledged.
	Offset int64
	Error  string
}

// ScanVerifiableProducer streams the output of Kafka's VerifiableProducer, skipping the logger's lines.
// It returns the number of writes that the tool's closing line says it sent, or None if there is no such line.
func ScanVerifiableProducer(r io.Reader, fn func(VerifiableSend)) (sent int64, err error) {
	sent = None
	var o object
	err = scanLines("VerifiableProducer's output", r, func(l line) error {
		switch event, _ := parseVerifiable(&o, l); event {
		case eventToolData:
			sent = o.natural("sent")
		case eventSendSuccess, eventSendError:
			send, prefix := readVerifiableSend(&o, event)
			if prefix != "" {
				number, err := strconv.ParseInt(prefix, 10, 64)
				if err != nil || number < 0 || number > maxPrefix {
					o.fail("use a --value-prefix from 0 to "+strconv.Itoa(maxPrefix), "the value prefix is %s", prefix)
				}
				send.Value |= number << sequenceBits
			}
			if o.err == nil {
				fn(send)
			}
		default:
			return nil
		}
		return o.errorOrNil()
	})
	return sent, err
}

// parseVerifiable returns the name of the event on a line, or "" for a logger's line. Text before the
// JSON, such as a container's time stamp, is skipped. A line is garbled if it names a write or a record
// and does not parse.
func parseVerifiable(o *object, l line) (event string, garbled bool) {
	whole := l.text
	for _, opening := range []string{`{`, `{"timestamp"`} {
		if start := bytes.Index(whole, []byte(opening)); start >= 0 {
			l.text = whole[start:]
			if o.parse(l) {
				return o.optionalText("name"), false
			}
		}
	}
	for _, event := range []string{eventSendSuccess, eventSendError, eventRecordData} {
		if bytes.Contains(whole, []byte(`"`+event+`"`)) {
			return "", true
		}
	}
	return "", bytes.HasPrefix(whole, []byte(`{"timestamp"`))
}

// readVerifiableSend leaves the prefix out of the send's Value.
func readVerifiableSend(o *object, event string) (send VerifiableSend, prefix string) {
	prefix, sequence, ok := splitVerifiableValue(o.string("value"))
	if !ok {
		o.wrong("value", o.raw("value"), `"N" or "PREFIX.N", as VerifiableProducer prints it`)
	}
	send = VerifiableSend{Value: sequence, Offset: None}
	if event == eventSendError {
		send.Partition = Partition{Topic: o.name("topic"), Index: None}
		// The field holds text such as "class org.apache.kafka.common.errors.TimeoutException".
		exception := o.optionalText("exception")
		send.Error = exception[strings.LastIndexAny(exception, ". ")+1:]
		return send, prefix
	}
	o.required("offset")
	send.Partition = o.partition()
	send.Offset = o.naturalOrNone("offset")
	send.Acked = send.Offset != None
	return send, prefix
}

func splitVerifiableValue(value string) (prefix string, sequence int64, ok bool) {
	if before, after, found := strings.Cut(value, "."); found {
		if _, err := strconv.ParseInt(before, 10, 64); err != nil {
			return "", 0, false
		}
		prefix = before
		value = after
	}
	n, err := strconv.ParseUint(value, 10, sequenceBits)
	return prefix, int64(n), err == nil
}
