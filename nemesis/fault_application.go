package nemesis

import (
	"context"
	"errors"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/trait"
)

var appKillKind = Kind{
	Name:   "app-kill",
	New:    func() Fault { return &appKill{} },
	Traits: trait.Set{OnApplication: true, Search: trait.Search{Openers: asOpener(2)}},
}

var appPauseKind = Kind{
	Name:   "app-pause",
	New:    func() Fault { return &appPause{} },
	Traits: trait.Set{OnApplication: true, Search: trait.Search{Openers: asOpener(1)}},
}

// appKill sends SIGKILL to the application and its children. When it heals, the application is started again.
type appKill struct{}

func (*appKill) inject(_ context.Context, env *Env) (injected, error) {
	fault := injected{summary: "kill the application", effects: []history.Effect{history.KillsApplication}}
	proof, err := env.Application.Kill()
	if err != nil {
		return fault, err
	}
	fault.prove = fixedEvidence(proof, nil)
	fault.undo, fault.healed = backAtWork(env.Application, env.Application.Start)
	return fault, nil
}

// appPause stops the application and its children, as a long garbage collection or a frozen machine does.
type appPause struct{}

func (*appPause) inject(ctx context.Context, env *Env) (injected, error) {
	fault := injected{summary: "pause the application", effects: []history.Effect{history.PausesApplication}}
	fault.undo, fault.healed = backAtWork(env.Application, func() error {
		env.Application.Resume()
		return nil
	})
	ctx, cancel := clock.WithTimeout(ctx, proofGrace)
	defer cancel()
	var proof string
	err := broker.Await(ctx, func() (err error) {
		proof, err = env.Application.Pause()
		return err
	})
	fault.prove = fixedEvidence(proof, nil)
	return fault, err
}

// backAtWork returns the undo of a fault on the application, and the evidence that the application works after it.
func backAtWork(application app.Control, revive func() error) (undo func(context.Context) error, healed evidence) {
	var requestsBefore int64
	undo = func(context.Context) error {
		requestsBefore = application.Requests()
		return revive()
	}
	healed = func(context.Context) (string, error) {
		if application.Requests() == requestsBefore {
			return "", errors.New("the application has made no request since")
		}
		return "the application makes requests again", nil
	}
	return undo, healed
}
