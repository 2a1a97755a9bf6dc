// Package kafkawire reads Kafka's requests and replies off a client's connection, so that
// each attempt can be recorded, and a single one can be dropped or delayed.
package kafkawire

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A frame starts with its size. In a reply the correlation ID comes next.
const (
	sizePrefix      = 4
	correlationSize = 4
	replyHeader     = sizePrefix + correlationSize
)

// Request is one request frame. It is valid only during the Write that carries it.
type Request struct {
	Key         kmsg.Key
	Version     int16
	Correlation int32
	ClientID    string

	// rest holds the header's tagged fields and then the body.
	rest      []byte
	badHeader bool
}

// ParseRequest reads a frame's header. franz-go writes each frame, size first, in one Write.
func ParseRequest(frame []byte) (request Request, ok bool) {
	r := kbin.Reader{Src: frame}
	size := r.Int32()
	request = Request{Key: kmsg.Key(r.Int16()), Version: r.Int16(), Correlation: r.Int32()}
	if id := r.NullableString(); id != nil {
		request.ClientID = *id
	}
	request.rest = r.Src
	request.badHeader = !r.Ok() || int(size) != len(frame)-sizePrefix
	return request, !request.badHeader
}

// Decode returns the request's body.
func (q Request) Decode() (kmsg.Request, error) {
	if q.badHeader {
		return nil, errors.New("it has no valid header")
	}
	body := q.Key.Request()
	if body == nil || q.Version < 0 || q.Version > body.MaxVersion() {
		return nil, errors.New("ackproof does not know that request or version")
	}
	body.SetVersion(q.Version)
	return body, body.ReadFrom(skipTags(q.rest, body.IsFlexible()))
}

// DecodeReply returns the body of the answer to this request, given without its size.
func (q Request) DecodeReply(reply []byte) (kmsg.Response, error) {
	body := q.Key.Response()
	if body == nil || len(reply) < correlationSize {
		return nil, errors.New("no reply")
	}
	body.SetVersion(q.Version)
	return body, body.ReadFrom(skipTags(reply[correlationSize:], body.IsFlexible()))
}

func skipTags(src []byte, flexible bool) []byte {
	r := kbin.Reader{Src: src}
	if flexible {
		kmsg.SkipTags(&r)
	}
	return r.Src
}
