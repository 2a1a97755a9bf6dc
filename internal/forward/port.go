// Package forward serves a lab's broker on 127.0.0.1, for programs that cannot reach the lab's own network.
//
// A plain forwarder accepts every connection, and so softens faults. A Port instead does what the broker's own port
// does: it refuses connections while the broker is dead, and does not answer them while the link is cut.
package forward

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/ackproof/ackproof/internal/clock"
)

const (
	probeEvery   = 100 * time.Millisecond
	probeTimeout = 3 * time.Second
	// silentAfter is how many probes in a row must be unanswered. A slow link answers each one, only later.
	silentAfter = 5
)

// Dial connects to the broker.
type Dial func(ctx context.Context) (net.Conn, error)

// Decrypt returns what a client sends and receives in plain text. It may wait for the client's first byte.
type Decrypt func(client net.Conn) net.Conn

// state is what a port does with an attempt to connect.
type state int

const (
	accepting state = iota
	refusing
	silent
)

// Port is one broker's port on 127.0.0.1.
type Port struct {
	address     string
	reservation io.Closer
	dial        Dial
	decrypt     Decrypt

	open       context.Context
	markClosed context.CancelFunc
	running    sync.WaitGroup

	mu    sync.Mutex
	state state
	// listener is nil while the port is refusing.
	listener   *net.TCPListener
	unanswered int
	route      *route
}

// Listen opens a port, or any free one for zero. It accepts every connection until FollowBroker is called.
// With a nil decrypt, every client's bytes go on as they came.
func Listen(port int, dial Dial, decrypt Decrypt) (*Port, error) {
	listener, err := listen(fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, err
	}
	p := &Port{address: listener.Addr().String(), dial: dial, decrypt: decrypt, listener: listener}
	if p.reservation, err = reserve(listener); err != nil {
		listener.Close() //nolint:errcheck // It has accepted nothing.
		return nil, err
	}
	p.open, p.markClosed = context.WithCancel(context.Background())
	p.route = p.newRoute(dial)
	p.running.Go(func() { p.accept(listener) })
	return p, nil
}

// Address is the port's host and number.
func (p *Port) Address() string { return p.address }

// FollowBroker makes the port do as the broker's own does, from now until it is closed.
func (p *Port) FollowBroker() {
	p.running.Go(func() {
		for clock.Sleep(p.open, probeEvery) {
			p.mu.Lock()
			p.unanswered++
			if p.unanswered > silentAfter {
				p.enter(silent)
			}
			p.mu.Unlock()
			p.running.Go(func() { p.probe(probeTimeout) })
		}
	})
}

// probe connects to the broker, and has the port give the same answer to its clients.
func (p *Port) probe(timeout time.Duration) {
	ctx, cancel := context.WithCancel(p.open)
	defer cancel()
	// With a deadline, the dial could fail just before ctx ends, and that would look like a refusal.
	defer time.AfterFunc(timeout, cancel).Stop()
	conn, err := p.dial(ctx)
	answer := accepting
	switch {
	case err == nil:
		conn.Close()
	case ctx.Err() != nil:
		return
	default:
		answer = refusing
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unanswered = 0
	p.enter(answer)
}

// enter changes the port's state. If that fails, the next probe tries again. The caller holds mu.
func (p *Port) enter(next state) {
	if next == p.state || p.open.Err() != nil {
		return
	}
	if next == refusing {
		p.stopListening()
		return
	}
	if p.listener == nil {
		listener, err := listen(p.address)
		if err != nil {
			return
		}
		p.listener, p.state = listener, accepting
		p.running.Go(func() { p.accept(listener) })
	}
	if next != p.state && ignoreNewConnections(p.listener, next == silent) == nil {
		p.state = next
	}
}

func (p *Port) stopListening() {
	if p.listener != nil {
		p.listener.Close() //nolint:errcheck // The socket is gone either way.
	}
	p.listener, p.state = nil, refusing
}

func (p *Port) accept(listener *net.TCPListener) {
	for {
		client, err := listener.AcceptTCP()
		if err != nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.listener == listener { // It was not closed on purpose, so the next probe opens another.
				p.stopListening()
			}
			return
		}
		p.mu.Lock()
		p.route.serve(client)
		p.mu.Unlock()
	}
}

// Close closes the port and all its connections.
func (p *Port) Close() {
	p.mu.Lock()
	p.markClosed()
	p.stopListening()
	p.mu.Unlock()
	p.running.Wait()
	p.reservation.Close()
}
