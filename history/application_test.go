package history

import (
	"testing"
	"time"
)

func TestApplicationSurvivesEveryForm(t *testing.T) {
	const hostile = "a\"\n</script>\x1b[2J\u202e"
	workload := Workload{Kind: "application", Client: "python", Acks: "1", Application: &Application{
		Command: []string{"python", hostile}, ID: "json:order", ReportsAccepted: true, Fed: true,
		ReportsProcessed: true, OutputTopic: "out", Indistinct: 2, OtherTopics: []string{hostile},
	}}
	clients := map[int64]Client{
		1: {ID: 1, Harness: true, Acks: "all", Idempotence: true},
		2: {ID: 2, Software: hostile, Wrapper: hostile, ClientID: hostile, Acks: "1", Compression: "zstd"},
		3: {ID: 3, Group: hostile, Commit: "transactional", CommitInterval: time.Second},
	}
	ops := operations{
		Accepted:  []Accepted{{Value: 1, Time: 2}},
		Resends:   []Resend{{Value: 2, First: 1}, {Value: 1 << 62}},
		Processed: []Processed{{Partition: orders, Records: []Record{{0, 1}}, Txn: None}},
	}
	dir := t.TempDir()
	r, err := Create(dir, Run{Workload: workload})
	must(t, err)
	ops.record(r)
	for _, c := range clients {
		r.Client(c)
	}
	must(t, r.Close())

	saved := open(t, dir)
	for _, h := range []*History{saved, read(t, export(t, saved))} {
		wantEqual(t, scanAll(t, h), ops)
		wantEqual(t, h.Workload, workload)
		wantEqual(t, h.Clients, clients)
	}
}
