package kafkawire

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestATruncatedReplyIsAnError(t *testing.T) {
	if reply, err := ReadReply(strings.NewReader("\x00\x00\x00\x03ab")); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v", reply, err)
	}
}
