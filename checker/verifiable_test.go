package checker

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/ackproof/ackproof/history"
)

func TestVerifiableLogs(t *testing.T) {
	acked := func(value string, partition, offset int) string {
		return fmt.Sprintf(`{"timestamp":5,"name":"producer_send_success","key":null,`+
			`"value":%q,"offset":%d,"topic":"t","partition":%d}`+"\n", value, offset, partition)
	}
	failed := func(value string) string {
		return fmt.Sprintf(`{"timestamp":5,"name":"producer_send_error","key":null,`+
			`"value":%q,"topic":"t","message":"","exception":"class a.B"}`+"\n", value)
	}
	closing := func(sent int) string { return fmt.Sprintf(`{"timestamp":9,"name":"tool_data","sent":%d}`+"\n", sent) }
	read := func(value string, partition, offset int) string {
		return fmt.Sprintf(`{"timestamp":1,"name":"record_data","key":null,`+
			`"value":%q,"topic":"t","partition":%d,"offset":%d}`+"\n", value, partition, offset)
	}
	two := acked("0", 0, 0) + acked("1", 0, 1)
	both := read("0", 0, 0) + read("1", 0, 1)
	for _, test := range []struct {
		name, producer, consumer string
		verdict                  Verdict
		want                     counts
	}{
		{"clean, with a redelivery", two + closing(2), both + both, Pass, nil},
		{"lost", two + closing(2), read("1", 0, 1), Fail, counts{LostWrite: 1}},
		{"the consumer stopped early", two + closing(2), read("0", 0, 0), Inconclusive, nil},
		{"duplicate", two + closing(2), both + read("1", 0, 2), Fail, counts{Duplicate: 1}},
		{"reordered", acked("0", 0, 1) + acked("1", 0, 0), read("1", 0, 0) + read("0", 0, 1), Fail, counts{Reorder: 1}},
		{"two producers are in no order",
			acked("2.0", 0, 1) + acked("1.5", 0, 0), read("1.5", 0, 0) + read("2.0", 0, 1), Pass, nil},
		{"a failed write may be anywhere or nowhere",
			two + failed("2") + failed("3") + closing(4), both + read("3", 4, 0), Pass, nil},
		{"phantom", two + closing(2), both + read("2", 0, 2), Fail, counts{Phantom: 1}},
		{"a killed producer did not log everything", two, both + read("2", 0, 2), Pass, nil},
		{"somebody else's records",
			two + closing(2), both + read("7.0", 0, 2) + read("hello", 0, 3), Inconclusive, nil},
		{"a garbled record is not a lost one", two + closing(2), read("0", 0, 0)[:60] + "WARN slow\n" + read("1", 0, 1),
			Inconclusive, nil},
		{"acks=0", acked("0", 0, -1) + acked("1", 0, -1) + closing(2), read("1", 0, 0), Inconclusive, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			producer, consumer := filepath.Join(t.TempDir(), "p.log"), filepath.Join(t.TempDir(), "c.log")
			for path, text := range map[string]string{producer: test.producer, consumer: test.consumer} {
				if err := os.WriteFile(path, []byte("[2026-01-01] INFO values: {a=1}\n"+text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			for _, paths := range [][]string{{producer, consumer}, {consumer, producer}} {
				h, err := history.ReadVerifiable(paths...)
				if err != nil {
					t.Fatal(err)
				}
				r := checkAndClose(t, h)
				wantCounts(t, r, test.want)
				if r.Verdict != test.verdict || r.Linearizability.Verdict == Linearizable {
					t.Errorf("%s, linearizability %s: %q", r.Verdict, r.Linearizability.Verdict, r.Reasons)
				}
				wantMention(t, r.NotChecked, "realtime-order")
			}
		})
	}
}
