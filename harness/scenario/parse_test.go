package scenario

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

func mustParse(t *testing.T, text string, overrides Overrides) *Scenario {
	t.Helper()
	s, err := Parse("mine.yaml", []byte(text), overrides)
	if err != nil {
		t.Fatal(err)
	}
	s.Text = nil
	return s
}

func mustLoad(t *testing.T, name string, overrides Overrides) *Scenario {
	t.Helper()
	s, err := Load(name, overrides)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// wantPrinted compares values with the way that they print, one space apart.
func wantPrinted(t *testing.T, want string, values ...any) {
	t.Helper()
	if got := strings.TrimSuffix(fmt.Sprintln(values...), "\n"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func sample(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/version1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestVersion1(t *testing.T) {
	s := mustParse(t, sample(t), Overrides{})
	wantPrinted(t, "4 true [a a b b] map[transaction.version:2] 45s",
		s.Cluster.Brokers, s.Cluster.Combined, s.Cluster.Racks, s.Cluster.Features, s.Patience)

	weak := s.Cases[0]
	wantPrinted(t, "sample-weak 1 false 512 [lost-write] [duplicate]",
		weak.Name, weak.Workload.Acks, weak.Workload.Idempotent(), weak.Workload.Size, weak.Expect, weak.Allow)
	wantPrinted(t, "map[flush.messages:1 min.insync.replicas:2 segment.ms:60000]",
		weak.Topic.Spec("t", s.Cluster).Config)

	strong := s.Cases[1]
	wantPrinted(t, "sample-strong all true []",
		strong.Name, strong.Workload.Acks, strong.Workload.Idempotent(), strong.Expect)
	topic := strong.Topic.Spec("t", s.Cluster)
	wantPrinted(t, "t [[1 2 3] [4 3 2]] 2 3 map[flush.messages:1 min.insync.replicas:2]",
		topic.Name, topic.Replicas, topic.Partitions, topic.Replication, topic.Config)

	wait := s.Steps[1]
	wantPrinted(t, "partition: 1, out-of-isr: broker-2 20s 15s", wait.Wait.Text, wait.Timeout, wait.AtMost)
	drop := s.Steps[2]
	wantPrinted(t, "&{{[cut]} 9092 both true} 2s", drop.Fault, drop.For)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := sample(t)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	describe := func(s *Scenario) string {
		return fmt.Sprint(s.Cluster, s.Cases[1], len(s.Steps), s.Steps[2].Fault, s.Steps[4].Sleep)
	}
	want := describe(mustParse(t, text, Overrides{}))
	otherCase := strings.NewReplacer("zstd", "ZSTD", "true", "True", "fault: drop", "fault: Drop")
	for name, variant := range map[string]string{
		"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
		"BOM":              "\ufeff" + text,
		"UTF-16":           string(wide),
		"trailing spaces":  strings.ReplaceAll(text, "\n", "  \n"),
		"no last newline":  strings.TrimSpace(text),
		"document markers": "---\n" + text + "---\n",
		"letter case":      otherCase.Replace(text),
		"spaced unit":      strings.Replace(text, "500ms", "500 ms", 1),
	} {
		if got := describe(mustParse(t, variant, Overrides{})); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	const steps = "\nsteps: [{fault: kill}]"
	for _, c := range []struct{ text, want string }{
		{"", "mine.yaml: the file is empty"},
		{"- kill", "mine.yaml:1: a scenario must be `key: value` pairs"},
		{"name: a\nclutser: {}" + steps, `mine.yaml:2: unknown key "clutser"; did you mean "cluster"?`},
		{"topic:\n  min_isr: 2" + steps, `mine.yaml:2: unknown key "min_isr" in topic; did you mean "min-isr"?`},
		{"topic:\n  min-isr: 4" + steps, "mine.yaml:2: min ISR 4 is more than the 3 replicas"},
		{"topic:\n  replication: 5" + steps, "mine.yaml:2: 5 replicas need as many brokers"},
		{"topic:\n\treplication: 2" + steps, "mine.yaml:2: not valid YAML"},
		{"topic: {replicas: [[1,1]]}" + steps, "mine.yaml:1: broker 1 is listed twice"},
		{"topic: {replicas: [1,2]}" + steps, "as in [[1, 2, 3]]"},
		{"name: a\nname: b" + steps, `mine.yaml:2: "name" is already set on line 1`},
		{"novelty: 1\nversion: 2" + steps, `mine.yaml:2: this ackproof reads scenario version 1, not "2"`},
		{"workload: {acks: 2}" + steps, "use one of: 0, 1, all"},
		{"workload: {rate: fast}" + steps, "write a whole number, from 0 to 10000000"},
		{"workload:" + steps, "mine.yaml:1: workload has no value"},
		{"expect: [lost-writes]" + steps, `did you mean "lost-write"?`},
		{"cluster: {brokers: 101}" + steps, "from 1 to 100"},
		{"cluster: {racks: [a]}" + steps, "give one for each of the 3 brokers"},
		{"name: a" + steps + "\n---\nname: b", "a second document"},
		{"name: a", "a scenario needs a list of steps"},

		{"workload:\n  acks: 1\n  idempotence: true" + steps, "mine.yaml:3: idempotence needs acks=all"},
		{"workload: {kind: transaction, acks: 1}" + steps, "needs acks=all"},
		{"cluster:\n  config:\n    listeners: x" + steps, "mine.yaml:3: the lab sets listeners itself"},
		{"cluster: {config: {ssl.key.password: hunter2}}" + steps, "remove ssl.key.password"},
		{"cluster: {features: {transactions.version: 0}}" + steps, `did you mean "transaction.version"?`},
		{"cases:\n- name: a\n- name: b\n  topic: {min-isr: 9}" + steps, "mine.yaml:4: min ISR 9"},
		{"cases:\n- name: a\n- name: a" + steps, "mine.yaml:3: each case needs a name of its own"},

		{"steps:\n- fault: kil", `mine.yaml:2: unknown fault "kil"; did you mean "kill"?`},
		{"steps:\n- kill: leader", "mine.yaml:2: write this step as `- fault: kill`"},
		{"steps:\n- fault: kill\n  target: laeder", `mine.yaml:3: unknown target "laeder"; did you mean "leader"?`},
		{"steps:\n- fault: kill\n  target: leader:3", "mine.yaml:3: the topic has no partition 3"},
		{"steps:\n- fault: kill\n  for: 5", "mine.yaml:3: for cannot be \"5\"; write a time with its unit"},
		{"steps:\n- fault: kill\n  port: 1", `mine.yaml:3: unknown key "port"`},
		{"steps:\n- fault: kill\n  wait: {isr: 1}", "this step is both fault and wait"},
		{"steps:\n- fault: elect\n  for: 1s", "takes no `for`"},
		{"steps:\n- fault: member-crash", "needs a workload of the kind group"},
		{"steps:\n- fault: reassign\n  to: [1, 9]", "mine.yaml:3: there is no broker 9"},
		{"steps:\n- {fault: kill, for: 1s}\n- heal: kill", `mine.yaml:3: no fault named "kill" is in force`},
		{"steps:\n- wait: {}", "this claims nothing"},
		{"steps:\n- assert: {acked: 5}", "use wait, with at-most"},

		{"cluster: {config: {replica.lag.tme.max.ms: 1}}" + steps, `did you mean "replica.lag.time.max.ms"?`},
		{"topic: {config: {flush.message: 1}}" + steps, `did you mean "flush.messages"?`},
		{"workload: {retries: 3, idempotence: true}" + steps, "must retry without limit"},
		{"workload: {kind: command, command: no-such-program}" + steps, "give a program on the PATH"},
		{"steps: [{wait: {error: NOT_ENOUGH_REPLICA}}]", `did you mean "NOT_ENOUGH_REPLICAS"?`},
		{"steps: [{fault: drop-reply, request: commit}]", "sends no commit request"},
		{"steps: [{fault: reassign, partition: 1, to: [1]}]", "no partition 1"},
		{"cases: [{name: a}, {name: b}]\nsteps: [{fault: drop-reply}]", "all cases but one untouched"},
		{"workload: {kind: java}\nsteps: [{fault: add-partitions}]", "takes one partition"},

		{"steps: [" + strings.Repeat("{sleep: 1s},", 1001) + "]", "a list takes 1000 items"},
		{strings.Repeat("#", maxFileSize+1), "at most 1 MiB"},
	} {
		_, err := Parse("mine.yaml", []byte(c.text), Overrides{})
		_, typed := errors.AsType[*Error](err)
		if !typed || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80q:\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestFlagsWin(t *testing.T) {
	const text = "topic: {min-isr: 3}\nworkload: {acks: -1, idempotence: true}\nsteps: [{sleep: 1s}]"
	c := mustParse(t, text, Overrides{Acks: "1", MinISR: 1}).Cases[0]
	if c.Workload.Acks != "1" || c.Workload.Idempotent() || c.Topic.MinISR != 1 || c.Name != "mine" {
		t.Errorf("got %+v", c)
	}
}

func TestDefaults(t *testing.T) {
	const text = "cluster: {brokers: 4}\ntopic: {partitions: 3}\nsteps: [{fault: disk-stall}, {wait: {isr: 2}}]"
	s := mustParse(t, text, Overrides{})
	wantPrinted(t, "[[1 2 3] [2 3 4] [3 4 1]]", s.Cases[0].Topic.Spec("t", s.Cluster).Replicas)
	if !s.Cluster.Disks || s.Cases[0].Topic.MinISR != 2 || s.Steps[1].Timeout != time.Minute {
		t.Errorf("got %+v", s)
	}
}

// settingLines returns the lines of a built-in scenario, except those that only describe it or its outcome.
func settingLines(t *testing.T, name string) []string {
	s := mustLoad(t, name, Overrides{})
	if s.Name != name || s.Description == "" {
		t.Fatalf("%s loads as %q: %q", name, s.Name, s.Description)
	}
	ignored := []string{"name", "description", "expect", "allow", "fixed", "needs-kafka"}
	return slices.DeleteFunc(strings.Split(string(s.Text), "\n"), func(line string) bool {
		key, _, _ := strings.Cut(line, ":")
		return slices.Contains(ignored, key)
	})
}

// A safe scenario shows which setting protects only if nothing else differs from its control.
func TestASafeScenarioDiffersFromItsControlByOneSetting(t *testing.T) {
	pairs := 0
	for _, name := range Builtins() {
		safeLines := settingLines(t, name)
		control, isSafe := strings.CutSuffix(name, "-safe")
		if !isSafe {
			continue
		}
		pairs++
		controlLines := settingLines(t, control)
		differences := 0
		for i := range max(len(safeLines), len(controlLines)) {
			if len(safeLines) != len(controlLines) || safeLines[i] != controlLines[i] {
				differences++
			}
		}
		safe := mustLoad(t, name, Overrides{}).Cases[0]
		if differences != 1 || safe.Allow != nil || safe.Expect != nil {
			t.Errorf("%s differs from its control in %d lines, or allows an anomaly", name, differences)
		}
	}
	if pairs != 14 {
		t.Errorf("there are %d pairs, want 14", pairs)
	}
}

func TestMatrixIsAnOrdinaryScenario(t *testing.T) {
	control := mustLoad(t, "min-isr1-disk-loss", Overrides{})
	matrix, err := control.Matrix([]string{"0", "all"}, []int{1, 2})
	if err != nil {
		t.Fatal(err)
	}
	last := matrix.Cases[3]
	wantPrinted(t, "matrix-min-isr1-disk-loss-acks-all-min-isr-2 2 all", last.Name, last.Topic.MinISR, last.Cell.Acks)
	if last.Expect != nil {
		t.Errorf("got %+v", last)
	}
	again := mustParse(t, string(matrix.Text), Overrides{})
	last.Cell = nil
	if !reflect.DeepEqual(again.Cases[3], last) || len(again.Steps) != len(control.Steps) {
		t.Errorf("its saved text reads as %+v", again.Cases[3])
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range Builtins() {
		text, _ := Read(name)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		s, err := Parse("fuzz.yaml", text, Overrides{})
		_, typed := errors.AsType[*Error](err)
		if !typed && (err != nil || len(s.Cases) == 0 || len(s.Steps) == 0) {
			t.Errorf("got %v and %+v", err, s)
		}
	})
}
