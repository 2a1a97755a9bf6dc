package nemesis

import (
	"context"
	"sync/atomic"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/trait"
)

var dropReplyKind = Kind{
	Name:     "drop-reply",
	New:      func() Fault { return &dropReply{Request: "produce"} },
	Requests: true,
	Instant:  true,
	Traits: trait.Set{
		Drill: trait.Drill{
			Means: trait.OwnConnection,
			Do:    "reset one of the drill's own connections in place of a reply, so that its producer retries",
			Undo:  "none is needed",
		},
		Search: trait.Search{Openers: dropReplyOpeners},
	},
}

// dropReplyOpeners aims the next fault at the broker that took the request, which is still at work on it.
func dropReplyOpeners(setup trait.Setup) []trait.Opener {
	requests := append([]string{"produce"}, transactionEndings(setup)...)
	if setup.CommitsOffsets {
		requests = append(requests, "offset-commit")
	}
	var openers []trait.Opener
	for _, request := range requests {
		openers = append(openers, trait.Opener{Settings: &dropReply{Request: request}, Then: trait.NextFaultOnSameNode})
	}
	return openers
}

// dropReply lets one request through, and resets the connection in place of its successful reply.
type dropReply struct {
	Request string `yaml:"request" oneof:"produce commit abort offset-commit"`
}

func (f *dropReply) inject(ctx context.Context, env *Env) (injected, error) {
	var over atomic.Bool
	caught := make(chan string, 1)
	removeHook := env.Requests.install(&requestHook{
		watch: func(address string, request kafkawire.Request) kafkawire.OnReply {
			if !isRequest(f.Request, request) {
				return nil
			}
			return func(reply []byte) (deliver bool) {
				if !succeeded(request, reply) || over.Swap(true) {
					return true
				}
				caught <- address
				return false
			}
		},
	})
	defer removeHook()
	nodes, err := env.awaitRequest(ctx, caught, f.Request)
	over.Store(true)
	return injected{
		nodes:   nodes,
		summary: "drop the reply to one " + f.Request + " request",
		effects: []history.Effect{history.DropsReply},
		prove:   fixedEvidence(joinNames(nodes)+" answered with success, and the client saw a reset instead", nil),
		healed:  fixedEvidence("later replies pass", nil),
	}, err
}
