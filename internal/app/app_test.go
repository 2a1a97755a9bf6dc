package app

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
)

// want compares two values as they are printed.
func want(t *testing.T, got, wanted any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(wanted) {
		t.Errorf("got %v, want %v", got, wanted)
	}
}

func TestCheckNamesWhatToChange(t *testing.T) {
	for problem, spec := range map[string]Spec{
		"--id":                     {ID: "offset"},
		"not a regular expression": {Accepted: "("},
		"exactly one group":        {Processed: "(a)(b)"},
		"cannot name a topic":      {Output: "a b"},
		"--port":                   {Port: 65001},
		"needs {id}":               {Feed: "x"},
		"need --feed":              {Output: "out"},
		"not both":                 {Feed: "{id}", Output: "out", Processed: "(a)"},
		"needs --output":           {Feed: "{id}", Accepted: "(a)"},
		"another topic":            {Feed: "{id}", Output: "t", Topic: "t"},
		"<nil>":                    {Feed: "{id}", Output: "out", Accepted: "(a)", ID: "json:a"},
	} {
		spec.Command = []string{"sh"}
		if err := spec.Check(); !strings.Contains(fmt.Sprint(err), problem) {
			t.Errorf("got %v, want %q", err, problem)
		}
	}
}

func TestOnlyHarmlessArgumentsAreShown(t *testing.T) {
	for command, shown := range map[string]string{
		"app --brokers {bootstrap} --rate 50 -X acks=1": "app --brokers {bootstrap} --rate 50 -X acks=1",
		"app hunter22 --login=hunter22 -phunter22":      "app [masked] --login=[masked] [masked]",
		"app --password 1234 --token=1234":              "app --password [masked] --token=[masked]",
		"app --password --hunter --secret hun=ter -v":   "app --password [masked] --secret [masked] -v",
	} {
		want(t, strings.Join((&Spec{Command: strings.Fields(command)}).shownCommand(), " "), shown)
	}
}

// readOutput returns the saved lines and the accepted IDs.
func readOutput(printed string) (lines, ids []string) {
	newOutput(&Spec{Command: []string{"app", "hunter22"}, Accepted: `took (\w+)`}, Env{
		Now:     func() time.Duration { return 0 },
		Observe: func(o capture.Observation) { ids = append(ids, o.Accepted.ID) },
		Log:     func(_ time.Duration, line string) { lines = append(lines, line) },
	}).read(strings.NewReader(printed))
	return lines, ids
}

func TestSecretsAreTakenOutOfTheOutput(t *testing.T) {
	t.Setenv("MYSQL_PWD", "swordfish")
	t.Setenv("APP_SECRET", "first-half\nsecond-half")
	t.Setenv("PWD", "/the/folder")
	lines, _ := readOutput("a hunter22\nb swordfish\nc first-half\nsecond-half\nd password=x y\n/the/folder\n" +
		"-----BEGIN X-----\nTUlJRQ\nQUJD==\n-----END X-----\nready\n")
	want(t, strings.Join(lines, "|"), "a [masked]|b [masked]|c [masked]|[masked]|d [masked]|/the/folder|"+
		"[masked]|[masked]|[masked]|-----END X-----|ready")
}

func TestAnIDThatAKillMayHaveCutIsNotTaken(t *testing.T) {
	_, ids := readOutput("took \x1b[1m10\x1b[0m\r\ntook 11 took 12\ntook 13 took 1")
	want(t, ids, "[10 11 12 13]")
}

func TestTheNamesOfAFedRecord(t *testing.T) {
	names := (&Spec{Feed: `{"o":"order-{id}","n":{id}}`}).FedNames()
	for name, number := range map[string]string{
		"42": "42", "order-42": "42", `{"o":"order-42","n":42}`: "42",
		`{"o":"order-42","n":43}`: "", "order-": "", "order-4x": "", "": "",
	} {
		got, _ := names.Number(name)
		want(t, name+" is "+got, name+" is "+number)
	}
}

func TestProgressWaitsForAcceptedRecordsUntilItIsQuiet(t *testing.T) {
	now := time.Second
	p := NewProgress(&Spec{Accepted: "(.)"}, "t", func() time.Duration { return now })
	p.Observe(capture.Observation{Produce: &capture.Produce{Records: capture.Records{IDs: []string{"a"}}}})
	p.Observe(capture.Observation{Accepted: &capture.Line{ID: "a"}})
	p.Observe(capture.Observation{Accepted: &capture.Line{ID: "b"}})
	until, late := p.StopAccepting(), &capture.Line{ID: "c"}
	p.Observe(capture.Observation{Accepted: late})
	want(t, late.Time > until, true)
	now += QuietTime
	want(t, p.Unfinished(true), "it had not delivered 1 accepted record")
	now += QuietTime
	want(t, p.Unfinished(false), nil)
}

func TestProgressWaitsForAFedRecordUntilItIsCommittedPast(t *testing.T) {
	now, acked := time.Second, capture.Attempt{Connection: 1, Outcome: history.Acked}
	p := NewProgress(&Spec{Feed: "{id}", Processed: "(.)"}, "t", func() time.Duration { return now })
	p.Observe(capture.Observation{Connection: &capture.Connection{ID: 1, Harness: true}})
	p.Observe(capture.Observation{Produce: &capture.Produce{
		Attempt: acked, Records: capture.Records{Digests: []uint64{1, 2}, IDs: []string{"1", "2"}},
	}})
	p.Observe(capture.Observation{Processed: &capture.Line{ID: "2"}})
	now += QuietTime
	want(t, p.Unfinished(false), "it had not processed 1 fed record")
	p.Observe(capture.Observation{Commit: &capture.Commit{Attempt: acked, Offset: 2}})
	want(t, p.Unfinished(false), nil)
}
