package checker

import (
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

const (
	feeder   = 0
	producer = 1
	consumer = 2
)

var output = history.Partition{Topic: "out"}

// applicationScript has a safe cluster, a feeder that wrote value 1000, and an application with safe settings.
func applicationScript(app history.Application) *script {
	s := safeScript()
	s.run.Workload.Kind, s.run.Workload.Application = "application", &app
	s.clients = []history.Client{
		{ID: feeder, Harness: true, Acks: "all", Idempotence: true},
		{ID: producer, Software: "librdkafka", Acks: "all", Idempotence: true},
		{ID: consumer, Software: "librdkafka", Group: "g"},
	}
	return s
}

func (s *script) producerIs(software, acks string, idempotence bool) {
	s.clients[producer] = history.Client{ID: producer, Software: software, Acks: acks, Idempotence: idempotence}
	s.run.Workload.Acks, s.run.Workload.Idempotence = acks, idempotence
}

// stored adds a write of the application that is acknowledged and in the final read.
func (s *script) stored(p history.Partition, value int64) *history.Send {
	offset := s.end(p)
	s.final(p, offset, value)
	send := s.acked(p, offset, value)
	send.Client = producer
	return send
}

func (s *script) resend(value, first int64) {
	s.resends = append(s.resends, history.Resend{Value: value, First: first})
}

func TestAcceptedRecord(t *testing.T) {
	dropped := counts{DroppedWrite: 1}
	failed, doubted := []reason.Code{reason.Anomaly}, []reason.Code{reason.AcceptedNotJudged}
	refuse := func(s *script) { s.send(p0, 1, history.Refused, history.None) }
	expire := func(s *script) {
		s.run.Topics[0].Config["retention.ms"] = "0"
		s.finals[p0] = nil
		s.acked(p0, 2, 5)
		s.final(p0, 2, 5)
		s.bounds = []history.Bounds{{Partition: p0, Time: s.tick(), LogStart: 2, LastStable: 3, HighWatermark: 3}}
	}
	doubt := func(code reason.Code) func(*script) {
		return func(s *script) { s.event(history.Event{Doubt: "a doubt", Code: code}) }
	}
	for _, test := range []struct {
		name  string
		write func(*script)
		want  counts
		codes []reason.Code
	}{
		{"never sent", func(*script) {}, dropped, failed},
		{"accepted twice", func(s *script) { s.accepted = append(s.accepted, s.accepted...) }, dropped, failed},
		{"refused", refuse, dropped, failed},
		{"unknown and absent", func(s *script) { s.unknown(p0, 1) }, dropped, failed},
		{"unknown and present", func(s *script) { s.unknown(p0, 1); s.final(p0, 1, 1) }, counts{}, nil},
		{"aborted", func(s *script) { s.acked(p0, 1, 1).Txn = 0; s.txn(0, history.TxnAborted) }, dropped, failed},
		{"lost by Kafka", func(s *script) { s.acked(p0, 1, 1) }, counts{LostWrite: 1}, failed},
		{"stored when resent", func(s *script) { refuse(s); s.stored(p1, 2); s.resend(2, 1) }, counts{}, nil},
		{"lost when resent", func(s *script) {
			refuse(s)
			s.acked(p0, 1, 2)
			s.resend(2, 1)
		}, counts{LostWrite: 1}, failed},
		{"unknown when resent", func(s *script) { refuse(s); s.unknown(p0, 2); s.resend(2, 1) }, dropped, failed},
		{"another final read is not complete", func(s *script) {
			refuse(s)
			s.kept(p1, 1)
			s.unended[p1] = true
		}, counts{}, append(doubted, reason.FinalReadIncomplete)},
		{"partial history", func(s *script) { s.event(history.Event{Unrecorded: "cut"}) },
			counts{}, append(doubted, reason.HistoryPartial)},
		{"undecoded request", doubt(reason.RequestNotDecoded), counts{}, append(doubted, reason.RequestNotDecoded)},
		{"unmatched IDs", doubt(reason.IDsNotMatched), counts{}, append(doubted, reason.IDsNotMatched)},
		{"unknown under retention", func(s *script) { s.unknown(p0, 1); expire(s) }, counts{}, doubted},
		{"refused under retention", func(s *script) { refuse(s); expire(s) }, dropped, failed},
		{"in an open transaction", func(s *script) {
			s.acked(p0, 1, 1).Txn = 0
			s.bounds = []history.Bounds{{Partition: p0, LastStable: 1, HighWatermark: 2}}
		}, counts{}, doubted},
		{"perhaps in another topic", func(s *script) {
			s.run.Workload.Application.OtherTopics = []string{"dead-letters"}
		}, counts{}, doubted},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := applicationScript(history.Application{ReportsAccepted: true})
			s.accepted = []history.Accepted{{Value: 1000}, {Value: 1}}
			test.write(s)
			s.wantResult(t, test.want, test.codes...)
		})
	}
}

