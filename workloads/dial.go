package workloads

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// watcher is shown each request that a client sends to a broker, and may ask to see the reply.
type watcher func(broker int32, request kafkawire.Request) kafkawire.OnReply

// dialer returns the dialer of one client. When clientCtx ends, the client's connections drop as if its process
// had died. watch may be nil.
func (w *Workload) dialer(clientCtx context.Context, dial Dialer, watch watcher) Dialer {
	dial = withBackoff(dial)
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if clientCtx.Err() != nil {
			return nil, kgo.ErrClientClosed
		}
		ctx, cancel := context.WithTimeout(ctx, w.spec.RequestTimeout)
		defer cancel()
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		if watch != nil {
			broker := w.brokerAt(address)
			conn = kafkawire.Tap(conn, func(request kafkawire.Request) kafkawire.OnReply {
				return watch(broker, request)
			})
		}
		return contextConn{conn, context.AfterFunc(clientCtx, func() { conn.Close() })}, nil
	}
}

// brokerAt returns the ID of the broker at an address, or None.
func (w *Workload) brokerAt(address string) int32 {
	if broker, known := w.env.Brokers[address]; known {
		return broker
	}
	return history.None
}

// withBackoff returns a failed dial's error again for a moment, as the Java client fails all the requests that
// waited for one connection. Without it franz-go dials again for each queued request in turn, and a partition
// cannot move to its new leader until all of those dials have timed out.
func withBackoff(dial Dialer) Dialer {
	type failure struct {
		at  time.Time
		err error
	}
	var mu sync.Mutex
	failures := map[string]failure{}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		mu.Lock()
		last := failures[address]
		mu.Unlock()
		if time.Since(last.at) < retryBackoff/2 {
			return nil, last.err
		}
		conn, err := dial(ctx, network, address)
		if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			mu.Lock()
			defer mu.Unlock()
			failures[address] = failure{time.Now(), err}
		}
		return conn, err
	}
}

// contextConn is a connection that is closed when a context ends.
type contextConn struct {
	net.Conn
	stopWatchingContext func() bool
}

func (c contextConn) Close() error {
	c.stopWatchingContext()
	return c.Conn.Close()
}
