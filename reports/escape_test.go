package reports_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

const (
	markup            = `</script><img id=injected src=x> ]]> & "q" [a](http://b) | *c* @d ` + "`e`"
	markupAndControls = markup + "\n# \x1b[2J\x00\u009b\u202e\xff"
)

// withUserText puts words wherever a run holds text that a user or a broker chose.
func withUserText(words string) script {
	return named(words).with(losing).with(func(s *script) {
		s.Description, s.Kafka, s.Tool, s.faultText, s.Workload.Client = words, words, words, words, words
		s.Nodes[1].Name, s.Nodes[0].Config = "b"+markup[:30], map[string]string{words: words}
		s.Replay, s.LabSettings, s.Cell = []string{"ackproof", words}, []string{words}, &history.Cell{Fault: words,
			Acks: words}
		s.Plan = &history.Plan{Suite: words, Entries: []string{words}, RepeatOf: words}
		s.more = func(r *history.Recorder) {
			r.Event(history.Event{Time: 9500 * ms, Phase: words})
			r.Event(history.Event{Doubt: words})
			r.Event(history.Event{Assertion: &history.Assertion{Claim: words, Held: true, Observed: words}})
			r.FailedAttempt(history.FailedAttempt{Time: 4000 * ms, Error: words})
			r.Log("broker-1", 7000*ms, "INFO [Log partition=orders-0, dir=/d] Truncating to offset 180 "+words)
		}
	})
}

var markdownEscape = regexp.MustCompile(`\\.`)

var controlCharacter = regexp.MustCompile(`[\x00-\x09\x0b-\x1f\x7f-\x9f\x{202e}]`)

func TestControlCharactersReachNoReport(t *testing.T) {
	result := merged(t, withUserText(markupAndControls))
	var colored, trend strings.Builder
	result.Print(&colored, true)
	trendOf(t, result).Print(&trend)
	for name, text := range map[string]string{
		"screen": printed(result), "headline": result.Scenarios[0].Headline(), "trend": trend.String(),
		"colored screen": regexp.MustCompile(`\x1b\[[0-9;]+m`).ReplaceAllString(colored.String(), ""),
		"summary.md":     read(t, saved(t, result, "summary.md")), "junit.xml": read(t, saved(t, result, "junit.xml")),
	} {
		if found := controlCharacter.FindString(text); found != "" || strings.Contains(text, "\n# ") {
			t.Errorf("the %s has %q:\n%q", name, found, text)
		}
	}
}

func TestMarkupStaysText(t *testing.T) {
	result := merged(t, withUserText(markup))
	if test := ingest(t, result).Tests[0]; test.Name != markup {
		t.Errorf("JUnit reads the name %q", test.Name)
	}
	wantText(t, read(t, saved(t, result, "report.html")), "not: <img", "&lt;img id=injected")
	for line := range strings.Lines(read(t, saved(t, result, "summary.md"))) {
		prose, _, _ := strings.Cut(line, " `` ") // What follows is a log line in a code span.
		if !strings.HasPrefix(line, "    cd ") {
			wantText(t, markdownEscape.ReplaceAllString(prose, ""),
				"not: <", "not: [", "not: `", "not: *c", "not: @", "not: ://", "not: ) |  *")
		}
	}
}

func TestSecretsAreMasked(t *testing.T) {
	secrets := map[string]string{
		"ssl.keystore.password": "hunter2", "listener.name.x.plain.sasl.jaas.config": "hunter2",
		"ssl.keystore.key":     "hunter2",
		"basic.auth.user.info": "me:hunter2", "registry.url": "https://me:hunter2@host",
		"options": "user=me Password=hunter2", "auth-token": "hunter2",
	}
	result := merged(t, named("a").with(func(s *script) {
		s.Nodes[0].Config, s.Topics[0].Config, s.Workload.Settings = secrets, secrets, secrets
		s.Nodes[1].Config = map[string]string{"delegation.token.expiry.time.ms": "86400000"}
		s.Given = []history.Setting{
			{Key: "ssl.key.password", Value: "hunter2", AtStart: "hunter2", AtEnd: "hunter2", Status: history.Replaced},
		}
		s.Changed = []history.Change{{Key: "ssl.key.password", Before: "hunter2", After: "hunter22"}}
		s.LabSettings = []string{"-Djavax.net.ssl.keyStorePassword=hunter2"}
	}))
	for _, file := range []string{"report.html", "result.json", "summary.md", "junit.xml"} {
		wantText(t, read(t, saved(t, result, file)), "not: hunter2")
	}
	wantText(t, read(t, saved(t, result, "report.html")), "ssl.keystore.password=[masked]", "ssl.key.password=[masked]",
		"not in force: ssl.key.password.", "delegation.token.expiry.time.ms=86400000")
}

func TestTheSummaryFitsAStepSummary(t *testing.T) {
	t.Parallel()
	entries := load(t, saveAll(t, named("doubts").with(unproven), named("breaks").with(losing)))
	many := make([]reports.Entry, 3000)
	for i := range many {
		many[i] = entries[0]
		many[i].Name = fmt.Sprint("doubts-", i)
	}
	var summary strings.Builder
	must(t, reports.Merge(append(many, entries[1])).WriteMarkdown(&summary))
	if summary.Len() > 512<<10 {
		t.Errorf("%d bytes", summary.Len())
	}
	wantText(t, summary.String(), "1 failed, 3000 inconclusive", "breaks: lost 20 of 800", "left out for size")
}
