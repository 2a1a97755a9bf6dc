package forward

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// greeting returns a broker that sends one byte, and then reads until its connection ends.
func greeting(first byte) Dial {
	return func(context.Context) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			_, _ = far.Write([]byte{first})
			_, _ = io.Copy(io.Discard, far)
		}()
		return near, nil
	}
}

func open(t *testing.T, dial Dial) *Port {
	port, err := Listen(0, dial, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(port.Close)
	return port
}

// connect returns a connection once it has been greeted.
func connect(t *testing.T, port *Port, want byte) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", port.Address())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	got := []byte{0}
	if _, err := conn.Read(got); err != nil || got[0] != want {
		t.Fatalf("the greeting is %q (%v), want %q", got, err, want)
	}
	return conn
}

func awaitState(t *testing.T, port *Port, want state) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		conn, err := net.DialTimeout("tcp", port.Address(), 200*time.Millisecond)
		if err == nil {
			conn.Close()
		}
		seen := map[state]bool{
			accepting: err == nil, refusing: errors.Is(err, syscall.ECONNREFUSED), silent: os.IsTimeout(err),
		}
		if seen[want] {
			return
		}
	}
	t.Fatalf("the port never came to state %d", want)
}

func TestAPortDoesAsItsBrokerDoesAndRecovers(t *testing.T) {
	var broker atomic.Int32
	port := open(t, func(ctx context.Context) (net.Conn, error) {
		switch state(broker.Load()) {
		case refusing:
			return nil, syscall.ECONNREFUSED
		case silent:
			<-ctx.Done()
			return nil, ctx.Err()
		default:
			return greeting('a')(ctx)
		}
	})
	port.FollowBroker()
	for _, next := range []state{refusing, accepting, silent, accepting, silent, refusing, accepting} {
		broker.Store(int32(next))
		awaitState(t, port, next)
	}
	connect(t, port, 'a')
}

func TestARefusingPortStaysReserved(t *testing.T) {
	port := open(t, func(context.Context) (net.Conn, error) { return nil, syscall.ECONNREFUSED })
	awaitState(t, port, refusing)
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(fd) //nolint:errcheck // Nothing was sent.
	address, _ := net.ResolveTCPAddr("tcp", port.Address())
	err = syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: address.Port})
	if !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("binding the port gave %v", err)
	}
}

// resetting is a broker's connection that is reset when the client writes to it.
type resetting struct{ net.Conn }

func (r resetting) Write([]byte) (int, error) { return 0, syscall.ECONNRESET }

func TestAResetIsPassedOn(t *testing.T) {
	conn := connect(t, open(t, func(ctx context.Context) (net.Conn, error) {
		conn, err := greeting('a')(ctx)
		return resetting{conn}, err
	}), 'a')
	_, _ = conn.Write([]byte{1})
	if _, err := conn.Read([]byte{0}); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the client got %v", err)
	}
}

// slowToClose does work in its first Close, as a recorded connection does.
type slowToClose struct {
	net.Conn
	closing, closed *atomic.Bool
}

func (s slowToClose) Close() error {
	first := !s.closing.Swap(true)
	err := s.Conn.Close()
	if first {
		time.Sleep(50 * time.Millisecond)
		s.closed.Store(true)
	}
	return err
}

func TestRestoreWaitsUntilTheReroutedConnectionsAreClosed(t *testing.T) {
	port := open(t, greeting('a'))
	before := connect(t, port, 'a')
	var closing, closed atomic.Bool
	restore := port.Reroute(func(ctx context.Context) (net.Conn, error) {
		conn, err := greeting('b')(ctx)
		return slowToClose{conn, &closing, &closed}, err
	})
	connect(t, port, 'b')
	restore()
	if !closed.Load() {
		t.Error("restore returned while a connection was still being closed")
	}
	connect(t, port, 'a')
	if _, err := before.Write([]byte{1}); err != nil {
		t.Errorf("the older connection ended: %v", err)
	}
}
