package workloads

import (
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
)

// reportOneWrite is a shell command that prints an acknowledged write in the exchange format.
const reportOneWrite = `now=$(date +%s)000000000
printf '{"type":"send","client":1,"topic":"%s","partition":0,"value":5,"start":%s,"end":%s,' $ACKPROOF_TOPIC $now $now
echo '"outcome":"acked","offset":0}'`

// runCommand runs a script as the producer until ready, drains it, and returns the history and Drain's error.
func runCommand(t *testing.T, script string, ready func(Counts) bool) (*history.History, error) {
	spec := testSpec(Command)
	spec.Command = []string{"/bin/sh", "-c", script}
	spec.Consumers = 0
	f, env := newFixture(t, spec, history.Run{}, nil)
	env.Started = env.Started.Truncate(time.Second).Add(-time.Second) // The script's clock has whole seconds.
	f.Workload = Start(spec, env)
	t.Cleanup(f.Close)
	f.await(ready)
	drainErr := f.Drain(t.Context())
	return f.save(), drainErr
}

func TestACommandRunsUntilItIsAskedToFinish(t *testing.T) {
	saved, err := runCommand(t, reportOneWrite+"; exec sleep 600", func(c Counts) bool { return c.Acked == 1 })
	if err != nil || saved.Partial {
		t.Errorf("Drain returned %v, and Partial is %t", err, saved.Partial)
	}
}

func TestACommandThatExitsLeavesAPartialHistory(t *testing.T) {
	saved, err := runCommand(t, reportOneWrite+"; exit 3", func(c Counts) bool { return c.Failure != nil })
	if err == nil || !strings.Contains(err.Error(), "exited by itself with code 3") || !saved.Partial {
		t.Errorf("Drain returned %v, and Partial is %t", err, saved.Partial)
	}
}
