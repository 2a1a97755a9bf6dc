package kafkawire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
)

// maxRequestBytes is the size of the largest request, which is also Kafka's default for socket.request.max.bytes.
const maxRequestBytes = 100 << 20

// ErrTooLarge means that a frame claims more than maxRequestBytes.
var ErrTooLarge = fmt.Errorf("a request claims to be over the limit of %d MiB", maxRequestBytes>>20)

// ErrTLS means that a client began a TLS handshake where a request was expected.
var ErrTLS = errors.New("the client began a TLS handshake on a plain-text port")

// InWholeFrames returns a connection that takes a client's bytes in any pieces, and writes each request to conn in
// one Write, size first. It holds only bytes that have really arrived, whatever size a request claims.
func InWholeFrames(conn net.Conn) net.Conn { return &splitter{Conn: conn} }

type splitter struct {
	net.Conn
	unfinished []byte
}

func (s *splitter) Write(data []byte) (int, error) {
	s.unfinished = append(s.unfinished, data...)
	rest := s.unfinished
	for len(rest) >= sizePrefix {
		size := binary.BigEndian.Uint32(rest)
		const tlsHandshake = 0x1603 // These are a TLS record's type and major version.
		switch {
		case size>>16 == tlsHandshake:
			return 0, ErrTLS
		case size > maxRequestBytes:
			return 0, ErrTooLarge
		}
		end := sizePrefix + int(size)
		if len(rest) < end {
			break
		}
		if _, err := s.Conn.Write(rest[:end]); err != nil {
			return 0, err
		}
		rest = rest[end:]
	}
	if len(rest) < len(s.unfinished) {
		s.unfinished = append(s.unfinished[:0], rest...)
	}
	return len(data), nil
}
