package kafkawire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type scriptedConn struct {
	net.Conn
	replies io.Reader
}

func (c scriptedConn) Read(p []byte) (int, error) { return c.replies.Read(p) }
func (scriptedConn) Write(p []byte) (int, error)  { return len(p), nil }
func (scriptedConn) Close() error                 { return nil }

func reply(correlation int32, code int16) []byte {
	const noTags = 0
	header := append(binary.BigEndian.AppendUint32(nil, uint32(correlation)), noTags)
	body := (&kmsg.EndTxnResponse{Version: 3, ErrorCode: code}).AppendTo(header)
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

// tapped returns a connection that has sent four requests, and watches all but the second.
func tapped(replies []byte, onReply func(Request, []byte) bool) net.Conn {
	conn := Tap(scriptedConn{replies: bytes.NewReader(replies)}, func(request Request) OnReply {
		if request.Correlation == 2 {
			return nil
		}
		return func(reply []byte) bool { return onReply(request, reply) }
	})
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID("me"))
	for correlation := range int32(4) {
		_, _ = conn.Write(formatter.AppendRequest(nil, &kmsg.EndTxnRequest{Version: 3}, correlation+1))
	}
	return conn
}

func TestRepliesAreMatchedHoweverTheyAreRead(t *testing.T) {
	replies := slices.Concat(reply(1, 0), reply(2, 5), reply(3, 51))
	for size := 1; size <= len(replies); size++ {
		var seen []string
		conn := tapped(replies, func(request Request, reply []byte) bool {
			outcome := "unanswered"
			if body, err := request.DecodeReply(reply); err == nil {
				outcome = fmt.Sprint(body.(*kmsg.EndTxnResponse).ErrorCode)
			}
			seen = append(seen, fmt.Sprintf("%s %d %s", request.ClientID, request.Correlation, outcome))
			return true
		})
		var passed bytes.Buffer
		_, _ = io.CopyBuffer(struct{ io.Writer }{&passed}, struct{ io.Reader }{conn}, make([]byte, size))
		conn.Close()
		want := []string{"me 1 0", "me 3 51", "me 4 unanswered"}
		if !slices.Equal(seen, want) || !bytes.Equal(passed.Bytes(), replies) {
			t.Fatalf("in reads of %d bytes it saw %q", size, seen)
		}
	}
}

func TestADroppedReplyNeverArrivesWhole(t *testing.T) {
	got, err := io.ReadAll(tapped(reply(1, 0), func(Request, []byte) bool { return false }))
	if !errors.Is(err, ErrReset) || len(got) >= len(reply(1, 0)) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
}
