package history

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	header   = headerLine + "\n"
	headerV2 = `{"type":"header","version":2}` + "\n"
	sendLine = `{"type":"send","client":1,"topic":"t","partition":0,"value":17,` +
		`"start":10,"end":20,"outcome":"acked","offset":16}` + "\n"
)

var sendOfLine = Send{
	Client: 1, Partition: Partition{Topic: "t"}, Value: 17, Start: 10, End: 20, Outcome: Acked, Offset: 16, Txn: None,
	Broker: None,
}

func sendWith(old, changed string) string { return strings.Replace(sendLine, old, changed, 1) }

func fileText(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func gzipped(t testing.TB, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	must(t, errors.Join(err, w.Close()))
	return packed.String()
}

func TestExportKeepsEverything(t *testing.T) {
	text := fileText(t, "testdata/exchange-v1.jsonl")
	for _, form := range []string{
		text,
		export(t, open(t, "testdata/run-v1")),
		gzipped(t, text),
		string(zstd.EncodeTo(nil, []byte(text))),
		"\ufeff\r\n" + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n \r\n"),
	} {
		h := read(t, form)
		wantSample(t, h)
		wantEqual(t, h.Run, nil)
	}
}

func TestWhatASendMayLookLike(t *testing.T) {
	for _, text := range []string{
		strings.NewReplacer(",", " ,\t", ":", " : ", "}", " }").Replace(sendLine),
		sendWith(`"topic":"t"`, `"\u0074opic":"\u0074"`),
		sendWith(`}`, `,"txn":null,"sentinel":null}`),
		sendWith(`}`, `,"Value":3,"id":"x","records":{"a":["]}\\\"",1]},"broker":"b-1","error":{},"late":1.5}`),
		`{"type":"commit","value":"of another tool","end":[]}` + "\n" + sendLine + `{"type":"ackproof.future"}`,
	} {
		wantEqual(t, scanAll(t, read(t, header+text)), operations{Sends: []Send{sendOfLine}})
	}
	for _, text := range []string{
		sendWith("16", "-1"), sendWith("16", "null"), sendWith(`,"offset":16`, ""), sendWith("acked", "unknown"),
	} {
		wantEqual(t, scanAll(t, read(t, header+text)).Sends[0].Offset, None)
	}
}

func TestBadInputNamesItsLine(t *testing.T) {
	const final = `{"type":"final","topic":"t","partition":0,"records":`
	const txn = `{"type":"txn","id":0,"outcome":"aborted"}` + "\n"
	const end = `{"type":"final-end","topic":"t","partition":0,"count":0}` + "\n"
	for _, test := range []struct{ text, want string }{
		{"", ":1: there is no header"},
		{"\n" + sendLine + header, ":2: there is no header"},
		{headerLine[:20], ":1: there is no header"},
		{"\xff\xfe{\x00", ":1: the text is UTF-16"},
		{headerLine + "\r" + sendLine, ":1: the lines end in CR alone"},
		{`{"type":"header","version":3}`, ":1: the format is version 3"},
		{`{"type":"header"}`, `:1: the field "version" is missing`},
		{`{"type":"header","version":1,"partial":"true"}`, `"partial"`},
		{header + "{}", `:2: the field "type" is missing`},
		{header + sendLine[:40] + "\n" + sendLine, ":2: the line is not a JSON object"},
		{header + "[1]", ":2: the line is not a JSON object"},
		{header + sendWith("17", "null"), `:2: the field "value" is missing`},
		{header + sendWith("17", "-1"), `:2: "value" is -1`},
		{header + sendWith("17", "9223372036854775808"), `:2: "value" is 9223372036854775808`},
		{header + sendWith("17", `"17"`), `:2: "value" is "17"`},
		{header + sendWith("20", "2e1"), `:2: "end" is 2e1`},
		{header + sendWith("20", "9"), `:2: "end" (9) is below "start" (10)`},
		{header + sendWith("16", "-2"), `:2: "offset" is -2`},
		{header + sendWith(`"t"`, `""`), `:2: "topic" is ""`},
		{header + sendWith(":0", ":2147483648"), `:2: "partition" is 2147483648`},
		{header + sendWith("acked", "ok"), `:2: "outcome" is "ok"; make it one of unknown, acked, refused`},
		{header + sendLine + "\n" + sendWith(`"t"`, `"u"`), ":4: value 17 has a second send"},
		{header + sendWith("send", "SEND"), `:2: the type "SEND" is misspelt; write "send"`},
		{header + `{"type":"final_end"}`, `write "final-end"`},
		{header + `{"type":" poll"}`, `write "poll"`},
		{header + `{"type":"ackproof.Corrupt"}`, `write "ackproof.corrupt"`},
		{header + txn + txn, ":3: transaction 0 has a second txn line"},
		{header + end + end, ":3: t-0 has a second final-end line"},
		{header + final + "[[1,2],[3]]}", `:2: "records[1]" is [3]`},
		{header + final + "[[1,2,3]]}", `:2: "records[0]" is [1,2,3]`},
		{header + final + "[[-1,2]]}", `:2: "records[0]" is [-1,2]`},
		{header + final + "7}", `:2: "records" is 7`},
		{gzipped(t, header+sendLine)[:60], "h.jsonl: cannot be read"},
	} {
		if _, err := Read("h.jsonl", strings.NewReader(test.text)); !isInputError(err, test.want) {
			t.Errorf("%q: got %v, want %s", test.text, err, test.want)
		}
	}
}

func TestIgnoredTypesAreNamed(t *testing.T) {
	h := read(t, header+sendWith("send", "metric"))
	wantEqual(t, h.Ignored, []string{"metric"})
	const limit = `Lines of the types ["metric"]: version 1 has no such types, so they were ignored.`
	wantEqual(t, h.Limits, []string{limit})
}

func TestCutLastLineIsDropped(t *testing.T) {
	h := read(t, header+sendLine+sendLine[:40])
	wantEqual(t, h.Partial, true)
	wantEqual(t, scanAll(t, h).Sends, []Send{sendOfLine})
}

// endless is a line that never ends.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += copy(p, bytes.Repeat([]byte("x"), len(p)))
	return len(p), nil
}

