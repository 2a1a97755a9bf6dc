package history

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const producerLog, consumerLog = "testdata/verifiable-producer.log", "testdata/verifiable-consumer.log"

func writeLog(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "tool.log")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestScanVerifiableProducer(t *testing.T) {
	text := fileText(t, producerLog)
	var sends []VerifiableSend
	sent, err := ScanVerifiableProducer(strings.NewReader(text), into(&sends))
	must(t, err)
	wantEqual(t, sent, 3)
	wantEqual(t, sends, []VerifiableSend{
		{Value: 3 << 40, Acked: true, Partition: Partition{Topic: "t", Index: 1}},
		{
			Value: 3<<40 | 1, Partition: Partition{Topic: "t", Index: None}, Offset: None,
			Error: "NotLeaderOrFollowerException",
		},
		{Value: 3<<40 | 2, Acked: true, Partition: Partition{Topic: "t", Index: 1}, Offset: 2},
	})

	sends = nil
	unacknowledged := strings.NewReplacer(`"offset":0`, `"offset":-1`, `"3.`, `"`).Replace(text)
	killed, _, _ := strings.Cut(unacknowledged, "producer_send_error")
	sent, err = ScanVerifiableProducer(strings.NewReader(killed), into(&sends))
	must(t, err)
	wantEqual(t, sent, None)
	wantEqual(t, sends, []VerifiableSend{{Partition: Partition{Topic: "t", Index: 1}, Offset: None}})
}

func TestReadVerifiable(t *testing.T) {
	stamped := strings.ReplaceAll(fileText(t, consumerLog), `{"timestamp"`, `{pod} 03:04:06 {"timestamp"`)
	for _, consumer := range []string{consumerLog, writeLog(t, gzipped(t, stamped))} {
		h, err := ReadVerifiable(consumer, producerLog)
		must(t, err)
		ops := scanAll(t, h)
		p := Partition{Topic: "t", Index: 1}
		records := []Record{{0, 3 << 40}, {1, 3<<40 | 1}, {2, 3<<40 | 2}}
		wantEqual(t, ops.Finals, []Final{{Partition: p, Records: records}})
		wantEqual(t, ops.Ends, []FinalEnd{{p, 3}})
		wantEqual(t, ops.Sends[2], Send{
			Client: 3, Partition: p, Value: 3<<40 | 1, Start: 1, End: 1 << 40, Offset: None, Txn: None, Broker: None,
			Error: "NotLeaderOrFollowerException",
		})
		must(t, h.Close())
	}
}

func TestACutLineIsNoLossBecauseAnotherConsumerReadOn(t *testing.T) {
	var records []string
	for line := range strings.Lines(fileText(t, consumerLog)) {
		if strings.Contains(line, "record_data") {
			records = append(records, line)
		}
	}
	cutLog := writeLog(t, records[0]+records[1][:len(records[1])-9])
	h, err := ReadVerifiable(producerLog, cutLog, writeLog(t, records[2]))
	must(t, err)
	wantEqual(t, len(scanAll(t, h).Ends), 0)
	must(t, h.Close())
}

func TestVerifiableLogsThatCannotBeJudged(t *testing.T) {
	quiet := strings.ReplaceAll(fileText(t, consumerLog), "record_data", "other")
	for want, paths := range map[string][]string{
		"--verbose":                        {producerLog, writeLog(t, quiet)},
		`:3: value "3.0" was already sent`: {producerLog, producerLog},
		"name the producer's log too":      {consumerLog},
		"no line is an event":              {producerLog, "testdata/exchange-v1.jsonl"},
		"absent.log: cannot be read":       {"testdata/absent.log"},
	} {
		if _, err := ReadVerifiable(paths...); !isInputError(err, want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
