package nemesis

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/kafkawire"
)

// Interceptor stands between ackproof's own clients and the brokers, where faults can act on single requests.
type Interceptor struct {
	dial func(ctx context.Context, network, address string) (net.Conn, error)

	mu    sync.Mutex
	traps []*trap
}

// trap is shown every request while it is set. Either function may be nil.
type trap struct {
	// swallow takes a request instead of the broker. It returns the client's fate, if it took it.
	swallow func(address string, request kafkawire.Request, frame []byte) (taken, reset bool)
	watch   func(address string, request kafkawire.Request) kafkawire.OnReply
}

// NewInterceptor wraps a dialer.
func NewInterceptor(dial func(ctx context.Context, network, address string) (net.Conn, error)) *Interceptor {
	return &Interceptor{dial: dial}
}

func (i *Interceptor) set(t *trap) (unset func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.traps = append(slices.Clip(i.traps), t)
	return func() {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.traps = without(i.traps, []*trap{t})
	}
}

func (i *Interceptor) current() []*trap {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.traps
}

// Dial is the clients' dialer.
func (i *Interceptor) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := i.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	tapped := kafkawire.Tap(conn, func(request kafkawire.Request) kafkawire.OnReply {
		var watchers []kafkawire.OnReply
		for _, t := range i.current() {
			if t.watch == nil {
				continue
			}
			if onReply := t.watch(address, request); onReply != nil {
				watchers = append(watchers, onReply)
			}
		}
		if watchers == nil {
			return nil
		}
		return func(reply []byte) bool {
			return !slices.ContainsFunc(watchers, func(onReply kafkawire.OnReply) bool { return !onReply(reply) })
		}
	})
	return &intercepted{Conn: tapped, interceptor: i, address: address}, nil
}

type intercepted struct {
	net.Conn
	interceptor *Interceptor
	address     string
	blocked     atomic.Bool // nothing can overtake a held request on its own connection
}

func (c *intercepted) Write(frame []byte) (int, error) {
	if c.blocked.Load() {
		return len(frame), nil
	}
	for _, t := range c.interceptor.current() {
		request, ok := kafkawire.ParseRequest(frame)
		if !ok || t.swallow == nil {
			continue
		}
		if taken, reset := t.swallow(c.address, request, frame); reset {
			c.Close()
			return 0, kafkawire.ErrReset
		} else if taken {
			c.blocked.Store(true)
			return len(frame), nil
		}
	}
	return c.Conn.Write(frame)
}

// isRequest says whether a request is of a kind that a scenario can name.
func isRequest(kind string, request kafkawire.Request) bool {
	switch kind {
	case "produce":
		return request.Key == kmsg.Produce
	case "offset-commit":
		return request.Key == kmsg.OffsetCommit
	}
	if request.Key != kmsg.EndTxn {
		return false
	}
	body, err := request.Decode()
	return err == nil && body.(*kmsg.EndTxnRequest).Commit == (kind == "commit")
}

// errorIn returns the first error code in the reply to such a request.
func errorIn(request kafkawire.Request, reply []byte) (code int16, err error) {
	body, err := request.DecodeReply(reply)
	codes := []int16{}
	switch body := body.(type) {
	case *kmsg.EndTxnResponse:
		codes = append(codes, body.ErrorCode)
	case *kmsg.ProduceResponse:
		for _, topic := range body.Topics {
			for _, p := range topic.Partitions {
				codes = append(codes, p.ErrorCode)
			}
		}
	case *kmsg.OffsetCommitResponse:
		for _, topic := range body.Topics {
			for _, p := range topic.Partitions {
				codes = append(codes, p.ErrorCode)
			}
		}
	}
	return append(without(codes, []int16{0}), 0)[0], err
}
