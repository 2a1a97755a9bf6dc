//go:build linux

package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestBadUsageTouchesNothing(t *testing.T) {
	bad := writeFile(t, "bad.yaml", "steps:\n  - fault: kill\n    traget: leader\n")
	producer := writeFile(t, "producer.properties", "acks=1\n")
	for args, want := range map[string]string{
		"run leader-kil":                              `did you mean "leader-kill"?`,
		"run leader-kill " + bad:                      `bad.yaml:3: unknown key "traget"; did you mean "target"?`,
		"run --acks 2":                                "use 0, 1 or all",
		"run --min-isr 4":                             "more than the 3 replicas",
		"run --runtime podman":                        "use auto, docker or namespace",
		"run --kafka latest":                          "is not a version",
		"run --suite nighty":                          `did you mean "nightly"?`,
		"run --shard 3/2":                             "as in 2/4",
		"run --shard 2/2":                             "is empty",
		"run --frobnicate":                            "unknown flag",
		"run --runtime namespace --image x":           "needs a container engine",
		"run rolling-upgrade --to-config " + producer: "not --to-config",
		"matrix group-rebalance":                      "of the kind append",
		"check missing.jsonl":                         "no such file",
		"check " + bad:                                "bad.yaml:1",
		"report .":                                    "run.json",
		"show":                                        "accepts 1 arg",
		"up --brokers 500":                            "from 1 to 100",
		"inject kill --name nobody":                   "no lab named nobody is up",
		"drill":                                       "no default target",
		"drill --lab --steps portdrop":                `did you mean "port-drop"?`,
		"drill --lab --manual":                        "cannot go with --lab",
		"drill --bootstrap 127.0.0.1:1 --manual":      "needs --confirm-cluster-id",
		"drill --heal --inventory " + bad:             `bad.yaml:1: unknown key "steps"`,
		"explore --min-isr 4":                         "more than the 3 replicas",
		"explore --budget 0s":                         "above zero",
		"shrink .":                                    "run.json",
		"rnu":                                         "unknown command",
	} {
		dir := t.TempDir()
		p := start(t, inDir(dir, ackproof(strings.Fields(args)...))).wantExit(2)
		if made, _ := os.ReadDir(dir); !strings.Contains(p.stderr.String(), want) || p.stdout.String() != "" || len(made) > 0 {
			t.Errorf("%s: want %q, and it made %v and said:\n%s", args, want, made, p.output())
		}
	}
}

func TestHelpAndCompletion(t *testing.T) {
	for args, want := range map[string]string{
		"--help": "Exit codes", "version": "ackproof ", "list": "leader-isolate", "show disk-stall": "fault: disk-stall",
		"completion bash": "complete -o", "__complete run leader-i": "leader-isolate", "__complete run --suite n": "nightly",
	} {
		if got := start(t, ackproof(strings.Fields(args)...)).wantExit(0).stdout.String(); !strings.Contains(got, want) {
			t.Errorf("%s: no %q in:\n%s", args, want, got)
		}
	}
}
