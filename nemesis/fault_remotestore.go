package nemesis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
)

// copyTimeout is how long to wait for a broker to turn to the remote store. A segment is offloaded every second or so.
const copyTimeout = 30 * time.Second

// These need the rights that disks do.
var (
	remoteStallKind = Kind{
		Name: "remote-stall", New: func() Fault { return &remoteFault{} }, Needs: Disks, Traits: remoteTraits,
	}
	remoteErrorKind = Kind{
		Name: "remote-error", New: func() Fault { return &remoteFault{fail: true} }, Needs: Disks, Traits: remoteTraits,
	}
)

var remoteTraits = trait.Set{SlowToInject: true, Search: trait.Search{Openers: func(setup trait.Setup) []trait.Opener {
	if !setup.Offloads {
		return nil
	}
	return []trait.Opener{{}}
}}}

// remoteFault makes the remote store stall or fail for every broker. It returns once a broker has run into that,
// so the next step falls into a copy.
type remoteFault struct{ fail bool }

func (*remoteFault) conflict(cluster broker.Spec) (string, error) {
	if !cluster.Tiered {
		return "fault", errors.New("this fault needs a remote store; set cluster.tiered to true")
	}
	return "", nil
}

func (f *remoteFault) inject(ctx context.Context, env *Env) (injected, error) {
	brokers := env.Cluster.Brokers()
	gate := newLease(sameOn(brokers, wire.Fault{RemoteStore: &wire.RemoteStore{Fail: f.fail}}))
	summary, outcome := "stall the remote store", "kept %s to open a file there waiting"
	if f.fail {
		summary, outcome = "fail the remote store", "refused %s to open a file there"
	}
	fault := injected{
		summary: summary,
		undo:    gate.undo,
		healed:  fixedEvidence("the kernel lets the brokers open its files again", nil),
		prove: func(ctx context.Context) (string, error) {
			var opens int64
			for _, n := range brokers {
				measured, err := n.MeasureFault(ctx, gate.id)
				if err != nil {
					return "", err
				}
				opens += int64(measured.Opens)
			}
			if opens == 0 {
				return "", errors.New("no broker has turned to the remote store")
			}
			return "the kernel " + fmt.Sprintf(outcome, text.Counted(opens, "attempt")), nil
		},
	}
	if err := gate.apply(ctx); err != nil {
		return fault, err
	}
	ctx, cancel := clock.WithTimeout(ctx, copyTimeout)
	defer cancel()
	return fault, broker.Await(ctx, func() error {
		_, err := fault.prove(ctx)
		return err
	})
}
