package history

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/internal/text"
)

// Export writes the history in the exchange format. It writes version 1 unless the history needs version 2.
// What only ackproof needs goes out as line types that start with "ackproof.", which other readers ignore.
// Settings are masked again, because an earlier release saved more of them in the clear.
func (h *History) Export(w io.Writer) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	version, err := h.exportVersion(ctx)
	if err != nil {
		return err
	}
	x := &exporter{w: bufio.NewWriterSize(w, 256<<10), stop: stop, quoted: map[string][]byte{}}

	x.begin("header").int("version", version).flag("partial", h.Partial).end()
	if h.Run != nil || h.Workload.Kind != "" {
		workload := h.Workload
		workload.Settings = maskedValues(workload.Settings)
		x.begin(extra+"workload").json("workload", workload).end()
	}
	for _, topic := range h.Topics {
		topic.Config = maskedValues(topic.Config)
		x.begin(extra+"topic").json("topic", topic).end()
	}
	for _, setting := range h.Given {
		setting.Value = text.Masked(setting.Key, setting.Value)
		setting.AtStart = text.Masked(setting.Key, setting.AtStart)
		setting.AtEnd = text.Masked(setting.Key, setting.AtEnd)
		x.begin(extra+"given").json("given", setting).end()
	}
	for _, id := range slices.Sorted(maps.Keys(h.Clients)) {
		x.begin(extra+"client").json("client", h.Clients[id]).end()
	}
	for _, event := range h.Events {
		x.begin(extra+"event").json("event", event).end()
	}
	scanErr := h.Scan(ctx, x.visitor())
	return cmp.Or(x.err, scanErr, x.w.Flush())
}

func maskedValues(settings map[string]string) map[string]string {
	masked := maps.Clone(settings)
	for key, value := range masked {
		masked[key] = text.Masked(key, value)
	}
	return masked
}

// exporter builds one line at a time.
type exporter struct {
	w      *bufio.Writer
	line   []byte
	quoted map[string][]byte
	err    error
	stop   context.CancelFunc
}

func (x *exporter) visitor() Visitor {
	return Visitor{
		Send: x.send,
		Txn: func(t Txn) {
			x.begin("txn").int("id", t.ID).text("outcome", txnOutcomeNames[t.Outcome]).end()
		},
		Poll: func(p Poll) {
			x.begin("poll").int("client", p.Client).partition(p.Partition).interval(p.Start, p.End).
				records(p.Records, p.Keys).end()
		},
		Seek:     func(s Seek) { x.begin("seek").int("client", s.Client).partition(s.Partition).end() },
		Final:    func(f Final) { x.begin("final").partition(f.Partition).records(f.Records, f.Keys).end() },
		FinalEnd: func(f FinalEnd) { x.begin("final-end").partition(f.Partition).int("count", f.Count).end() },
		Accepted: func(a Accepted) { x.begin(extra+"accepted").int("value", a.Value).int("time", int64(a.Time)).end() },
		Resend:   func(r Resend) { x.begin(extra+"resend").int("value", r.Value).int("first", r.First).end() },
		FailedAttempt: func(a FailedAttempt) {
			x.begin(extra+"failed-attempt").cluster(a.Cluster).int("time", int64(a.Time)).
				int("broker", int64(a.Broker)).text("error", a.Error).end()
		},
		Corrupt: func(c Corrupt) { x.begin(extra+"corrupt").partition(c.Partition).int("offset", c.Offset).end() },
		Bounds: func(b Bounds) {
			x.begin(extra+"bounds").partition(b.Partition).int("since", int64(b.Since)).int("time", int64(b.Time)).
				int("log_start", b.LogStart).int("last_stable", b.LastStable).
				int("high_watermark", b.HighWatermark).end()
		},
		Commit: func(c Commit) {
			x.begin(extra+"commit").text("group", c.Group).partition(c.Partition).int("offset", c.Offset).
				interval(c.Start, c.End).text("outcome", outcomeNames[c.Outcome]).unlessNone("txn", c.Txn).end()
		},
		Committed: func(c Committed) {
			x.begin(extra+"committed").text("group", c.Group).partition(c.Partition).unlessNone("offset", c.Offset).
				interval(c.Start, c.End).flag("final", c.Final).end()
		},
		Processed: func(p Processed) {
			x.begin(extra+"processed").text("group", p.Group).partition(p.Partition).int("time", int64(p.Time)).
				unlessNone("txn", p.Txn).records(p.Records, nil).end()
		},
		ReplicaLog: func(l ReplicaLog) {
			x.begin(extra+"replica-log").partition(l.Partition).int("node", int64(l.Node)).
				int("from", l.From).int("below", l.Below).json("spans", append([]Span{}, l.Spans...)).end()
		},
	}
}

