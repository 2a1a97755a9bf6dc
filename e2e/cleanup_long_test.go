//go:build linux && nightly

package e2e

import (
	"errors"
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
