package forward

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
)

// route is one way from a port to its broker, with the connections that took it.
type route struct {
	port  *Port
	dial  Dial
	open  context.Context
	close context.CancelFunc
	conns sync.WaitGroup
}

func (p *Port) newRoute(dial Dial) *route {
	r := &route{port: p, dial: dial}
	r.open, r.close = context.WithCancel(p.open)
	return r
}

// Reroute has new connections go through dial. When restore returns, all of those connections are closed.
func (p *Port) Reroute(dial Dial) (restore func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, rerouted := p.route, p.newRoute(dial)
	p.route = rerouted
	return func() {
		p.mu.Lock()
		p.route = before
		p.mu.Unlock()
		rerouted.close()
		rerouted.conns.Wait()
	}
}

// serve relays a connection in the background.
func (r *route) serve(client *net.TCPConn) {
	r.conns.Add(1)
	r.port.running.Go(func() {
		defer r.conns.Done()
		r.relay(client)
	})
}

// relay copies both ways until either side ends. The client sees a reset where the broker's side had one.
func (r *route) relay(client *net.TCPConn) {
	defer client.Close() //nolint:errcheck // Nothing is left to send.
	broker, err := r.dial(r.open)
	if err != nil {
		r.brokerEnded(client, err)
		return
	}
	// Closing a recorded connection records its open requests, so restore must wait for that too.
	closed := make(chan struct{})
	stop := context.AfterFunc(r.open, func() {
		defer close(closed)
		broker.Close()
		client.Close() //nolint:errcheck // This only wakes a write to a client that does not read.
	})
	defer func() {
		if !stop() {
			<-closed
		}
	}()

	plain := net.Conn(client)
	if r.port.decrypt != nil {
		plain = r.port.decrypt(client)
	}
	var requests sync.WaitGroup
	requests.Go(func() {
		_, _ = io.Copy(broker, plain) // Closing the broker's side reports any error to the other direction.
		broker.Close()
	})
	_, err = io.Copy(plain, broker)
	broker.Close()
	r.brokerEnded(client, err)
	client.Close() //nolint:errcheck // This only wakes the read of requests.
	requests.Wait()
}

// brokerEnded prepares the client's side for closing. If the broker has died, the port must refuse connections
// before the client learns of that and connects again.
func (r *route) brokerEnded(client *net.TCPConn, err error) {
	if err != nil {
		_ = client.SetLinger(0) // It fails only if the client is gone.
	}
	if !errors.Is(err, net.ErrClosed) {
		r.port.probe(probeEvery)
	}
}
