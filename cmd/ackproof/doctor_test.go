package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/broker"
)

func TestDoctorTriesEachRuntime(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.run("doctor").want(0, "ok  docker runtime", "ok  namespace runtime", "kill")
		f.bed.Errors = map[string]error{"open-lab": errScripted}
		f.run("doctor").want(exitInconclusive, "NO  docker runtime", "Fix: start Docker")

		var report doctorReport
		printed := f.run("doctor", "--runtime", "namespace", "--json").want(exitInconclusive).stdout
		must(f.T, json.Unmarshal([]byte(printed), &report))
		if len(report.Runtimes) != 1 || report.Runtimes[0].Runtime != "namespace" {
			f.Errorf("got %+v", report)
		}
	})
}

func TestCleanSaysWhetherAnythingIsLeft(t *testing.T) {
	f := newFixture(t)
	f.run("clean").want(0, "removing lab 7", "nothing is left")
	f.cleanErr = broker.ErrLeftovers
	if got := f.run("clean").want(exitLeftovers); strings.Contains(got.stdout, "nothing is left") {
		t.Errorf("got %q", got.stdout)
	}
}
