package harness

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
)

func (f *fixture) startSession() (*Session, error) {
	f.Helper()
	s, err := scenario.ForLab("test", broker.Spec{}, scenario.Topic{}, scenario.Overrides{})
	if err != nil {
		f.Fatal(err)
	}
	return f.runner.Up(f.ctx, s, "orders")
}

func TestASessionInjectsAndHealsOnRequest(t *testing.T) {
	onFake(t, func(f *fixture) {
		session, err := f.startSession()
		if err != nil {
			f.Fatal(err)
		}
		killed, err := session.Inject(f.ctx, "", [][2]string{{"fault", "kill"}})
		if err != nil || killed.Summary != "kill broker-1" {
			f.Fatalf("got %+v, %v", killed, err)
		}
		if record, err := killed.Heal(f.ctx); err != nil || !record.Proven || !record.Healed {
			f.Errorf("got %+v, %v", record, err)
		}
		_, err = session.Inject(f.ctx, "absent", [][2]string{{"fault", "kill"}})
		if _, usage := errors.AsType[*scenario.Error](err); !usage {
			f.Errorf("a topic that does not exist gave %v", err)
		}
		if _, err := session.Inject(f.ctx, "", [][2]string{{"fault", "pause"}}); err != nil {
			f.Fatal(err)
		}
		if err := session.Close(); err != nil {
			f.Error(err)
		}
		f.wantActions("kill broker-1", "up broker-1", "pause broker-2", "resume broker-2", "close")
	})
}

// clockedNotes counts the lines that came before the clock was last started.
type clockedNotes struct {
	notes
	beforeClock int
}

func (n *clockedNotes) StartClock(time.Time) { n.beforeClock = len(n.lines) }

func TestASessionsClockStartsBeforeItsCluster(t *testing.T) {
	onFake(t, func(f *fixture) {
		shown := &clockedNotes{}
		f.runner.Progress = shown
		session, err := f.startSession()
		if err != nil {
			f.Fatal(err)
		}
		if len(shown.lines) == 0 || shown.beforeClock > 0 {
			f.Errorf("the clock started after %d of these lines:\n%s", shown.beforeClock, shown)
		}
		if err := session.Close(); err != nil {
			f.Error(err)
		}
	})
}

func TestASessionThatCannotStartLeavesNothing(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.bed.Errors = map[string]error{"create-topic": errScripted}
		if _, err := f.startSession(); !errors.Is(err, errScripted) {
			f.Errorf("got %v", err)
		}
		f.wantActions("close")
	})
}

func TestDoctorNamesTheFaultsThatCannotRun(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.bed.Errors = map[string]error{"power-off": errScripted}
		runner := Runner{Runtime: "docker", Progress: f.progress, Testbed: f.bed}
		diagnosis := runner.Diagnose(f.ctx, dist.Source{})
		if !diagnosis.Works || len(diagnosis.Faults) < 2 {
			f.Fatalf("got %+v", diagnosis)
		}
		for _, facility := range diagnosis.Faults {
			onDisks := strings.Contains(strings.Join(facility.Kinds, " "), "power-loss")
			if facility.Works == onDisks || (onDisks && facility.Fix == "") {
				f.Errorf("got %+v", facility)
			}
		}
		f.wantActions("start", "close")
	})
}
