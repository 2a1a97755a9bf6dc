package history

import (
	"math"
	"slices"
	"strings"
	"testing"
)

// These values are what testdata/run-v2 and testdata/exchange-v2.jsonl hold. Neither they nor the files may change.
var (
	primary = Partition{Cluster: "primary", Topic: "orders", Index: 3}
	standby = Partition{Cluster: "standby", Topic: "orders", Index: 3}

	runV2 = Run{
		Version: 2, Name: "two-clusters", Started: sampleRun.Started, Workload: Workload{Kind: "append"},
		Nodes:  []Node{{ID: 1, Name: "broker-1", Broker: true, Cluster: "standby"}},
		Topics: []Topic{{Name: "orders", Cluster: "primary"}, {Name: "orders", Cluster: "standby"}},
	}
	eventsV2 = []Event{
		{Time: 1, State: &PartitionState{Partition: standby, Leader: 1}},
		{Time: 2, Node: &NodeState{ID: 1, Status: Exited, Cluster: "standby"}},
		{Time: 3, Controller: &Controller{ID: 1, Cluster: "primary"}},
	}
	clientsV2 = map[int64]Client{
		0: {
			Software: "librdkafka", Version: "2.16.0", ClientID: "billing", Acks: "all", Idempotence: true,
			ProducerIDs: []int64{0, 7}, TransactionalID: "billing-1",
		},
		7: {ID: 7, Software: "kafkajs", Isolation: ReadUncommitted, Commit: "auto"},
		8: {ID: 8, ShareGroup: "workers"},
	}
	sampleV2 = operations{
		Sends: []Send{
			{Partition: primary, Value: 1, Outcome: Acked, Txn: None, Key: Key{ID: 5}},
			{Partition: primary, Value: 2, Outcome: Acked, Offset: 1, Txn: None, Key: Key{ID: 5, Tombstone: true}},
			{Partition: primary, Value: 3, Outcome: Acked, Offset: 2, Txn: None},
			{Partition: standby, Value: 4, Outcome: Acked, Txn: None, Key: Key{ID: math.MaxInt64, Tombstone: true}},
			{Partition: orders, Value: 5, Outcome: Acked, Txn: None},
			{Partition: standby, Value: 6, Outcome: Acked, Offset: 1, Txn: None},
		},
		Accepted: []Accepted{{Value: 1}, {Value: 7, Time: 4}},
		Attempts: []FailedAttempt{
			{Broker: 1, Error: "NOT_LEADER", Cluster: "standby"},
			{Broker: 1, Error: "NOT_LEADER"},
		},
		Polls: []Poll{
			{Client: 7, Partition: primary, Records: []Record{{0, 1}}, Keys: []Key{{ID: 5}}},
			{Client: 7, Partition: primary, Records: []Record{{2, 3}}},
		},
		Seeks:   []Seek{{Client: 7, Partition: standby}},
		Corrupt: []Corrupt{{Partition: primary, Offset: 9}},
		Finals: []Final{
			{Partition: primary, Records: []Record{{1, 2}, {2, 3}}, Keys: []Key{{ID: 5, Tombstone: true}, {}}},
		},
		Ends:      []FinalEnd{{Partition: primary, Count: 2}, {Partition: standby}},
		Bounds:    []Bounds{{Partition: primary, LastStable: 3, HighWatermark: 3}},
		Commits:   []Commit{{Group: "g", Partition: standby, Offset: 2, Txn: None}},
		Answers:   []Committed{{Group: "g", Partition: primary, Offset: 2}},
		Processed: []Processed{{Group: "g", Partition: standby, Records: []Record{{0, 4}}, Txn: None}},
		Replicas:  []ReplicaLog{{Partition: primary, Node: 2}},
	}
)

func recordSampleV2(t testing.TB, dir string) {
	r, err := Create(dir, runV2)
	must(t, err)
	r.Client(Client{ID: 7, Software: "replaced by a later record"})
	sampleV2.record(r)
	each(eventsV2, r.Event)
	r.Client(clientsV2[0])
	r.Client(clientsV2[7])
	r.Client(clientsV2[8])
	must(t, r.Close())
}

func TestVersion2SurvivesEveryForm(t *testing.T) {
	dir := t.TempDir()
	recordSampleV2(t, dir)
	fresh, saved := open(t, dir), open(t, "testdata/run-v2")
	exported := export(t, fresh)
	for _, h := range []*History{fresh, saved, read(t, exported), read(t, fileText(t, "testdata/exchange-v2.jsonl"))} {
		wantEqual(t, scanAll(t, h), sampleV2)
		wantEqual(t, h.Clients, clientsV2)
		wantEqual(t, h.Events, eventsV2)
		wantEqual(t, h.Topics, runV2.Topics)
		wantEqual(t, export(t, h), exported)
	}
	wantEqual(t, *fresh.Run, runV2)
	wantEqual(t, *saved.Run, runV2)
}

