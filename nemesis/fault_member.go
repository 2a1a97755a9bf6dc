package nemesis

import (
	"context"
	"errors"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/trait"
)

const memberTimeout = 30 * time.Second

var memberCrashKind = Kind{
	Name:   "member-crash",
	New:    func() Fault { return &memberExit{crash: true} },
	Group:  true,
	Traits: trait.Set{Search: trait.Search{Openers: asOpener(2)}},
}

var memberLeaveKind = Kind{
	Name:   "member-leave",
	New:    func() Fault { return &memberExit{} },
	Group:  true,
	Traits: trait.Set{Search: trait.Search{Openers: asOpener(1)}},
}

// asOpener lists the fault as an opener that many times, with its default settings.
func asOpener(times int) func(trait.Setup) []trait.Opener {
	return func(trait.Setup) []trait.Opener { return make([]trait.Opener, times) }
}

// Members is a consumer group whose members can be taken away.
type Members interface {
	// RemoveMember says what happened, and returns a function that starts a replacement.
	RemoveMember(ctx context.Context, crash bool) (what string, rejoin func() (joined func() bool), err error)
}

// memberExit makes a consumer leave its group, or crash. When it heals, a new member joins.
type memberExit struct{ crash bool }

func (f *memberExit) inject(ctx context.Context, env *Env) (injected, error) {
	fault := injected{summary: "make a member leave the group", effects: []history.Effect{history.RebalancesGroup}}
	if f.crash {
		fault.summary = "crash a member of the group"
		fault.effects = append(fault.effects, history.CrashesConsumer)
	}
	ctx, cancel := clock.WithTimeout(ctx, memberTimeout)
	defer cancel()
	what, rejoin, err := env.Members.RemoveMember(ctx, f.crash)
	if err != nil {
		return fault, err
	}
	var joined func() bool
	fault.prove = fixedEvidence(what, nil)
	fault.undo = func(context.Context) error {
		joined = rejoin()
		return nil
	}
	fault.healed = func(context.Context) (string, error) {
		if !joined() {
			return "", errors.New("the new member has not joined")
		}
		return "a new member joined the group", nil
	}
	return fault, nil
}
