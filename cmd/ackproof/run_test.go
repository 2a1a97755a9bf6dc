package main

import (
	"os"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness/search"
)

func TestARunPassesAndSavesItsReports(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.Setenv("GITHUB_STEP_SUMMARY", "summary.md")
		f.runSeeded("run", "leader-kill").want(0, "Saved in ackproof-out/")
		f.wantFiles("ackproof-out/*/report.html", "ackproof-out/*/leader-kill/run.json", "summary.md")
		f.wantActions("kill", 1)
		f.wantActions("close", 1)
	})
}

func TestALostWriteFailsAndJSONIsTheSavedResult(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.bed.LostWrites = 1
		got := f.run("run", "leader-kill", "--seed", "7", "--out", "out", "--json").want(exitFail)
		saved, err := os.ReadFile("out/result.json")
		must(f.T, err)
		if got.stdout != string(saved) {
			f.Errorf("standard output is not result.json:\n%s", got.stdout)
		}
		if result := got.result(); result.Verdict != checker.Fail || result.Scenarios[0].Seed != 7 {
			f.Errorf("the verdict is %s, and the seed is %d", result.Verdict, result.Scenarios[0].Seed)
		}
	})
}

func TestTroubleOfTheHarnessIsNeitherAPassNorAFailure(t *testing.T) {
	for action, code := range map[string]int{
		"start":      exitInconclusive,
		"final-read": exitInconclusive,
		"close":      exitLeftovers,
	} {
		onFakeClock(t, func(f *fixture) {
			f.bed.Errors = map[string]error{action: errScripted}
			f.runSeeded("run", "leader-kill").want(code, errScripted.Error())
		})
	}
}

func TestMatrixRunsEveryPairOnOneCluster(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		result := f.runSeeded("matrix", "leader-kill", "--acks", "1,-1", "--min-isr", "2", "--json").want(0).result()
		if len(result.Scenarios) != 2 {
			f.Errorf("there were %d runs, want 2", len(result.Scenarios))
		}
		f.wantActions("kill", 1)
	})
}

func TestCompareRefusesASideThatLosesWrites(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.bed.OnAction = func(action string) {
			if action == "open-lab" && len(f.bed.Log("open-lab")) == 2 {
				f.bed.LostWrites = 1
			}
		}
		f.runSeeded("compare", "leader-kill", "--kafka", "4.3.1", "--to", "4.4.0", "--repeat", "1", "--out", "out").
			want(exitFail, "NO-GO")
		f.wantFiles("out/compare.html")
	})
}

func TestExploreFindsAFailureAndShrinkCutsItDown(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.bed.LostWrites = 1
		explore := strings.Fields("explore --seed 1 --faults 2 --fail-fast --out found --json")
		result := f.run(explore...).want(exitFail).result()
		failed := "found/" + result.Scenarios[0].Name
		f.run("shrink", failed, "--runtime", "auto", "--repeat", "1", "--out", "small").want(0)
		f.wantFiles("small/" + search.ShrunkFile)
	})
}

func TestShrinkRefusesASoak(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.bed.LostWrites = 1
		f.runSeeded("run", "leader-kill", "--soak", "10s", "--out", "out").want(exitFail)
		f.run("shrink", "out/leader-kill", "--runtime", "auto", "--out", "small").want(exitUsage, "is a soak")
	})
}

func TestASchedulesDescriptionNamesTheConfigAfterAFlagWithoutAValue(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		must(f.T, os.WriteFile("server.properties", []byte("min.insync.replicas=2\n"), 0o644))
		f.runSeeded("explore", "--budget", "1s", "--tiered", "--config", "server.properties", "--out", "found")
		schedule, err := os.ReadFile("found/schedules/schedule-1.yaml")
		if err != nil || !strings.Contains(string(schedule), "server.properties") {
			f.Errorf("got\n%s(%v)", schedule, err)
		}
	})
}

func TestExploreTakesAnyCommandForAnApplication(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.run("explore", "--acks", "1", "--", "demo").want(exitUsage, "--acks cannot change an application")
	})
}

func TestShrinkReportsTheLeftoversOfATrial(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.bed.LostWrites = 1
		f.runSeeded("explore", "--faults", "2", "--fail-fast", "--out", "found").want(exitFail)
		before := len(f.bed.Log("close"))
		f.bed.OnClose = func() error {
			if len(f.bed.Log("close")) == before+1 {
				return errScripted
			}
			return nil
		}
		f.run("shrink", "found/schedule-1", "--runtime", "auto", "--repeat", "1", "--out", "small").
			want(exitLeftovers, "ackproof clean")
	})
}
