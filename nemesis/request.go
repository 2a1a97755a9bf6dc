package nemesis

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

const requestPatience = 15 * time.Second

// awaitCatch returns the broker that the caught request was for.
func (e *Env) awaitCatch(ctx context.Context, caught <-chan string, kind string) ([]*broker.Node, error) {
	select {
	case address := <-caught:
		return e.Cluster.BrokersAt(address), nil
	case <-time.After(requestPatience):
		return nil, fmt.Errorf("no client made a successful %s request in %s", kind, requestPatience)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// dropReply lets one request through, and resets the connection in place of its successful reply.
type dropReply struct {
	Request string `yaml:"request" oneof:"produce commit abort offset-commit"`
}

func (f *dropReply) inject(ctx context.Context, env *Env) (injected, error) {
	var sprung atomic.Bool
	caught := make(chan string, 1)
	defer env.Requests.set(&trap{watch: func(address string, request kafkawire.Request) kafkawire.OnReply {
		if !isRequest(f.Request, request) {
			return nil
		}
		return func(reply []byte) bool {
			if code, err := errorIn(request, reply); err != nil || code != 0 || sprung.Swap(true) {
				return true
			}
			caught <- address
			return false
		}
	}})()
	nodes, err := env.awaitCatch(ctx, caught, f.Request)
	sprung.Store(true)
	return injected{
		nodes: nodes, summary: "drop the reply to one " + f.Request + " request", effects: []history.Effect{history.DropsReply},
		prove:  known(list(nodes)+" answered with success, and the client saw a reset instead", nil),
		healed: known("later replies pass", nil),
	}, err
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
	var held atomic.Pointer[lateRequest]
	caught := make(chan string, 1)
	unset := env.Requests.set(&trap{
		swallow: func(address string, request kafkawire.Request, frame []byte) (taken, reset bool) {
			if held.Load() != nil || !isRequest(f.Request, request) ||
				!held.CompareAndSwap(nil, &lateRequest{via: env.Requests, address: address, request: request, frame: slices.Clone(frame), since: time.Now()}) {
				return false, false
			}
			caught <- address
			return true, f.Client == "retries"
		},
		watch: func(_ string, request kafkawire.Request) kafkawire.OnReply {
			late := held.Load()
			if late == nil || f.Until != "next-write" || request.Key != kmsg.Produce || request.ClientID != late.request.ClientID {
				return nil
			}
			return func(reply []byte) bool {
				if code, err := errorIn(request, reply); err == nil && code == 0 {
					_, _ = late.deliver() // before the client can go on; the outcome is kept for the proof
				}
				return true
			}
		},
	})
	nodes, err := env.awaitCatch(ctx, caught, f.Request)
	return injected{
		nodes: nodes, summary: "hold one " + f.Request + " request and deliver it late", effects: []history.Effect{history.DelaysRequest},
		prove: func(context.Context) (string, error) {
			if f.Until == "next-write" && !held.Load().delivered.Load() {
				return "", errors.New("the client made no further write")
			}
			return "a request to " + list(nodes) + " was taken off its connection", nil
		},
		undo: func(context.Context) error {
			unset()
			_, err := held.Load().deliver()
			return err
		},
		healed: func(context.Context) (string, error) { return held.Load().deliver() },
	}, err
}

type lateRequest struct {
	via     *Interceptor
	address string
	request kafkawire.Request
	frame   []byte
	since   time.Time

	once      sync.Once
	delivered atomic.Bool
	outcome   string
	err       error
}

// deliver sends the request, once, on a connection of its own. A broker cannot tell that from a slow network.
func (l *lateRequest) deliver() (string, error) {
	if l == nil {
		return "no request was held", nil
	}
	l.once.Do(func() {
		defer l.delivered.Store(true)
		late := time.Since(l.since).Round(time.Millisecond)
		code, err := l.exchange()
		answer := "accepted it"
		if code != 0 {
			answer = "answered " + kerr.TypedErrorForCode(code).Message
		}
		l.outcome, l.err = fmt.Sprintf("the request arrived %s late, and the broker %s", late, answer), err
	})
	return l.outcome, l.err
}

func (l *lateRequest) exchange() (code int16, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestPatience)
	defer cancel()
	conn, err := l.via.dial(ctx, "tcp", l.address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := conn.Write(l.frame); err != nil {
		return 0, err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return 0, fmt.Errorf("the late request was not answered: %w", err)
	}
	reply, err := io.ReadAll(io.LimitReader(conn, int64(size)))
	if err != nil {
		return 0, err
	}
	return errorIn(l.request, reply)
}
