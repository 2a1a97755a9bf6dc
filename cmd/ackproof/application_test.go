package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/harness/search"
	"github.com/ackproof/ackproof/reports"
)

func (f *fixture) runLine(line string) outcome { return f.run(strings.Fields(line)...) }

func TestFaultsOnTheApplicationAreProvenAndHealedInOrder(t *testing.T) {
	for name, pair := range map[string][]string{
		"app-kill":  {"kill application", "restart application"},
		"app-pause": {"pause application", "resume application"},
	} {
		onFakeClock(t, func(f *fixture) {
			faults := f.runLine("run " + name + " --seed 1 --json -- true").want(0).result().Scenarios[0].Faults
			faults = slices.DeleteFunc(faults, func(fault reports.Fault) bool { return fault.Kind != name })
			got := f.bed.Log(pair[0], pair[1], "drain")
			if want := append(slices.Repeat(pair, len(faults)), "drain"); len(faults) == 0 || !slices.Equal(got, want) {
				f.Errorf("the actions were %q, want %q", got, want)
			}
			for _, fault := range faults {
				if !fault.Proven || fault.HealProof != "the application makes requests again" {
					f.Errorf("the fault is %+v", fault)
				}
			}
		})
	}
}

func TestAFaultOnTheApplicationThatFailsIsInconclusive(t *testing.T) {
	for action, name := range map[string]string{
		"kill application": "app-kill", "restart application": "app-kill", "start-application": "app-kill",
		"pause application": "app-pause", "resume application": "app-pause",
	} {
		onFakeClock(t, func(f *fixture) {
			f.bed.Errors = map[string]error{action: errScripted}
			f.runLine("run " + name + " --seed 1 -- true").want(exitInconclusive)
		})
	}
}

func TestAnApplicationThatExitsEarlyShowsItsOutputAndLittleElse(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.Setenv("GITHUB_STEP_SUMMARY", "summary.md")
		f.bed.Errors = map[string]error{"start-workload": errors.New(
			"the application exited with code 1; its output ends with:\n    Traceback:\n      <line 3>\n    KeyError")}
		got := f.runLine("run leader-kill --seed 1 --out out -- true").want(exitInconclusive, "exited with code 1",
			"     output  Traceback:\n               <line 3>\n             KeyError\n")
		if strings.Count(got.stdout, "KeyError") != 1 || strings.Contains(got.stdout, " reason ") {
			f.Errorf("the output is buried:\n%s", got.stdout)
		}
		for file, want := range map[string]string{
			"out/report.html": "<pre>Traceback:\n  &lt;line 3&gt;\nKeyError\n</pre>", "summary.md": "KeyError",
		} {
			if saved, _ := os.ReadFile(file); !strings.Contains(string(saved), want) {
				f.Errorf("%s lacks %q", file, want)
			}
		}
	})
}

func TestAScenarioThatDoesNotFitTheApplicationIsSkipped(t *testing.T) {
	commits := writeFile(t, "commits.yaml", "version: 1\nname: commits\nworkload: {kind: group}\n"+
		"steps:\n  - {fault: drop-reply, request: offset-commit}\n")
	needs := map[string]string{"late-end-txn-safe": "uses transactions", commits: "has a consumer group"}
	for name, need := range needs {
		onFakeClock(t, func(f *fixture) {
			f.bed.ApplicationOnlyProduces = true
			run := f.run("run", name, "leader-kill", "--seed", "1", "--json", "--", "true").want(0).result().Scenarios
			if got := strings.Join(slices.Concat(run[0].Reasons, run[1].Reasons), " "); !strings.Contains(got, need) {
				f.Errorf("the reasons are %q, want %q", got, need)
			}
		})
	}
}

func TestAControlDoesNotExcuseTheApplicationsLoss(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.bed.LostWrites = 1
		run := f.runLine("run acks1-isolated-leader --seed 1 --json -- true").want(exitFail).result().Scenarios[0]
		if len(run.Expect) > 0 || run.Anomalies["lost-write"] != 1 {
			f.Errorf("it expects %v, and found %v", run.Expect, run.Anomalies)
		}
	})
}

