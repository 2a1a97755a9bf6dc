package nemesis

import (
	"context"
	"errors"
	"time"

	"github.com/ackproof/ackproof/history"
)

// Members is a consumer group whose members can be taken away.
type Members interface {
	// RemoveMember says what happened, and returns a function that starts a replacement.
	RemoveMember(ctx context.Context, crash bool) (what string, rejoin func() (joined func() bool), err error)
}

// memberExit makes a consumer leave its group, or crash. When it heals, a new member joins.
type memberExit struct{ crash bool }

func (f *memberExit) inject(ctx context.Context, env *Env) (injected, error) {
	exit := injected{summary: "make a member leave the group", effects: []history.Effect{history.RebalancesGroup}}
	if f.crash {
		exit.summary, exit.effects = "crash a member of the group", append(exit.effects, history.CrashesConsumer)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, errors.New("30s passed"))
	defer cancel()
	what, rejoin, err := env.Members.RemoveMember(ctx, f.crash)
	if err != nil {
		return exit, err
	}
	var joined func() bool
	exit.prove = known(what, nil)
	exit.undo = func(context.Context) error {
		joined = rejoin()
		return nil
	}
	exit.healed = func(context.Context) (string, error) {
		if !joined() {
			return "", errors.New("the new member has not joined")
		}
		return "a new member joined the group", nil
	}
	return exit, nil
}
