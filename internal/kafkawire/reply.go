package kafkawire

import (
	"encoding/binary"
	"io"
)

// ReadReply reads one reply, and returns it without its size.
func ReadReply(conn io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	reply, err := io.ReadAll(io.LimitReader(conn, int64(size)))
	if err == nil && len(reply) < int(size) {
		return nil, io.ErrUnexpectedEOF
	}
	return reply, err
}
