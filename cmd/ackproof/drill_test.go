package main

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

func TestALabDrillIsJudgedByItsBudgets(t *testing.T) {
	const exitOverBudget = 3
	args := strings.Fields("drill --lab --steps hard-kill --out out")
	onFakeClock(t, func(f *fixture) {
		f.runSeeded(args...).want(0, "Evidence: out/evidence.html")
		f.run("shrink", "out/ackproof-drill").want(exitUsage)
	})
	onFakeClock(t, func(f *fixture) {
		f.bed.NoFailover = true
		f.runSeeded(args...).want(exitOverBudget)
	})
}

func TestAPausedDrillDoesOnlyWhatTheOperatorAllows(t *testing.T) {
	for typed, want := range map[string]struct{ stops, kills int }{
		"what?\nYes\nskip\n": {stops: 1},
		"s\ny\n":             {kills: 1},
		"quit\n":             {},
		"":                   {},
	} {
		onFakeClock(t, func(f *fixture) {
			f.stdin = typed
			got := f.runSeeded("drill", "--lab", "--steps", "graceful-stop,hard-kill", "--pause")
			if !strings.Contains(got.stderr, "Go on?") {
				f.Errorf("nothing was asked:\n%s", got.stderr)
			}
			f.wantActions("stop", want.stops)
			f.wantActions("kill", want.kills)
		})
	}
}

func TestADrillsPlanStartsNothing(t *testing.T) {
	f := newFixture(t)
	f.run("drill", "--lab", "--plan").want(0, "Nothing has been changed", "port-drop", "Undo: ")
	f.run("drill", "--lab", "--plan", "--json").want(0, `"port-drop"`)
	f.wantActions("", 0)
}

func TestTheModesOfADrillOnAnExistingCluster(t *testing.T) {
	const exitRefused = 5
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.ClusterID("mine"))
	must(t, err)
	defer cluster.Close()
	f := newFixture(t)
	drill := func(args ...string) outcome {
		return f.run(append([]string{"drill", "--bootstrap", cluster.ListenAddrs()[0]}, args...)...)
	}
	drill("--init").want(0, `cluster-id: "mine"`)
	drill("--init", "--inventory", "inventory.yaml").want(0, "Wrote inventory.yaml")
	drill("--init", "--inventory", "inventory.yaml").want(exitUsage, "already exists")
	drill("--manual", "--confirm-cluster-id", "another").want(exitRefused, "another")
	drill("--heal").want(0, "has no topic")
	drill("--heal", "--json", "--confirm-cluster-id", "another").want(exitLeftovers, `"unverified"`)
}
