package compare

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/decision"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports"
)

func line(key, value string, status history.SettingStatus) history.Setting {
	return history.Setting{Key: key, Value: value, Status: status, For: []string{"broker", "controller"}}
}

func sideWith(side string, lines ...history.Setting) []decision.Run {
	for i := range lines {
		lines[i].File = side + ".properties"
	}
	return each(runsOf(side, 8, 9, 10), func(r *decision.Run) { r.Settings = lines })
}

func TestAChangeThatWasNotTriedIsInconclusive(t *testing.T) {
	type lines = []history.Setting
	threads := func(value string) history.Setting { return line("num.io.threads", value, history.Applied) }
	dirs := func(value string) history.Setting { return line("log.dirs", value, history.Replaced) }
	password := line("ssl.key.password", text.Mask, history.Replaced)
	rotated := password
	rotated.Differs = true
	onTopic := func(value string, status history.SettingStatus) history.Setting {
		return history.Setting{Key: "min.insync.replicas", Value: value, Status: status, For: []string{"topic"}}
	}
	first, later := onTopic("2", history.Applied), onTopic("2", history.Overridden)
	uneven := threads("4")
	uneven.Uneven = true
	for name, c := range map[string]struct {
		before, after lines
		edits         int
		decision      string
	}{
		"nothing":                 {lines{dirs("/a"), password}, lines{password, dirs("/a")}, 0, decision.Go},
		"an applied key":          {lines{threads("4"), dirs("/a")}, lines{threads("8"), dirs("/a")}, 1, decision.Go},
		"an applied key is added": {nil, lines{threads("8")}, 1, decision.Go},
		"a replaced key": {
			lines{dirs("/a"), threads("4")}, lines{dirs("/b"), threads("8")}, 2, decision.Inconclusive,
		},
		"a replaced key is added": {nil, lines{dirs("/b")}, 1, decision.Inconclusive},
		"a replaced key is gone":  {lines{dirs("/a")}, nil, 1, decision.Inconclusive},
		"a key is emptied":        {lines{dirs("/a")}, lines{dirs("")}, 1, decision.Inconclusive},
		"another line wins": {
			lines{dirs("/a"), dirs("/b")}, lines{dirs("/b"), dirs("/a")}, 1, decision.Inconclusive,
		},
		"a secret":                   {lines{rotated}, lines{rotated}, 1, decision.Inconclusive},
		"a second topic loses a key": {lines{first, later}, lines{first}, 1, decision.Inconclusive},
		"a third topic gains a key":  {lines{first, later}, lines{first, later, later}, 1, decision.Inconclusive},
		"only the first topic changes": {
			lines{first, later}, lines{onTopic("3", history.Applied), later}, 1, decision.Go,
		},
		"one node loses a key": {lines{uneven}, lines{uneven}, 1, decision.Inconclusive},
		"a misspelt key": {
			lines{threads("4")}, lines{line("num.io.thread", "4", history.UnknownKey)}, 2, decision.Inconclusive,
		},
		"an overridden key": {
			lines{threads("4")}, lines{line("num.io.threads", "8", history.Overridden)}, 1, decision.Inconclusive,
		},
		"a part is not read": {
			nil, lines{{Status: history.Unread, Why: "a mounted file"}}, 1, decision.Inconclusive,
		},
	} {
		got := decide(slices.Concat(sideWith("before", c.before...), sideWith("after", c.after...)), nil)
		if got.Decision != c.decision || len(got.Edits) != c.edits {
			t.Errorf("%s: got %s with %+v", name, got.Decision, got.Edits)
		}
		if result := got.Apply(reports.Result{}); reason.Has(result.Why,
			reason.ChangeNotTried) != (c.decision == decision.Inconclusive) {
			t.Errorf("%s: the result's reasons are %+v", name, result.Why)
		}
	}
}

func TestOneScenarioIsEnoughToTryAChange(t *testing.T) {
	sides := func(scenario string, status history.SettingStatus) []decision.Run {
		both := slices.Concat(sideWith("before", line("acks", "1", status)),
			sideWith("after", line("acks", "all", status)))
		return each(both, func(r *decision.Run) { r.Scenario = scenario })
	}
	all := slices.Concat(sides("a", history.Overridden), sides("b", history.Applied), sides("c", history.Overridden))
	if got := decide(all, nil); got.Decision != decision.Go || len(got.Edits) != 1 {
		t.Errorf("got %s with %+v", got.Decision, got.Edits)
	}
}

func TestAFailureOutranksAChangeThatWasNotTried(t *testing.T) {
	after := withLast(sideWith("after", line("log.dirs", "/b", history.Replaced)), checker.Fail)
	if got := decide(slices.Concat(sideWith("before"), after), nil); got.Decision != decision.NoGo ||
		len(got.Edits) != 1 {
		t.Errorf("got %s with %+v", got.Decision, got.Edits)
	}
}

// The pins are in the clear, as an earlier release saved them.
func TestEveryPageGivesTheDateTheFilesAndTheRisks(t *testing.T) {
	const protocols = "listener.security.protocol.map"
	before := sideWith("before", line(protocols, "EDGE:ssl", history.Replaced), line("door.pin", "xyzzy1",
		history.UnknownKey))
	after := sideWith("after", line(protocols, "EDGE:TLS", history.Replaced), line("door.pin", "xyzzy2",
		history.UnknownKey))
	before[1].Started = time.Date(2031, 5, 6, 7, 8, 0, 0, time.UTC)
	comparison, dir := decide(slices.Concat(before, after), nil), t.TempDir()
	if err := comparison.Save(dir); err != nil {
		t.Fatal(err)
	}
	var terminal strings.Builder
	comparison.Print(&terminal)
	pages := []string{terminal.String()}
	for _, name := range Files() {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, strings.ReplaceAll(string(content), `\`, ""))
	}
	for _, page := range pages {
		page = strings.Join(strings.Fields(page), " ")
		for _, want := range []string{
			"2031-05-06", "before.properties", "after.properties", "unable to connect", "Kafka would refuse TLS",
			"door.pin",
		} {
			if !strings.Contains(page, want) {
				t.Errorf("no %q in %s", want, page)
			}
		}
		if strings.Contains(page, "xyzzy") {
			t.Errorf("a secret is in %s", page)
		}
	}
}