func TestExportIsVersion1UnlessThatWouldMislead(t *testing.T) {
	keyed := Final{Partition: orders, Records: []Record{{}}, Keys: []Key{{ID: 1}}}
	for _, test := range []struct {
		name    string
		record  func(*Recorder)
		version string
	}{
		{"a described client", func(r *Recorder) { r.Client(clientsV2[0]) }, "1"},
		{"keys that are all empty", func(r *Recorder) { r.Final(Final{orders, keyed.Records, []Key{{}}}) }, "1"},
		{"a client that reads uncommitted records", func(r *Recorder) { r.Client(clientsV2[7]) }, "2"},
		{"a member of a share group", func(r *Recorder) { r.Client(clientsV2[8]) }, "2"},
		{"a resend", func(r *Recorder) { r.Resend(Resend{}) }, "2"},
		{"an accepted record", func(r *Recorder) { r.Accepted(Accepted{}) }, "2"},
		{"a client with acks=0", func(r *Recorder) { r.Client(Client{Acks: "0"}) }, "2"},
		{"a key in a send", func(r *Recorder) { r.Send(Send{Partition: orders, Key: Key{ID: 1}}) }, "2"},
		{"a key in a read", func(r *Recorder) { r.Final(keyed) }, "2"},
		{"a cluster", func(r *Recorder) { r.Seek(Seek{Partition: standby}) }, "2"},
	} {
		dir := t.TempDir()
		r := create(t, dir)
		test.record(r)
		must(t, r.Close())
		got, _, _ := strings.Cut(export(t, open(t, dir)), "\n")
		if got != `{"type":"header","version":`+test.version+`}` {
			t.Errorf("%s: the header is %s, want version %s", test.name, got, test.version)
		}
	}
}

func TestExportOfVersion1IsUnchanged(t *testing.T) {
	dir := t.TempDir()
	recordSample(t, dir)
	wantEqual(t, export(t, open(t, dir)), fileText(t, "testdata/exchange-v1.jsonl"))
}

func TestVersion1IgnoresTheFieldsOfVersion2(t *testing.T) {
	text := header + sendWith(`}`, `,"cluster":"eu","key":"user-4","tombstone":1}`)
	wantEqual(t, scanAll(t, read(t, text)).Sends, []Send{sendOfLine})
}

func TestKeysStayWithTheirRecordsInALongRead(t *testing.T) {
	records := make([]Record, 2*maxRecords+1)
	keys := make([]Key, len(records))
	for i := range records {
		keys[i] = Key{ID: int64(i + 1), Tombstone: i%3 == 0}
	}
	dir := t.TempDir()
	r := create(t, dir)
	r.Final(Final{Partition: standby, Records: records, Keys: keys[:len(keys)-2]})
	must(t, r.Close())

	parts := scanAll(t, open(t, dir)).Finals
	wantEqual(t, len(parts), 3)
	keys[len(keys)-2] = Key{}
	if !slices.Equal(slices.Concat(parts[0].Keys, parts[1].Keys), keys[:2*maxRecords]) || parts[2].Keys != nil {
		t.Error("the keys that were read differ from those that were recorded")
	}
	wantEqual(t, parts[2].Partition, standby)
}

func TestBadInputInVersion2(t *testing.T) {
	const final = `{"type":"final","topic":"t","partition":0,"records":`
	const client = `{"type":"ackproof.client","client":`
	for text, want := range map[string]string{
		sendWith(`}`, `,"key":0}`):                         `:2: "key" is 0; make it an integer from 1`,
		sendWith(`}`, `,"key":"a"}`):                       `:2: "key" is "a"`,
		sendWith(`}`, `,"tombstone":true}`):                `:2: the field "key" is missing`,
		sendWith(`}`, `,"cluster":4}`):                     `:2: "cluster" is 4`,
		final + `[[1,2,0]]}`:                               `:2: "records[0]" is [1,2,0]`,
		final + `[[1,2,3],[2,3,4,1]]}`:                     `:2: "records[1]" is [2,3,4,1]`,
		final + `[[1,2,3,true,4]]}`:                        `:2: "records[0]" is [1,2,3,true,4]`,
		client + `{"acks":"1"}}`:                           `:2: the field "client.id" is missing`,
		client + `{"id":1,"acks":0}}`:                      `:2: "client.acks" cannot be this number`,
		client + `{"id":1,"acks":"-1"}}`:                   `make it one of 0, 1, all`,
		client + `{"id":1,"isolation":"uncommitted"}}`:     `:2: "client.isolation" is "uncommitted"`,
		client + `{"id":1}}` + "\n" + client + `{"id":1}}`: `:3: client 1 has a second`,
	} {
		if _, err := Read("h.jsonl", strings.NewReader(headerV2+text)); !isInputError(err, want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