func (x *exporter) send(s Send) {
	x.begin("send").int("client", s.Client).partition(s.Partition).int("value", s.Value).
		interval(s.Start, s.End).text("outcome", outcomeNames[s.Outcome]).
		unlessNone("offset", s.Offset).unlessNone("txn", s.Txn).flag("sentinel", s.Sentinel).
		unlessNone("broker", int64(s.Broker))
	if s.Key.ID != 0 {
		x.int("key", s.Key.ID).flag("tombstone", s.Key.Tombstone)
	}
	if s.Late != 0 {
		x.int("late", int64(s.Late))
	}
	if s.Error != "" {
		x.text("error", s.Error)
	}
	x.end()
}

func (x *exporter) begin(kind string) *exporter {
	x.line = append(x.line[:0], `{"type":"`...)
	x.line = append(x.line, kind...)
	x.line = append(x.line, '"')
	return x
}

func (x *exporter) end() {
	x.line = append(x.line, "}\n"...)
	if _, err := x.w.Write(x.line); err != nil {
		x.err = cmp.Or(x.err, err)
		x.stop()
	}
}

// withField returns the line with a field's name added.
func (x *exporter) withField(name string) []byte {
	line := x.line
	line = append(line, `,"`...)
	line = append(line, name...)
	return append(line, `":`...)
}

func (x *exporter) int(name string, n int64) *exporter {
	x.line = strconv.AppendInt(x.withField(name), n, 10)
	return x
}

func (x *exporter) unlessNone(name string, n int64) *exporter {
	if n == None {
		return x
	}
	return x.int(name, n)
}

func (x *exporter) flag(name string, set bool) *exporter {
	if set {
		x.line = append(x.withField(name), "true"...)
	}
	return x
}

func (x *exporter) text(name, s string) *exporter {
	const remembered = 1024
	if x.quoted[s] == nil {
		if len(x.quoted) == remembered {
			clear(x.quoted)
		}
		x.quoted[s], _ = json.Marshal(s) // A string always marshals.
	}
	x.line = append(x.withField(name), x.quoted[s]...)
	return x
}

func (x *exporter) json(name string, value any) *exporter {
	encoded, err := json.Marshal(value)
	x.err = cmp.Or(x.err, err)
	x.line = append(x.withField(name), encoded...)
	return x
}

func (x *exporter) cluster(name string) *exporter {
	if name == "" {
		return x
	}
	return x.text("cluster", name)
}

func (x *exporter) partition(p Partition) *exporter {
	return x.cluster(p.Cluster).text("topic", p.Topic).int("partition", int64(p.Index))
}

func (x *exporter) interval(start, end time.Duration) *exporter {
	return x.int("start", int64(start)).int("end", int64(end))
}

func (x *exporter) records(records []Record, keys []Key) *exporter {
	line := append(x.withField("records"), '[')
	for i, r := range records {
		if i > 0 {
			line = append(line, ',')
		}
		line = strconv.AppendInt(append(line, '['), r.Offset, 10)
		line = strconv.AppendInt(append(line, ','), r.Value, 10)
		if keys != nil && keys[i].ID != 0 {
			line = strconv.AppendInt(append(line, ','), keys[i].ID, 10)
			if keys[i].Tombstone {
				line = append(line, ",true"...)
			}
		}
		line = append(line, ']')
	}
	line = append(line, ']')
	x.line = line
	return x
}
