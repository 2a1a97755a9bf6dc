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
	return &tap{Conn: conn, watch: watch, pending: map[int32]OnReply{}}
}

const replyHeader = 8 // the size, then the correlation ID

type tap struct {
	net.Conn
	watch func(Request) OnReply

	mu      sync.Mutex
	pending map[int32]OnReply // nil once closed

	frame   []byte // the reply being read: its header, and the rest if it is watched
	missing int    // how much of it is still to come, once its header is known
	watched bool
}

func (t *tap) Write(frame []byte) (int, error) {
	if request, ok := ParseRequest(frame); ok {
		if onReply := t.watch(request); onReply != nil && !t.expect(request.Correlation, onReply) {
			onReply(nil)
		}
	}
	return t.Conn.Write(frame)
}

func (t *tap) expect(correlation int32, onReply OnReply) (open bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending != nil {
		t.pending[correlation] = onReply
	}
	return t.pending != nil
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	for rest := p[:n]; len(rest) > 0; {
		if rest = t.consume(rest); len(t.frame) < replyHeader || t.missing > 0 {
			continue
		}
		reply := t.frame[4:]
		t.frame = t.frame[:0]
		if onReply := t.take(int32(binary.BigEndian.Uint32(reply))); onReply != nil && !onReply(reply) {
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
		if t.frame = append(t.frame, data[:n]...); len(t.frame) == replyHeader {
			t.missing = max(0, int(binary.BigEndian.Uint32(t.frame))-4)
			t.mu.Lock()
			t.watched = t.pending[int32(binary.BigEndian.Uint32(t.frame[4:]))] != nil
			t.mu.Unlock()
		}
		return data[n:]
	}
	n := min(len(data), t.missing)
	if t.missing -= n; t.watched {
		t.frame = append(t.frame, data[:n]...)
	}
	return data[n:]
}

func (t *tap) take(correlation int32) OnReply {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.pending, correlation)
	return t.pending[correlation]
}

func (t *tap) Close() error {
	err := t.Conn.Close()
	t.mu.Lock()
	unanswered := t.pending
	t.pending = nil
	t.mu.Unlock()
	for _, onReply := range unanswered {
		onReply(nil)
	}
	return err
}
