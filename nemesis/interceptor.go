package nemesis

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ackproof/ackproof/internal/kafkawire"
)

// Interceptor stands between the workload's clients and the brokers, where faults can act on single requests.
type Interceptor struct {
	dial func(ctx context.Context, network, address string) (net.Conn, error)

	mu    sync.Mutex
	hooks []*requestHook
}

// requestHook is shown every request while it is installed. Either function may be nil.
type requestHook struct {
	// take may keep a request from its broker, and then says whether the client is to see a reset.
	take func(address string, request kafkawire.Request, frame []byte) (taken, reset bool)
	// watch returns a function for the reply, or nil.
	watch func(address string, request kafkawire.Request) kafkawire.OnReply
}

// NewInterceptor wraps a dialer.
func NewInterceptor(dial func(ctx context.Context, network, address string) (net.Conn, error)) *Interceptor {
	return &Interceptor{dial: dial}
}

// install copies the list of hooks, since connections read it without the lock.
func (i *Interceptor) install(hook *requestHook) (remove func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.hooks = append(slices.Clone(i.hooks), hook)
	return func() {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.hooks = without(i.hooks, hook)
	}
}

func (i *Interceptor) installed() []*requestHook {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.hooks
}

// Dial is the clients' dialer.
func (i *Interceptor) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := i.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	intercepted := &interceptedConn{interceptor: i, address: address}
	intercepted.Conn = kafkawire.Tap(conn, intercepted.watch)
	return intercepted, nil
}

// DialForStream is Dial for a client that may write a request in several pieces, or several at once.
func (i *Interceptor) DialForStream(ctx context.Context, _ int32, address string) (net.Conn, error) {
	conn, err := i.Dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return kafkawire.InWholeFrames(conn), nil
}

type interceptedConn struct {
	net.Conn
	interceptor *Interceptor
	address     string
	// blocked is set once a request has been taken, since nothing can overtake it on its own connection.
	blocked atomic.Bool
}

// watch delivers a reply only if every hook that watches its request agrees.
func (c *interceptedConn) watch(request kafkawire.Request) kafkawire.OnReply {
	var watchers []kafkawire.OnReply
	for _, hook := range c.interceptor.installed() {
		if hook.watch == nil {
			continue
		}
		if onReply := hook.watch(c.address, request); onReply != nil {
			watchers = append(watchers, onReply)
		}
	}
	if watchers == nil {
		return nil
	}
	return func(reply []byte) (deliver bool) {
		for _, onReply := range watchers {
			if !onReply(reply) {
				return false
			}
		}
		return true
	}
}

func (c *interceptedConn) Write(frame []byte) (int, error) {
	if c.blocked.Load() {
		return len(frame), nil
	}
	for _, hook := range c.interceptor.installed() {
		request, ok := kafkawire.ParseRequest(frame)
		if !ok || hook.take == nil {
			continue
		}
		taken, reset := hook.take(c.address, request, frame)
		if reset {
			c.Close()
			return 0, kafkawire.ErrReset
		}
		if taken {
			c.blocked.Store(true)
			return len(frame), nil
		}
	}
	return c.Conn.Write(frame)
}
