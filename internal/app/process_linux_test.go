package app

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ackproof/ackproof/internal/capture"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == "supervise" {
		syscall.Exit(Supervise(os.Args[3:], os.Stdin)) // os.Exit would wait a second under the race detector.
	}
	goleak.VerifyTestMain(m)
}

// shell is an application that is a shell script.
type shell struct {
	*Process
	t     *testing.T
	lines chan string
	exits chan error
}

func startShell(t *testing.T, script string, args ...string) shell {
	s := shell{t: t, lines: make(chan string, 100), exits: make(chan error, 1)}
	self, _ := os.Executable()
	s.Process = NewProcess(&Spec{Command: slices.Concat([]string{"sh", "-c", script, "sh"}, args)}, Env{
		Supervisor: self, Bootstrap: []string{"a:1", "b:2"}, Topic: "t",
		Now: func() time.Duration { return 0 }, Observe: func(capture.Observation) {},
		Log: func(_ time.Duration, line string) { s.lines <- line }, OnExit: func(err error) { s.exits <- err },
	})
	want(t, s.Start(), nil)
	t.Cleanup(func() { _, _ = s.Kill() })
	return s
}

func (s shell) line() string {
	select {
	case line := <-s.lines:
		return line
	case <-time.After(20 * time.Second):
		s.t.Fatal("the application printed no line")
		return ""
	}
}

// state returns the letter by which the kernel shows a process's state, or Z for one that is gone.
func state(pid string) string {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return "Z"
	}
	return strings.Fields(string(stat))[2]
}

const withChildInOwnSession = `setsid sh -c 'echo $$; exec sleep 60' & wait`

func TestPauseAndKillReachAChildInItsOwnSession(t *testing.T) {
	s := startShell(t, withChildInOwnSession)
	for range 2 {
		child := s.line()
		for _, err := s.Pause(); err != nil; _, err = s.Pause() {
			time.Sleep(time.Millisecond)
		}
		want(t, state(child), "T")
		s.Resume()
		want(t, state(child) == "T", false)
		_, err := s.Kill()
		want(t, err, nil)
		want(t, state(child), "Z")
		want(t, len(s.exits), 0)
		want(t, s.Start(), nil)
	}
}

func TestNoChildOutlivesTheLeaseOrTheSupervisor(t *testing.T) {
	s := startShell(t, withChildInOwnSession)
	child := s.line()
	s.current.lease.Close()
	<-s.exits
	want(t, state(child), "Z")

	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGKILL} {
		s := startShell(t, `sh -c 'echo $$; exec sleep 60' & wait`)
		child := s.line()
		want(t, s.current.supervisor.Process.Signal(signal), nil)
		<-s.exits
		for tries := 0; state(child) != "Z" && tries < 500; tries++ {
			time.Sleep(10 * time.Millisecond)
		}
		want(t, signal.String()+" "+state(child), signal.String()+" Z")
	}
}

func TestAnEarlyExitQuotesTheEndOfTheOutput(t *testing.T) {
	s := startShell(t, `seq 20; echo $1 $ACKPROOF_BOOTSTRAP $ACKPROOF_TOPIC; exit 3`, "{topic}")
	ending := ""
	for i := 12; i <= 20; i++ {
		ending += "\n    " + strconv.Itoa(i)
	}
	want(t, <-s.exits, "the application exited with code 3, and must run until it is stopped; "+
		"its output ends with:"+ending+"\n    t a:1,b:2 t")
}

func TestStopLetsTheChildOfAWrapperFinish(t *testing.T) {
	s := startShell(t, `sh -c 'trap "sleep 0.1; echo flushed; exit" TERM; echo ready; while :; do :; done' & wait`)
	want(t, s.line(), "ready")
	s.Stop(t.Context())
	want(t, s.line(), "flushed")
	want(t, len(s.exits), 0)
}