func TestEndlessLineIsRefusedAtTheLimit(t *testing.T) {
	var line endless
	_, err := Read("-", io.MultiReader(strings.NewReader(header), &line))
	if !isInputError(err, "-:2: the line is longer") || line.read > maxLineBytes+1<<20 {
		t.Errorf("after %d bytes: %v", line.read, err)
	}
}

func TestScanSendsStreams(t *testing.T) {
	var got operations
	scan := func(r io.Reader) error { return ScanSends("cmd", r, into(&got.Sends), into(&got.Txns)) }
	text := sendLine + `{"type":"txn","id":3,"outcome":"committed"}` + "\n" +
		`{"type":"seek","client":1,"topic":"t","partition":0}` + "\n"
	// The lines arrive although the input never reaches its end.
	if err := scan(io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrClosedPipe))); err == nil {
		t.Error("a broken pipe gave no error")
	}
	wantEqual(t, got, operations{Sends: []Send{sendOfLine}, Txns: []Txn{{3, TxnCommitted}}})

	must(t, scan(strings.NewReader(header+text)))
	if err := scan(strings.NewReader(text + sendLine[:9])); !isInputError(err, "cmd:4: the last line is cut short") {
		t.Error(err)
	}
}

func TestExportReportsAFailedWrite(t *testing.T) {
	r, w := io.Pipe()
	must(t, r.Close())
	if err := open(t, "testdata/run-v1").Export(w); !errors.Is(err, io.ErrClosedPipe) {
		t.Error(err)
	}
}

func TestExportMasksWhatAnEarlierReleaseSavedInTheClear(t *testing.T) {
	h := open(t, "testdata/run-v1")
	h.Given = []Setting{{Key: "door.pin", Value: "xyzzy1", AtStart: "xyzzy2", AtEnd: "xyzzy3"}}
	h.Topics[0].Config["door.pin"] = "xyzzy4"
	h.Workload.Settings = map[string]string{"door.pin": "xyzzy5", "in-flight": "5"}
	exported := export(t, h)
	wantEqual(t, strings.Contains(exported, "xyzzy"), false)
	again := read(t, exported)
	wantEqual(t, again.Topics[0].Config["retention.ms"], "-1")
	wantEqual(t, again.Workload.Settings["in-flight"], "5")
	wantEqual(t, h.Topics[0].Config["door.pin"], "xyzzy4")
}
