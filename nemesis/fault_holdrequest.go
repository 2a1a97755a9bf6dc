package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/trait"
)

var holdRequestKind = Kind{
	Name:     "hold-request",
	New:      func() Fault { return &holdRequest{Request: "produce", Client: "retries", Until: "heal"} },
	Requests: true,
	Traits:   trait.Set{Search: trait.Search{Openers: holdRequestOpeners}},
}

func holdRequestOpeners(setup trait.Setup) []trait.Opener {
	acrossEpisode := func(request string) trait.Opener {
		return trait.Opener{Settings: &holdRequest{Request: request}, Then: trait.HealLast}
	}
	openers := []trait.Opener{acrossEpisode("produce")}
	if setup.CommitsOffsets {
		openers = append(openers, acrossEpisode("offset-commit"))
	}
	if setup.Commits {
		openers = append(openers, acrossEpisode("commit"))
	}
	// These are listed twice, because an ending that arrives in the next transaction is what tears one.
	for _, request := range slices.Repeat(transactionEndings(setup), 2) {
		late := &holdRequest{Request: request, Until: "next-write"}
		openers = append(openers, trait.Opener{Settings: late, Then: trait.HealAfterWrites})
	}
	return openers
}

// holdRequest keeps one request from its broker, and delivers it late.
type holdRequest struct {
	Request string `yaml:"request" oneof:"produce commit abort offset-commit"`
	// Client is what the sender goes through meanwhile: a reset, so that it retries, or silence.
	Client string `yaml:"client" oneof:"retries waits"`
	// Until is when the request is delivered: at the heal, or right after the same client's next acknowledged write.
	Until string `yaml:"until" oneof:"heal next-write"`
}

func (f *holdRequest) inject(ctx context.Context, env *Env) (injected, error) {
	holder := &requestHolder{holdRequest: *f, interceptor: env.Requests, caught: make(chan string, 1)}
	removeHook := env.Requests.install(&requestHook{take: holder.take, watch: holder.watch})
	nodes, err := env.awaitRequest(ctx, holder.caught, f.Request)
	return injected{
		nodes:   nodes,
		summary: "hold one " + f.Request + " request and deliver it late",
		effects: []history.Effect{history.DelaysRequest},
		prove: func(context.Context) (string, error) {
			if f.Until == "next-write" && !holder.delivered.Load() {
				return "", errors.New("the client made no further write")
			}
			return "a request to " + joinNames(nodes) + " was taken off its connection", nil
		},
		undo: func(context.Context) error {
			removeHook()
			_, err := holder.deliver()
			return err
		},
		healed: func(context.Context) (string, error) { return holder.deliver() },
	}, err
}

// requestHolder takes the first request that matches, and delivers it once.
type requestHolder struct {
	holdRequest
	interceptor *Interceptor
	caught      chan string
	held        atomic.Pointer[heldRequest]

	deliverOnce sync.Once
	delivered   atomic.Bool
	outcome     string
	err         error
}

type heldRequest struct {
	address string
	request kafkawire.Request
	frame   []byte
	since   time.Time
}

func (h *requestHolder) take(address string, request kafkawire.Request, frame []byte) (taken, reset bool) {
	if h.held.Load() != nil || !isRequest(h.Request, request) {
		return false, false
	}
	held := &heldRequest{address: address, request: request, frame: slices.Clone(frame), since: time.Now()}
	if !h.held.CompareAndSwap(nil, held) {
		return false, false
	}
	h.caught <- address
	return true, h.Client == "retries"
}

// watch delivers the request before its client learns that a later write was acknowledged, and can go on.
func (h *requestHolder) watch(_ string, request kafkawire.Request) kafkawire.OnReply {
	held := h.held.Load()
	if held == nil || h.Until != "next-write" {
		return nil
	}
	if request.Key != kmsg.Produce || request.ClientID != held.request.ClientID {
		return nil
	}
	return func(reply []byte) (deliver bool) {
		if succeeded(request, reply) {
			_, _ = h.deliver() // The outcome is kept for the proof that the fault healed.
		}
		return true
	}
}

// deliver sends the request on a connection of its own. A broker cannot tell that from a slow network.
func (h *requestHolder) deliver() (string, error) {
	held := h.held.Load()
	if held == nil {
		return "no request was held", nil
	}
	h.deliverOnce.Do(func() {
		late := time.Since(held.since).Round(time.Millisecond)
		code, err := h.send(held)
		answer := "accepted it"
		if code != 0 {
			answer = "answered " + kerr.TypedErrorForCode(code).Message
		}
		h.outcome = fmt.Sprintf("the request arrived %s late, and the broker %s", late, answer)
		h.err = err
		h.delivered.Store(true)
	})
	return h.outcome, h.err
}

// send returns the error code of the broker's reply.
func (h *requestHolder) send(held *heldRequest) (code int16, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	conn, err := h.interceptor.dial(ctx, "tcp", held.address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	stopTimeout := context.AfterFunc(ctx, func() { conn.Close() })
	defer stopTimeout()
	if _, err := conn.Write(held.frame); err != nil {
		return 0, err
	}
	reply, err := kafkawire.ReadReply(conn)
	if err != nil {
		return 0, fmt.Errorf("the late request was not answered: %w", err)
	}
	return errorCodeIn(held.request, reply)
}
