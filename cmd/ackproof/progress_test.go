package main

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestProgressLinesUseTheClockOfTheRun(t *testing.T) {
	var out strings.Builder
	p := &progress{out: newQueuedWriter(&out)}
	defer p.out.close()
	p.Note("downloading")
	p.StartClock(time.Now().Add(-5000 * time.Second))
	p.Note("fault")
	p.idle()
	if !regexp.MustCompile(`^ +downloading\n50\d\d\.\ds  fault\n$`).MatchString(out.String()) {
		t.Errorf("got %q", out.String())
	}
}

func TestProgressDoesNotWaitForItsReader(t *testing.T) {
	reader, writer := io.Pipe()
	p := &progress{out: newQueuedWriter(writer)}
	defer p.out.close()
	for range 10_000 {
		p.Note("nobody reads this")
	}
	if len(p.out.queue) == 0 {
		t.Error("nothing is queued, although nothing was read")
	}
	_ = reader.Close()
	p.idle() // This returns although every write fails.
}

func TestAQuietLogRepeatsWhatIsBeingDone(t *testing.T) {
	for doing, want := range map[string]string{
		"reading the log":        "  still reading the log: 5 acked\n",
		"lab 2: reading the log": "  lab 2: still reading the log: 5 acked\n",
	} {
		var out strings.Builder
		p := &progress{out: newQueuedWriter(&out)}
		p.Doing(doing, func() string { return "5 acked" })
		p.lastLine = time.Now().Add(-quietLimit)
		p.tick(0)
		p.idle()
		p.out.close()
		if !strings.HasSuffix(out.String(), want) {
			t.Errorf("got %q, want it to end in %q", out.String(), want)
		}
	}
}
