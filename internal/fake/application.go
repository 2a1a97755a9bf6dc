package fake

import (
	"context"

	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/workloads"
)

// application is the fake workload, which writes nothing while it is killed or paused. No program is run.
type application struct{ *workload }

// StartApplication logs "start-application", and then "start-workload".
func (t *Testbed) StartApplication(
	_ context.Context, spec workloads.Spec, env workloads.Env,
) (testbed.Application, error) {
	if err := t.do("start-application"); err != nil {
		return nil, err
	}
	return application{t.startWorkload(spec, env)}, nil
}

// Kill, Start, Pause and Resume log their names, followed by "application".
func (a application) Kill() (string, error)  { return "it was killed", a.setHalted(true, "kill") }
func (a application) Start() error           { return a.setHalted(false, "restart") }
func (a application) Pause() (string, error) { return "it was paused", a.setHalted(true, "pause") }
func (a application) Resume()                { _ = a.setHalted(false, "resume") }

func (a application) setHalted(halted bool, action string) error {
	if err := a.cluster.do(action, "application"); err != nil {
		return err
	}
	a.cluster.mu.Lock()
	defer a.cluster.mu.Unlock()
	a.halted = halted
	return nil
}

func (a application) Requests() int64 {
	counts := a.Counts()
	return counts.Acked + counts.Refused
}

func (a application) Status() string { return "the fake application printed nothing" }

func (a application) GroupName() string {
	if a.cluster.ApplicationOnlyProduces {
		return ""
	}
	return a.workload.GroupName()
}

func (a application) TransactionalID() string {
	if a.cluster.ApplicationOnlyProduces {
		return ""
	}
	return a.workload.TransactionalID()
}
