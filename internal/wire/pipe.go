package wire

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"
)

// Pipes joins a process's output and input into one connection.
type Pipes struct {
	io.ReadCloser
	io.WriteCloser
}

// Close closes both pipes.
func (p Pipes) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }

// abort closes a connection and wakes its reader. A stream's Close alone ends only the sending half.
func abort(conn net.Conn) {
	_ = conn.SetDeadline(time.Now())
	conn.Close()
}

// Splice copies between two connections until either ends, then closes both.
func Splice(a, b net.Conn) {
	ended := make(chan struct{}, 2)
	copyTo := func(dst, src net.Conn) {
		_, _ = io.Copy(dst, src)
		ended <- struct{}{}
	}
	go copyTo(a, b)
	go copyTo(b, a)
	<-ended
	abort(a)
	abort(b)
}

// AsSocket makes a stream fail and close as a TCP connection does, which is what clients' retry logic looks for.
func AsSocket(stream net.Conn) net.Conn { return socket{stream} }

type socket struct{ net.Conn }

func (s socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	return n, socketError("read", err)
}

func (s socket) Write(p []byte) (int, error) {
	n, err := s.Conn.Write(p)
	return n, socketError("write", err)
}

func (s socket) Close() error {
	abort(s.Conn)
	return nil
}

func socketError(op string, err error) error {
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return err
	case errors.Is(err, yamux.ErrTimeout):
		err = os.ErrDeadlineExceeded
	default:
		err = os.NewSyscallError(op, syscall.ECONNRESET)
	}
	return &net.OpError{Op: op, Net: "tcp", Err: err}
}
