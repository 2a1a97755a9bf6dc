package main

import (
	"net"
	"os"
	"regexp"
	"strings"
	"testing"
)

// libraryText matches the errors of Go, cobra and pflag.
var libraryText = regexp.MustCompile(`\b(open|stat|lstat|read|mkdir|readdirent|fdopendir) \S+: |strconv\.|time: |` +
	`invalid (argument|syntax)|unknown (flag|shorthand|command)|arg\(s\)|flag needs|bad flag syntax|\s(json|yaml): `)

func TestBadUsageIsExplainedAndTouchesNothing(t *testing.T) {
	// No case may connect to this listener, which stands for an existing cluster.
	cluster, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer cluster.Close()
	placeholders := strings.NewReplacer(
		"BAD", writeFile(t, "bad.yaml", "steps:\n  - fault: kill\n    traget: leader\n"),
		"PRODUCER", writeFile(t, "producer.properties", "acks=1\n"),
		"FOLDER", t.TempDir(),
		"CLUSTER", cluster.Addr().String(),
	)
	for _, c := range []struct{ args, want string }{
		{"rnu", `there is no command "rnu"; did you mean "run"?`},
		{"frobnicate --json", "see `ackproof --help`"},
		{"--frobnicate", "ackproof has no flag --frobnicate"},
		{"run --frobnicate", "run has no flag --frobnicate; see `ackproof run --help`"},
		{"run --sead 1", `did you mean "--seed"?`},
		{"run -x", "run has no flag -x"},
		{"run ---seed", "is not a flag"},
		{"run --seed", "--seed needs a value"},
		{"run --seed x", `--seed cannot be "x"; write a whole number`},
		{"run --strict=maybe", "=true or =false"},
		{"run --feature x", "NAME=LEVEL"},
		{"matrix --min-isr 1,x", "as in 1,2"},
		{`matrix --acks "1`, "no quotes"},
		{"explore --budget x", `--budget cannot be "x"; write a time with its unit`},
		{"show", "show needs an argument"},
		{"show a b", "show cannot take 2 arguments"},
		{"list a", `list takes no argument, so it cannot use "a"`},
		{"agent a", "agent takes no argument"},
		{"watchdog a", "watchdog cannot take 1 argument"},
		{"janitor", "janitor needs an argument"},

		{"run leader-kil", `did you mean "leader-kill"?`},
		{"run leader-kill BAD", `bad.yaml:3: unknown key "traget"; did you mean "target"?`},
		{"run --acks 2", "use 0, 1 or all"},
		{"run --min-isr 0", "1 or more"},
		{"run --min-isr 4", "more than the 3 replicas"},
		{"run --parallel 0", "1 to 64"},
		{"run --parallel 2 --port 9092 -- true", "remove --parallel"},
		{"run --parallel 2 --timed", "remove --parallel"},
		{"run --soak 0s", "above zero"},
		{"run rolling-upgrade --soak 1h", "remove --soak"},
		{"run --repeat 0", "1 to 1000"},
		{"run --runtime podman", "use auto, docker or namespace"},
		{"run --kafka latest", "is not a version"},
		{"run --suite nighty", `did you mean "nightly"?`},
		{"run --shard 3/2", "as in 2/4"},
		{"run --shard 2/2", "is empty"},
		{"run --runtime namespace --image x", "needs a container engine"},
		{"run leader-kill --to 4.4.0", "a scenario that upgrades"},
		{"run rolling-upgrade --to-config PRODUCER", "not --to-config"},
		{"matrix group-rebalance", "of the kind append"},
		{"compare", "say what the other side is"},
		{"explore --min-isr 4", "more than the 3 replicas"},
		{"explore --budget 0s", "above zero"},
		{"explore --faults 101", "1 to 100"},
		{"shrink . --tries 0", "above zero"},
		{"check BAD", "bad.yaml:1"},
		{"check a b", "takes one history"},
		{"check a --format csv", "use exchange or verifiable"},
		{"lint", "either files or --bootstrap"},
		{"lint --bootstrap nohost", "takes HOST:PORT"},
		{"import --bootstrap CLUSTER", "needs --out"},
		{"up --brokers 500", "from 1 to 100"},
		{"up --name a/b", "--name takes"},
		{"inject kill --name nobody", "no lab named nobody is up"},
		{"inject kill --for 0s", "above zero"},
		{"down", "no lab named default is up"},
		{"drill", "no default target"},
		{"drill --lab --steps portdrop", `did you mean "port-drop"?`},
		{"drill --lab --hold x", "--hold"},
		{"drill --lab --budget x", "--budget"},
		{"drill --namespace kafka --selector app=kafka", "name one with --kube-context"},
		{"drill --kube-context prod --namespace kafka", "--selector"},
		{"drill --kube-context prod --compose-project kafka", "cannot go with --compose-project"},
		{"drill --compose-project kafka --manual", "cannot go with --manual"},
		{"drill --lab --manual", "cannot go with --lab"},
		{"drill --bootstrap CLUSTER --manual", "needs --confirm-cluster-id"},
		{"drill --bootstrap CLUSTER --init --plan", "only one of"},
		{"drill --heal --inventory BAD", `bad.yaml:1: unknown key "steps"`},

		{"run nope.yaml", "no such scenario or file"},
		{"run FOLDER", "give a scenario file"},
		{"run --config nope", "nope"},
		{"run --kafka-home nope", "nope"},
		{"run --out BAD", "cannot be the output folder"},
		{"run --out BAD/below", "cannot be the output folder"},
		{"compare --to-config nope", "nope"},
		{"check nope", "nope: cannot be read: it does not exist; check the path"},
		{"check FOLDER", "run.json"},
		{"check --format verifiable nope", "nope"},
		{"check --format verifiable FOLDER", "cannot be read"},
		{"export nope", "it does not exist"},
		{"report .", "run.json"},
		{"report nope", "nope"},
		{"report BAD", "bad.yaml"},
		{"shrink .", "run.json"},
		{"shrink nope", "nope"},
		{"trend nope", "nope"},
		{"trend FOLDER", "result.json"},
		{"lint nope", "nope: cannot be read: it does not exist; check the path"},
		{"lint --bootstrap CLUSTER --command-config nope", "nope"},
		{"lint --bootstrap CLUSTER --command-config FOLDER", "it is a folder; name a file"},
		{"import --bootstrap CLUSTER --out BAD", "bad.yaml: a file is where a folder should be"},
		{"drill --heal --inventory nope", "`ackproof drill --init` drafts one"},
		{"drill --heal --inventory FOLDER", "`ackproof drill --init` drafts one"},
	} {
		t.Run(c.args, func(t *testing.T) {
			f := newFixture(t)
			f.usePrivateSockets()
			got := f.run(strings.Fields(placeholders.Replace(c.args))...).want(exitUsage, c.want)
			if libraryText.MatchString(got.stderr) {
				t.Errorf("the message has a library's text: %s", got.stderr)
			}
			made, err := os.ReadDir(".")
			must(t, err)
			if got.stdout != "" || len(made) > 0 || len(f.bed.Log()) > 0 {
				t.Errorf("it printed %q, made %v and did %q", got.stdout, made, f.bed.Log())
			}
		})
	}
}

func TestHelpListsAndCompletion(t *testing.T) {
	for args, phrases := range map[string][]string{
		"--help":                    {"Exit codes", "  129  ", "  130  ", "  141  ", "  143  "},
		"help drill":                {"--confirm-cluster-id"},
		"version":                   {"ackproof "},
		"list":                      {"leader-isolate", "lone-leader-loses-disk"},
		"list --suite nightly":      {"leader-kill"},
		"show disk-stall":           {"fault: disk-stall"},
		"completion bash":           {"complete -o"},
		"__complete run leader-i":   {"leader-isolate"},
		"__complete show lone":      {"lone-leader-loses-disk"},
		"__complete run --suite ni": {"nightly"},
	} {
		got := newFixture(t).run(strings.Fields(args)...).want(0)
		for _, phrase := range phrases {
			if !strings.Contains(got.stdout, phrase) {
				t.Errorf("%s: no %q in:\n%s", args, phrase, got.stdout)
			}
		}
	}
	newFixture(t).run("help", "rnu").want(0, `did you mean "run"?`)
}
