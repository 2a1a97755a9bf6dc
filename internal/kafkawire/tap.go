package kafkawire

import (
	"encoding/binary"
	"net"
	"os"
	"sync"
	"syscall"
)

// ErrReset is what a client sees of a connection that was cut on purpose. It retries as after a real reset.
var ErrReset error = &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)}

// OnReply is called once for a watched request, before the client has seen all of the reply, or with nil if the
// connection closes unanswered. If it returns false, the reply is lost and the connection reset.
type OnReply func(reply []byte) (deliver bool)

// Tap calls watch with each request just before it is written. If watch returns nil, the reply is not looked at.
func Tap(conn net.Conn, watch func(Request) OnReply) net.Conn {
	return &tap{Conn: conn, watch: watch, pending: map[int32][]OnReply{}}
}

type tap struct {
	net.Conn
	watch func(Request) OnReply

	mu sync.Mutex
	// pending holds the watched requests by correlation ID. It is nil once the connection is closed.
	// Kafka lets a client use one ID for several open requests, and answers them in order.
	pending map[int32][]OnReply
	// closing makes every Close wait until the unanswered requests have been reported.
	closing sync.Once

	// frame holds the header of the reply that is being read, and its body too if the reply is watched.
	frame   []byte
	watched bool
	// missing counts the bytes of that reply that are still to come, once its header is known.
	missing int
}

func (t *tap) Write(frame []byte) (int, error) {
	request, _ := ParseRequest(frame) // A bad header shows when the request is decoded.
	onReply := t.watch(request)
	if onReply != nil && !t.expect(request.Correlation, onReply) {
		onReply(nil)
	}
	return t.Conn.Write(frame)
}

func (t *tap) expect(correlation int32, onReply OnReply) (open bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending != nil {
		t.pending[correlation] = append(t.pending[correlation], onReply)
	}
	return t.pending != nil
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	for rest := p[:n]; len(rest) > 0; {
		rest = t.consume(rest)
		if len(t.frame) < replyHeader || t.missing > 0 {
			continue
		}
		onReply := t.take(t.correlation())
		reply := t.frame[sizePrefix:]
		t.frame = t.frame[:0]
		if onReply != nil && !onReply(reply) {
			_ = t.Close()
			return 0, ErrReset
		}
	}
	return n, err
}

// consume takes bytes of the current reply, and returns those beyond it.
func (t *tap) consume(data []byte) []byte {
	if len(t.frame) < replyHeader {
		n := min(len(data), replyHeader-len(t.frame))
		t.frame = append(t.frame, data[:n]...)
		if len(t.frame) == replyHeader {
			t.missing = max(0, int(binary.BigEndian.Uint32(t.frame))-correlationSize)
			t.mu.Lock()
			t.watched = t.pending[t.correlation()] != nil
			t.mu.Unlock()
		}
		return data[n:]
	}
	n := min(len(data), t.missing)
	t.missing -= n
	if t.watched {
		t.frame = append(t.frame, data[:n]...)
	}
	return data[n:]
}

// correlation returns the ID in the header of the current reply.
func (t *tap) correlation() int32 { return int32(binary.BigEndian.Uint32(t.frame[sizePrefix:])) }

func (t *tap) take(correlation int32) OnReply {
	t.mu.Lock()
	defer t.mu.Unlock()
	waiting := t.pending[correlation]
	if len(waiting) == 0 {
		return nil
	}
	t.pending[correlation] = waiting[1:]
	if len(waiting) == 1 {
		delete(t.pending, correlation)
	}
	return waiting[0]
}

func (t *tap) Close() error {
	err := t.Conn.Close()
	t.closing.Do(t.reportUnanswered)
	return err
}

func (t *tap) reportUnanswered() {
	t.mu.Lock()
	unanswered := t.pending
	t.pending = nil
	t.mu.Unlock()
	for _, waiting := range unanswered {
		for _, onReply := range waiting {
			onReply(nil)
		}
	}
}
