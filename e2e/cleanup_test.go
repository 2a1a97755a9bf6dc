//go:build linux

package e2e

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	endlessStall     = "steps: [{fault: disk-stall, for: 10m}]"
	endlessPartition = "steps: [{fault: partition, for: 10m}]"
)

func startEndless(t *testing.T, runtime, scenario string) (p *process, runDir string) {
	out := t.TempDir()
	p = start(t, ackproof("run", writeFile(t, "endless.yaml", scenario), "--runtime", runtime, "--out", out))
	return p, filepath.Join(out, "endless")
}

// awaitFault returns once the run directory has the fault's proof and an acknowledged write.
func awaitFault(t *testing.T, p *process, runDir string) {
	p.awaitOutput("holding it")
	awaitThat(t, time.Minute, "the fault is proven", func() bool {
		events, _ := os.ReadFile(filepath.Join(runDir, "events.jsonl"))
		return strings.Contains(string(events), `"proven":true`)
	})
	awaitThat(t, time.Minute, "the recorder has flushed a write", func() bool {
		soFar, _ := ackproof("export", runDir).Output() // A run that is still growing may not open.
		return strings.Contains(string(soFar), `"outcome":"acked"`)
	})
}

func TestKillLeavesNothing(t *testing.T) {
	moments := map[string]string{"start-up": endlessStall, "disk stall": endlessStall, "partition": endlessPartition}
	if !everyVariant {
		delete(moments, "partition")
	}
	onRuntimes(t, "docker", func(t *testing.T, runtime string) {
		for moment, scenario := range moments {
			t.Run(moment, func(t *testing.T) {
				p, runDir := startEndless(t, runtime, scenario)
				p.awaitOutput("starting Kafka")
				if moment != "start-up" {
					awaitFault(t, p, runDir)
				} else {
					awaitThat(t, time.Minute, "the janitor and the first agent are there", func() bool {
						return len(processesOf(p.Process.Pid)) >= 2
					})
				}
				must(t, p.Process.Kill())
				eventually(t, 30*time.Second, func() error { return leftovers(t, runtime, p.Process.Pid) })
				saved := start(t, ackproof("check", "--json", runDir)).wantExit(4).result().Scenarios[0]
				if len(saved.Anomalies) > 0 || (moment != "start-up" && saved.Writes.Acked == 0) {
					t.Errorf("the saved part reads as %+v", saved)
				}
			})
		}
	})
}

func TestASignalHealsAndSaves(t *testing.T) {
	signals := []syscall.Signal{syscall.SIGHUP}
	if everyVariant {
		signals = append(signals, syscall.SIGINT, syscall.SIGTERM)
	}
	onRuntimes(t, "namespace", func(t *testing.T, runtime string) {
		for _, signal := range signals {
			p, runDir := startEndless(t, runtime, endlessStall)
			awaitFault(t, p, runDir)
			must(t, p.Process.Signal(signal))
			p.wantExit(128 + int(signal))
			must(t, leftovers(t, runtime, p.Process.Pid))
			wantSavedAsInterrupted(t, runDir)
		}
	})
}

// Ctrl-C under tee ends the reader of the output too, so every later line that ackproof prints fails.
func TestLosingTheReaderOfItsOutputHealsAndSaves(t *testing.T) {
	runtime := anyRuntime(t)
	out := t.TempDir()
	cmd := ackproof("run", writeFile(t, "endless.yaml", endlessStall), "--runtime", runtime, "--out", out)
	output, err := cmd.StderrPipe()
	must(t, err)
	cmd.Stdout = cmd.Stderr
	must(t, cmd.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "holding it") {
			break
		}
	}
	must(t, output.Close())
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 128+int(syscall.SIGPIPE) {
		t.Errorf("it ended with %v", err)
	}
	must(t, leftovers(t, runtime, cmd.Process.Pid))
	wantSavedAsInterrupted(t, filepath.Join(out, "endless"))
}

func wantSavedAsInterrupted(t *testing.T, runDir string) {
	t.Helper()
	checked := start(t, ackproof("check", "--json", runDir)).wantExit(4).result()
	saved := checked.Scenarios[0]
	wantReason(t, saved, "inconclusive", "interrupted")
	if saved.Writes.Acked == 0 || len(saved.Anomalies) > 0 || checked.Cleanup != "verified" {
		t.Errorf("the saved run reads as %+v", checked)
	}
}

func TestCleanFreesAFrozenNodeAndSparesALiveRun(t *testing.T) {
	onRuntimes(t, "docker", func(t *testing.T, runtime string) {
		if os.Geteuid() != 0 {
			skip(t, "killing the agents needs root")
		}
		p, runDir := startEndless(t, runtime, endlessStall)
		awaitFault(t, p, runDir)
		before := processesOf(p.Process.Pid)
		cleaned := start(t, ackproof("clean")).wantExit(0)
		isListed := strings.Contains(cleaned.output(), "left alone: lab "+labPrefix(p.Process.Pid))
		if !isListed || len(processesOf(p.Process.Pid)) != len(before) {
			t.Fatalf("clean did not spare the live run:\n%s", cleaned.output())
		}

		// With the harness stopped first, nobody is left to thaw the disk.
		must(t, p.Process.Signal(syscall.SIGSTOP))
		for pid := range before {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		must(t, p.Process.Kill())
		<-p.exited
		time.Sleep(time.Second)
		if err := leftovers(t, runtime, p.Process.Pid); err == nil || !strings.Contains(err.Error(), "backing_file") {
			t.Fatalf("the frozen disk went by itself, so this shows nothing: %v", err)
		}
		// The lab that this one starts is ended at once: only its first lines matter.
		next, _ := startEndless(t, runtime, endlessPartition)
		next.awaitOutput("`ackproof clean` removes")
		must(t, next.Process.Signal(syscall.SIGTERM))
		<-next.exited
		start(t, ackproof("clean")).wantExit(0)
		must(t, leftovers(t, runtime, p.Process.Pid))
	})
}
