package history

import (
	"strings"
	"testing"
)

// FuzzRead wants an InputError, or a history whose export reads back as itself.
func FuzzRead(f *testing.F) {
	for line := range strings.Lines(fileText(f, "testdata/exchange-v1.jsonl")) {
		f.Add(header + line)
	}
	for line := range strings.Lines(fileText(f, "testdata/exchange-v2.jsonl")) {
		f.Add(headerV2 + line)
	}
	f.Add(gzipped(f, header+sendLine))
	f.Fuzz(func(t *testing.T, text string) {
		h, err := Read("fuzz", strings.NewReader(text))
		if err != nil {
			if !isInputError(err, "fuzz") {
				t.Fatal(err)
			}
			return
		}
		once := export(t, h)
		must(t, h.Close())
		wantEqual(t, export(t, read(t, once)), once)
	})
}

// FuzzReadVerifiable wants an InputError, or a history in which each value is sent once.
func FuzzReadVerifiable(f *testing.F) {
	f.Add(fileText(f, producerLog) + fileText(f, consumerLog))
	f.Fuzz(func(t *testing.T, text string) {
		_, err := ScanVerifiableProducer(strings.NewReader(text), func(VerifiableSend) {})
		if err != nil && !isInputError(err, "") {
			t.Fatal(err)
		}
		h, err := ReadVerifiable(writeLog(t, text))
		if err != nil {
			if !isInputError(err, "tool.log") {
				t.Fatal(err)
			}
			return
		}
		read(t, export(t, h))
		must(t, h.Close())
	})
}

// FuzzDecode bypasses the checksums. A block that decodes must encode to one that decodes alike.
func FuzzDecode(f *testing.F) {
	for _, path := range []string{"testdata/run-v1/ops.bin", "testdata/run-v2/ops.bin"} {
		ops := fileText(f, path)[len(opsMagic)+1:]
		for len(ops) > 0 {
			end := headerBytes + int(ops[0]) + int(ops[1])<<8
			f.Add([]byte(ops[headerBytes:end]))
			ops = ops[end:]
		}
	}
	recode := func(payload []byte) ([]byte, bool) {
		var s spool
		s.reset(nil)
		v := s.visitor()
		ok := new(decoder).decode(payload, &v)
		return s.block[headerBytes:], ok
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		payload = payload[:min(len(payload), blockBytes/16)]
		skipped := new(decoder).decode(payload, &Visitor{})
		if once, ok := recode(payload); ok {
			twice, ok := recode(once)
			wantEqual(t, ok && skipped, true)
			wantEqual(t, twice, once)
		}
	})
}