func TestRecordThatWasNeverSentHasNoPartition(t *testing.T) {
	s := applicationScript(history.Application{ReportsAccepted: true})
	s.accepted = []history.Accepted{{Value: 2}, {Value: 1}, {Value: 3}}
	s.unknown(p0, 3).Client = producer
	r := s.check(t)
	e := r.Anomalies[0].Evidence[0]
	if e.Partition.Index != history.None || e.Count != 2 || !slices.Equal(e.Values, []int64{1, 2}) {
		t.Errorf("got the evidence %+v", e)
	}
	if !slices.Equal(r.Why[0].Partitions, []string{"t-0"}) || r.Cause.Class != ByApplication {
		t.Errorf("got %+v and %+v", r.Why, r.Cause)
	}
	wantMention(t, []string{r.Cause.Fix()}, "delivery report")
}

func TestResentRecordIsOneDuplicate(t *testing.T) {
	s := applicationScript(history.Application{})
	s.stored(p0, 1).Txn = 0
	s.txn(0, history.TxnAborted)
	s.finals[p0] = s.finals[p0][:1]
	s.stored(p1, 2)
	s.resend(2, 1)
	s.wantResult(t, counts{})

	s.stored(p1, 3)
	s.stored(p1, 4)
	// A file may repeat a link, chain links, or close a circle.
	s.resend(3, 1)
	s.resend(4, 3)
	s.resend(1, 4)
	s.wantResult(t, counts{Duplicate: 1}, reason.Anomaly)
	r := s.check(t)
	if r.Linearizability.Verdict != Linearizable || r.Cause.Class != ByApplication {
		t.Errorf("got %+v and %+v", r.Linearizability, r.Cause)
	}

	s.final(p1, s.end(p1), 4)
	s.wantResult(t, counts{Duplicate: 1}, reason.Anomaly)
}

func TestApplicationsWork(t *testing.T) {
	reports := history.Application{Fed: true, ReportsProcessed: true}
	fed := func(app history.Application, done ...history.Record) *script {
		s := applicationScript(app)
		s.kept(p0, 2)
		s.commit(3, history.Acked)
		s.answer(3, true)
		for _, r := range done {
			s.process(history.None, r)
		}
		return s
	}
	all, skipped := records(0, 1000, 1, 1001, 2, 1002), records(0, 1000, 2, 1002)
	fed(reports, all...).wantResult(t, counts{})
	fed(reports, skipped...).wantResult(t, counts{Unprocessed: 1}, reason.Anomaly)
	fed(reports).wantResult(t, counts{}, reason.GroupNotJudged)
	if r := fed(reports, append(all, skipped...)...).check(t); r.Redeliveries != 2 || r.Verdict != Pass {
		t.Errorf("got %d redeliveries and %s", r.Redeliveries, r.Verdict)
	}

	silent := fed(history.Application{Fed: true})
	silent.wantResult(t, counts{})
	wantMention(t, silent.check(t).NotChecked, "--feed with --processed or --output")
	applicationScript(history.Application{Fed: true}).wantResult(t, counts{}, reason.GroupNotJudged)

	withoutGroup := func(done []history.Record) *script {
		s := fed(reports, done...)
		s.commits, s.answers = nil, nil
		for i := range s.processed {
			s.processed[i].Group = ""
		}
		return s
	}
	if r := withoutGroup(all).check(t); r.Verdict != Pass {
		t.Errorf("without a group, got %s: %q", r.Verdict, r.Reasons)
	}
	if r := withoutGroup(skipped).check(t); r.Verdict != Inconclusive || !reason.Has(r.Why, reason.GroupNotJudged) {
		t.Errorf("with a record passed over, got %s: %q", r.Verdict, r.Reasons)
	}
}

func TestExpiredRecordsAreLoadForAFaultOnAFedApplication(t *testing.T) {
	for _, fed := range []bool{true, false} {
		s := applicationScript(history.Application{Fed: fed})
		s.run.Topics[0].Config["retention.ms"] = "0"
		s.kept(p0, 19)
		s.fault(nil, history.KillsApplication)
		s.kept(p0, 20)
		s.finals[p0] = s.finals[p0][20:]
		s.bounds = []history.Bounds{{Partition: p0, Time: s.tick(), LogStart: 20, LastStable: 40, HighWatermark: 40}}
		if r := s.check(t); reason.Has(r.Why, reason.FaultWithoutLoad) == fed {
			t.Errorf("fed is %t, and the reasons are %q", fed, r.Reasons)
		}
	}
}