func TestPlanStartsNoApplication(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.runLine("run app-kill --plan -- true").want(0, "app-kill")
		f.runLine("run --suite core --plan -- true").want(0)
		f.wantActions("start", 0)
	})
}

func TestASuiteRunsTheApplicationInEveryScenario(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.bed.Errors = map[string]error{"start-application": errScripted}
		runs := f.runLine("run --suite core --seed 1 --json -- true").want(exitInconclusive).result().Scenarios
		f.wantActions("start-workload", 0)
		if !slices.ContainsFunc(runs, func(run reports.Entry) bool { return run.Name == "app-kill" }) {
			f.Error("the suite lacks app-kill")
		}
	})
}

func TestTheTrendTakesRunsOfAnApplication(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.runLine("run app-kill --seed 1 --out nights/1 -- true").want(0)
		f.runLine("run app-kill --seed 2 --out nights/2 -- true").want(0)
		f.runLine("trend nights").want(0, "app-kill")
	})
}

func TestCompareTakesAnApplication(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.runLine("compare leader-kill --kafka 4.3.1 --to 4.4.0 --repeat 3 --seed 1 -- true").want(0, "GO")
		f.wantActions("start-application", 6)
	})
}

func TestExploreAndShrinkSaveNoSecretOfTheApplication(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.bed.LostWrites = 1
		const command = " -- true --password hunter22"
		const explore = "explore --seed 1 --faults 2 --fail-fast --out found --json"
		result := f.runLine(explore + command).want(exitFail).result()
		shrink := "shrink found/" + result.Scenarios[0].Name + " --runtime auto --repeat 1 --out small"
		f.runLine(shrink).want(exitUsage, "fill them in")
		f.runLine(shrink + command).want(0)
		f.wantFiles("small/" + search.ShrunkFile)
		must(f.T, filepath.WalkDir(".", func(path string, _ os.DirEntry, err error) error {
			if saved, _ := os.ReadFile(path); strings.Contains(string(saved), "hunter22") {
				f.Errorf("%s holds the password", path)
			}
			return err
		}))
	})
}

func TestUpJudgesAnApplicationAfterDown(t *testing.T) {
	f := newFixture(t)
	f.usePrivateSockets()
	printed, stdout := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		defer stdout.Close() //nolint:errcheck // Closing a pipe cannot fail.
		exited <- f.newCLI(stdout, t.Output()).execute(f.ctx, strings.Fields("up --out out -- true"))
	}()
	_, err := bufio.NewReader(printed).ReadString('\n')
	must(t, err)
	go io.Copy(io.Discard, printed) //nolint:errcheck // It ends when up does.
	f.runLine("inject app-kill --for 20ms").want(0, "took hold: yes", "healed:    yes")
	f.runLine("down").want(0)
	if code := <-exited; code != 0 {
		t.Errorf("up exited with %d", code)
	}
	f.wantActions("restart application", 1)
	f.wantFiles("out/result.json")
}

func TestUsageErrorsOfAnApplication(t *testing.T) {
	for line, phrase := range map[string]string{
		"run app-kill":                                 "after --",
		"run leader-kill --":                           "no command",
		"run leader-kill -- ./absent":                  "cannot be run",
		"run leader-kill --id key":                     "--id is for an application",
		"run leader-kill --acks 1 -- true":             "--acks cannot change",
		"run leader-kill --id offset -- true":          "is unknown",
		"run leader-kill --accepted x -- true":         "exactly one group",
		"run leader-kill --processed (x) -- true":      "need --feed",
		"run leader-kill --feed x -- true":             "needs {id}",
		"run leader-kill --topic a/b -- true":          "cannot name a topic",
		"run leader-kill --port 70000 -- true":         "--port takes",
		"run group-rebalance -- true":                  "use app-kill",
		"explore --feed {id}":                          "--feed is for an application",
		"compare leader-kill --to 4.4.0 --output done": "--output is for an application",
		"up --json": "give its command after --",
	} {
		t.Run(line, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				f.runLine(line).want(exitUsage, phrase)
				f.wantActions("open-lab", 0)
			})
		})
	}
}
