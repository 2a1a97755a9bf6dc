package main

import (
	"bufio"
	"io"
	"strings"
	"testing"
)

func TestUpServesInjectUntilDown(t *testing.T) {
	f := newFixture(t)
	f.usePrivateSockets()
	printed, stdout := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		defer stdout.Close() //nolint:errcheck // Closing a pipe cannot fail.
		exited <- f.newCLI(stdout, t.Output()).execute(f.ctx, []string{"up"})
	}()
	bootstrap, err := bufio.NewReader(printed).ReadString('\n')
	must(t, err)
	if strings.Count(bootstrap, ":") != 3 {
		t.Errorf("%q is not the addresses of three brokers", bootstrap)
	}

	f.run("up").want(exitUsage, "already up")
	f.run("inject", "kill", "--target", "broker-2", "--for", "1ms").want(0, "took hold: yes", "healed:    yes")
	f.wantActions("kill broker-2", 1)
	f.wantActions("up broker-2", 1)
	f.run("inject", "kill", "--topic", "absent").want(exitUsage, `no topic "absent"`)

	f.run("down").want(0, "the lab is gone")
	f.wantActions("close", 1)
	if code := <-exited; code != 0 {
		t.Errorf("up exited with %d", code)
	}
}