func TestWhatAnApplicationHidesIsListed(t *testing.T) {
	s := applicationScript(history.Application{Indistinct: 3, OtherTopics: []string{"audit"}})
	if listed := strings.Join(s.check(t).NotChecked, "\n"); strings.Contains(listed, DroppedWrite) {
		t.Errorf("an application that wrote nothing has %q", listed)
	}
	s.stored(p0, 1)
	r := s.check(t)
	for _, words := range []string{"--accepted", "counted by number. Use --id", "writes to audit"} {
		wantMention(t, r.NotChecked, words)
	}
}

func TestCauseInAnApplication(t *testing.T) {
	lose := func(client int64) func(*script) {
		return func(s *script) {
			s.acked(p0, 1, 1).Client = client
			s.state(2, 2, 3)
			s.kept(p0, 1)
		}
	}
	reorder := func(s *script) {
		s.acked(p0, 2, 1).Client = producer
		s.acked(p0, 1, 2).Client = producer
		s.sends[1].End = s.tick()
		s.final(p0, 1, 2, 2, 1)
	}
	double := func(clientID string, txn int64) func(*script) {
		return func(s *script) {
			s.clients[producer].ClientID = clientID
			s.stored(output, 1).Txn = txn
			s.stored(output, 2).Txn = txn
			s.resend(2, 1)
		}
	}
	skip := func(commit string) func(*script) {
		return func(s *script) {
			s.clients[consumer].Commit = commit
			s.kept(p0, 1)
			s.process(history.None, records(0, 1000)...)
			s.answer(2, true)
		}
	}
	for _, test := range []struct {
		name, software, acks string
		idempotence          bool
		write                func(*script)
		class                CauseClass
		fix                  string
	}{
		{"its loss", "librdkafka", "1", false, lose(producer), SettingsAllow, "acks=all"},
		{"its loss", "sarama", "1", false, lose(producer), SettingsAllow, "Producer.RequiredAcks=WaitForAll"},
		{"its loss", "kafkajs", "1", false, lose(producer), SettingsAllow, "acks: -1"},
		{"its loss", "kafka-go", "1", false, lose(producer), SettingsAllow, "RequiredAcks=RequireAll"},
		{"an undescribed client's loss", "unknown", "1", false, lose(9), SettingsAllow, "acks=all"},
		{"its safe loss", "librdkafka", "all", true, lose(producer), BrokenPromise, ""},
		{"the feeder's loss", "librdkafka", "1", false, lose(feeder), BrokenPromise, ""},
		{"a loss of both", "librdkafka", "1", false, func(s *script) {
			lose(producer)(s)
			s.acked(p0, 2, 2)
		}, BrokenPromise, ""},
		{"reorder", "sarama", "all", false, reorder, SettingsAllow, "Producer.Idempotent=true"},
		{"reorder", "kafka-go", "all", false, reorder, SettingsAllow, ""},
		{"idempotent reorder", "sarama", "all", true, reorder, ByApplication, ""},
		{"doubled output", "apache-kafka-java", "all", true, double("a-StreamThread-1-producer", history.None),
			SettingsAllow, "processing.guarantee=exactly_once_v2"},
		{"doubled output", "kafkajs", "all", true, double("", history.None), SettingsAllow, "set transactionalId"},
		{"doubled in transactions", "kafkajs", "all", true, double("", 0), ByApplication, "commit the input's"},
		{"early commit", "", "", false, skip(history.CommitsEarly), ByApplication, "enable.auto.offset.store=false"},
		{"late commit", "", "", false, skip(history.CommitsLate), ByApplication, "enable.auto.offset.store=false"},
		{"lost output", "librdkafka", "1", false, func(s *script) {
			skip(history.CommitsLate)(s)
			s.acked(output, 0, 1).Client = producer
			s.final(output)
			s.fault([]string{"b1"}, history.StopsProcess)
		}, SettingsAllow, "acks=all"},
		{"phantom", "", "", false, func(s *script) { s.final(p0, 1, 9) }, SettingsUnknown, ""},
	} {
		t.Run(test.name+" "+test.software, func(t *testing.T) {
			s := applicationScript(history.Application{Fed: true, ReportsProcessed: true, OutputTopic: output.Topic})
			s.producerIs(test.software, test.acks, test.idempotence)
			test.write(s)
			cause := s.check(t).Cause
			if cause == nil {
				t.Fatal("nothing was found")
			}
			fix := cause.Fix()
			if cause.Class != test.class || !strings.HasPrefix(fix, test.fix) || (test.fix == "") != (fix == "") {
				t.Errorf("got %+v, want %s and %q", cause, test.class, test.fix)
			}
		})
	}
}
