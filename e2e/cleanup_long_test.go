//go:build linux && nightly

package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"
)

func TestLongSilentHarnessLosesItsLease(t *testing.T) {
	runtime := anyRuntime(t)
	p, runDir := startEndless(t, runtime, endlessStall)
	awaitFault(t, p, runDir)
	must(t, p.Process.Signal(syscall.SIGSTOP))
	defer p.Process.Signal(syscall.SIGCONT) //nolint:errcheck // This is in case the test stops early.
	eventually(t, 30*time.Second, func() error {
		if len(processesOf(p.Process.Pid)) > 1 { // Only the janitor may be left.
			return errors.New("the nodes are still there")
		}
		return nil
	})
	must(t, p.Process.Signal(syscall.SIGCONT))
	p.wantExit(4)
	must(t, leftovers(t, runtime, p.Process.Pid))
}

func TestLongKillsAtRandomMomentsLeaveNothing(t *testing.T) {
	needProgram(t, "kcat")
	const producer = `while :; do echo $((n+=1)); sleep 0.02; done | kcat -P -b "$0" -t "$1"`
	jobs := []struct {
		name string
		// within is about how long the job runs on two cores before it has done its first faults.
		within time.Duration
		args   []string
	}{
		{"lab", 20 * time.Second, []string{"run", "--soak", "1h"}},
		{"parallel", 25 * time.Second, []string{"run", "--soak", "1h", "--repeat", "2", "--parallel", "2"}},
		{"site drill", 45 * time.Second, []string{"drill", "site-failover", "--lab"}},
		{"application", 15 * time.Second, []string{"run", "--soak", "1h", "leader-kill"}},
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 52 {
		job, runtime := jobs[i%len(jobs)], []string{"namespace", "docker"}[i/len(jobs)%2]
		after := time.Duration(random.Int64N(int64(job.within)))
		t.Run(fmt.Sprintf("%d %s on %s", i, job.name, runtime), func(t *testing.T) {
			needRuntime(t, runtime)
			args := slices.Concat(job.args, []string{"--runtime", runtime, "--out", t.TempDir()})
			// The topic's name marks the application's processes.
			topic := fmt.Sprintf("killed-%d-%d", os.Getpid(), i)
			if job.name == "application" {
				args = append(args, "--topic", topic, "--", "sh", "-c", producer, "{bootstrap}", "{topic}")
			}
			p := start(t, ackproof(args...))
			select {
			case <-p.exited:
				t.Fatalf("it ended by itself:\n%s", p.output())
			case <-time.After(after):
			}
			must(t, p.Process.Kill())
			eventually(t, time.Minute, func() error {
				if left, _ := exec.Command("pgrep", "-af", topic).Output(); len(left) > 0 {
					return fmt.Errorf("the application is left: %s", left)
				}
				return leftovers(t, runtime, p.Process.Pid)
			})
		})
	}
}
