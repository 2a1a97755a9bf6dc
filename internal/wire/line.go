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

// maxMessage bounds a message, so that noise on the line cannot exhaust memory. A class archive fits.
const maxMessage = 512 << 20

type header struct {
	Method string `json:",omitempty"`
	Error  string `json:",omitempty"`
}

func lineConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false // the lease is the only judge of silence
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
	return message, json.Unmarshal(body, &message)
}

// Client is the harness's end of a line.
type Client struct{ session *yamux.Session }

// NewClient takes over an agent's standard input and output.
func NewClient(line io.ReadWriteCloser) (*Client, error) {
	session, err := yamux.Client(line, lineConfig())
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
func (m Method[In, Out]) Open(ctx context.Context, c *Client, in In) (out Out, stream net.Conn, err error) {
	if stream, err = c.session.Open(); err != nil {
		return out, nil, fmt.Errorf("the agent is gone: %w", err)
	}
	abandon := context.AfterFunc(ctx, func() { abort(stream) })
	out, err = m.exchange(stream, in)
	if !abandon() {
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

// Server is the agent's end of a line: its handlers, by method.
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
		out, then, err := fn(in)
		if err != nil {
			_ = Send(stream, header{Error: err.Error()})
			return
		}
		// If the caller has gone, then finds the stream broken and releases what fn took.
		_, _ = Send(stream, header{}), Send(stream, out)
		then(stream)
	}
}

// Serve answers calls until the line ends.
func (s Server) Serve(line io.ReadWriteCloser) error {
	session, err := yamux.Server(line, lineConfig())
	if err != nil {
		return err
	}
	for {
		stream, err := session.Accept()
		if err != nil {
			return err
		}
		go func() {
			defer stream.Close()
			call, err := Receive[header](stream)
			if handler := s[call.Method]; err == nil && handler != nil {
				handler(stream)
			} else {
				_ = Send(stream, header{Error: "the agent has no such method"})
			}
		}()
	}
}
