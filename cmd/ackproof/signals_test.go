package main

import (
	"bufio"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

var signalExitCodes = map[syscall.Signal]int{
	syscall.SIGHUP:  129,
	syscall.SIGINT:  130,
	syscall.SIGPIPE: 141,
	syscall.SIGTERM: 143,
}

func (f *fixture) signalAtFirstKill(received syscall.Signal) {
	f.bed.OnAction = func(action string) {
		if strings.HasPrefix(action, "kill") {
			f.interrupt(interrupted{received})
		}
	}
}

func TestAnInterruptedRunRemovesItsLabAndSavesItsResult(t *testing.T) {
	for received, code := range signalExitCodes {
		onFakeClock(t, func(f *fixture) {
			f.signalAtFirstKill(received)
			f.runSeeded("run", "leader-kill", "--out", "out").want(code)
			f.wantActions("close", 1)
			f.wantFiles("out/result.json")
		})
	}
}

func TestLeftoversOutrankASignal(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.signalAtFirstKill(syscall.SIGINT)
		f.bed.Errors = map[string]error{"close": errScripted}
		f.runSeeded("run", "leader-kill").want(exitLeftovers)
	})
}

// A process that a signal ends outright has no exit code, so the code shows that the signal was caught.
func TestAProcessCatchesEachSignal(t *testing.T) {
	// Under nohup, a child would inherit an ignored SIGHUP unless this process handles it.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	self, err := os.Executable()
	must(t, err)
	for sent, code := range signalExitCodes {
		t.Run(sent.String(), func(t *testing.T) {
			newFixture(t).usePrivateSockets()
			up := exec.CommandContext(t.Context(), self, "up")
			up.Env = append(os.Environ(), asProcess+"=1")
			stdout, err := up.StdoutPipe()
			must(t, err)
			stderr, err := up.StderrPipe()
			must(t, err)
			must(t, up.Start())
			_, err = bufio.NewReader(stdout).ReadString('\n')
			must(t, err)
			if sent == syscall.SIGPIPE { // It counts only once nobody reads the progress.
				must(t, stderr.Close())
			}
			must(t, up.Process.Signal(sent))
			if err := up.Wait(); up.ProcessState.ExitCode() != code {
				t.Errorf("got %v, want exit code %d", err, code)
			}
		})
	}
}
