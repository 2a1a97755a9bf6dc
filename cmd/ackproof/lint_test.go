package main

import "testing"

func TestLintExitsByItsVerdict(t *testing.T) {
	f := newFixture(t)
	safe := writeFile(t, "server.properties", "default.replication.factor=3\nmin.insync.replicas=2\n")
	risky := writeFile(t, "producer.properties", "acks=1\n")
	f.run("lint", safe).want(0)
	f.run("lint", safe, risky).want(exitFail, "acks")
	f.run("lint", safe, risky, "--json", "--kafka", "4.4.0").want(exitFail, `"verdict"`)
}
