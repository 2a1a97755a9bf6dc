package wire

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"testing"
	"time"
)

func connect(t *testing.T, s Server) *Client {
	ours, theirs := net.Pipe()
	go s.Serve(theirs) //nolint:errcheck // It fails only when the connection ends.
	client, err := NewClient(ours)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestARenewalNeverWaitsForADisk(t *testing.T) {
	s := Server{}
	entered, thaw := make(chan struct{}), make(chan struct{})
	defer close(thaw)
	Renew.Handle(s, func(Nothing) (Nothing, error) { return Nothing{}, nil })
	Disk.Handle(s, func(DiskRequest) (DiskReport, error) {
		close(entered)
		<-thaw
		return DiskReport{}, nil
	})
	client := connect(t, s)
	ctx, cancel := context.WithCancel(t.Context())
	stalled := make(chan error)
	go func() {
		_, err := Disk.Call(ctx, client, DiskRequest{Op: Try})
		stalled <- err
	}()
	<-entered
	if _, err := Renew.Call(t.Context(), client, Nothing{}); err != nil {
		t.Error(err)
	}
	cancel()
	if !errors.Is(<-stalled, context.Canceled) {
		t.Error("the stalled call did not end with its context")
	}
	if _, err := FindKafka.Call(t.Context(), client, Nothing{}); err == nil {
		t.Error("a method that the agent lacks gave no error")
	}
}

func TestAStreamBehavesAsASocket(t *testing.T) {
	s := Server{}
	Dial.HandleStream(s, func(netip.AddrPort) (bool, func(net.Conn), error) {
		return true, func(stream net.Conn) {
			_, _ = stream.Write([]byte("raw"))
			_, _ = io.Copy(io.Discard, stream)
		}, nil
	})
	_, stream, err := Dial.Open(t.Context(), connect(t, s), netip.AddrPort{})
	if err != nil {
		t.Fatal(err)
	}
	conn := AsSocket(stream)
	got := make([]byte, 3)
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != "raw" {
		t.Fatalf("got %q, %v", got, err)
	}
	_ = conn.SetReadDeadline(time.Now())
	if _, err := conn.Read(got); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a passed deadline gave %v", err)
	}
}

// cancellingReply calls cancelCall as it is decoded, which is the last moment at which a call can be cancelled.
type cancellingReply struct{}

var cancelCall context.CancelFunc

func (*cancellingReply) UnmarshalJSON([]byte) error {
	cancelCall()
	return nil
}

func TestACallThatIsCancelledAsItsReplyArrivesDoesNotCrash(t *testing.T) {
	const method = Method[Nothing, cancellingReply]("cancel")
	s := Server{}
	method.Handle(s, func(Nothing) (cancellingReply, error) { return cancellingReply{}, nil })
	client := connect(t, s)
	for range 100 {
		ctx, cancel := context.WithCancel(t.Context())
		cancelCall = cancel
		if _, stream, err := method.Open(ctx, client, Nothing{}); stream != nil || !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, %v", stream, err)
		}
	}
}
