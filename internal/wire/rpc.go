package wire

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/hashicorp/yamux"
)

// Method is a call with typed request and reply. Each call has a stream to itself, so none waits for another.
type Method[In, Out any] string

// maxMessage keeps stray bytes on the connection from exhausting memory. A JVM's class data archive fits in it.
const maxMessage = 512 << 20

type header struct {
	Method string `json:",omitempty"`
	Error  string `json:",omitempty"`
}

func sessionConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false // Only the lease decides when the other side is gone.
	config.ConnectionWriteTimeout = LeaseTerm
	config.MaxStreamWindowSize = 4 << 20
	config.LogOutput = io.Discard
	return config
}

// Send writes one length-prefixed message. The prefix lets raw bytes follow it on the stream.
func Send[T any](w io.Writer, message T) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	return err
}

// Receive reads one message that Send wrote.
func Receive[T any](r io.Reader) (message T, err error) {
	var prefix [4]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return message, err
	}
	size := binary.BigEndian.Uint32(prefix[:])
	if size > maxMessage {
		return message, fmt.Errorf("a message of %d bytes is too large", size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return message, err
	}
	err = json.Unmarshal(body, &message)
	return message, err
}

// Client is the harness's end of an agent connection.
type Client struct{ session *yamux.Session }

// NewClient takes over an agent's standard input and output.
func NewClient(conn io.ReadWriteCloser) (*Client, error) {
	session, err := yamux.Client(conn, sessionConfig())
	return &Client{session}, err
}

// Close ends the agent's input, upon which it undoes everything and exits.
func (c *Client) Close() error { return c.session.Close() }

// Call makes the call and waits for its reply.
func (m Method[In, Out]) Call(ctx context.Context, c *Client, in In) (Out, error) {
	out, stream, err := m.Open(ctx, c, in)
	if err == nil {
		stream.Close()
	}
	return out, err
}

// Open is Call for a method that goes on as a stream. The stream outlives ctx.
func (m Method[In, Out]) Open(ctx context.Context, c *Client, in In) (out Out, _ net.Conn, err error) {
	// The stream is not a named result, because the watcher below may still use it after Open has returned nil.
	stream, err := c.session.Open()
	if err != nil {
		return out, nil, fmt.Errorf("the agent is gone: %w", err)
	}
	stopWatching := context.AfterFunc(ctx, func() { abort(stream) })
	out, err = m.exchange(stream, in)
	if !stopWatching() {
		err = context.Cause(ctx)
	}
	if err != nil {
		stream.Close()
		return out, nil, fmt.Errorf("%s: %w", string(m), err)
	}
	return out, stream, nil
}

func (m Method[In, Out]) exchange(stream net.Conn, in In) (out Out, err error) {
	if err := errors.Join(Send(stream, header{Method: string(m)}), Send(stream, in)); err != nil {
		return out, err
	}
	reply, err := Receive[header](stream)
	if err != nil {
		return out, fmt.Errorf("no answer from the agent: %w", err)
	}
	if reply.Error != "" {
		return out, errors.New(reply.Error)
	}
	return Receive[Out](stream)
}

// Server is the agent's end of an agent connection. It holds the handler of each method.
type Server map[string]func(net.Conn)

// Handle serves the method with fn.
func (m Method[In, Out]) Handle(s Server, fn func(In) (Out, error)) {
	m.HandleStream(s, func(in In) (Out, func(net.Conn), error) {
		out, err := fn(in)
		return out, func(net.Conn) {}, err
	})
}

// HandleStream serves the method with fn, and after a good reply gives the stream to the function it returned.
func (m Method[In, Out]) HandleStream(s Server, fn func(In) (Out, func(net.Conn), error)) {
	s[string(m)] = func(stream net.Conn) {
		in, err := Receive[In](stream)
		if err != nil {
			return
		}
		out, useStream, err := fn(in)
		if err != nil {
			_ = Send(stream, header{Error: err.Error()})
			return
		}
		// If the caller has gone, useStream finds the stream broken and releases what fn acquired.
		_ = Send(stream, header{})
		_ = Send(stream, out)
		useStream(stream)
	}
}

// Serve answers calls until the connection ends.
func (s Server) Serve(conn io.ReadWriteCloser) error {
	session, err := yamux.Server(conn, sessionConfig())
	if err != nil {
		return err
	}
	for {
		stream, err := session.Accept()
		if err != nil {
			return err
		}
		go s.answer(stream)
	}
}

func (s Server) answer(stream net.Conn) {
	defer stream.Close()
	call, err := Receive[header](stream)
	handler := s[call.Method]
	if err != nil || handler == nil {
		_ = Send(stream, header{Error: "the agent has no such method"})
		return
	}
	handler(stream)
}
