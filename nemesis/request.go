package nemesis

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/trait"
)

const requestTimeout = 15 * time.Second

// isRequest says whether a request is of a kind that a scenario can name.
func isRequest(kind string, request kafkawire.Request) bool {
	switch kind {
	case "produce":
		return request.Key == kmsg.Produce
	case "offset-commit":
		return request.Key == kmsg.OffsetCommit
	}
	if request.Key != kmsg.EndTxn {
		return false
	}
	body, err := request.Decode()
	if err != nil {
		return false
	}
	if body.(*kmsg.EndTxnRequest).Commit {
		return kind == "commit"
	}
	return kind == "abort"
}

// errorCodeIn returns the first error code in the reply to such a request, or zero.
func errorCodeIn(request kafkawire.Request, reply []byte) (code int16, err error) {
	body, err := request.DecodeReply(reply)
	switch body := body.(type) {
	case *kmsg.EndTxnResponse:
		code = body.ErrorCode
	case *kmsg.ProduceResponse:
		for _, topic := range body.Topics {
			for _, p := range topic.Partitions {
				code = cmp.Or(code, p.ErrorCode)
			}
		}
	case *kmsg.OffsetCommitResponse:
		for _, topic := range body.Topics {
			for _, p := range topic.Partitions {
				code = cmp.Or(code, p.ErrorCode)
			}
		}
	}
	return code, err
}

func succeeded(request kafkawire.Request, reply []byte) bool {
	code, err := errorCodeIn(request, reply)
	return err == nil && code == 0
}

// awaitRequest waits for a hook to send the address of the request that it caught, and returns the broker there.
func (e *Env) awaitRequest(ctx context.Context, caught <-chan string, kind string) ([]*broker.Node, error) {
	select {
	case address := <-caught:
		return e.Cluster.BrokersAt(address), nil
	case <-time.After(requestTimeout):
		return nil, fmt.Errorf("no client made a successful %s request in %s", kind, requestTimeout)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// transactionEndings lists the ways in which the workload ends its transactions. Where it also aborts, commits are
// listed twice so that the search tries them more often.
func transactionEndings(setup trait.Setup) []string {
	switch {
	case setup.Aborts:
		return []string{"commit", "commit", "abort"}
	case setup.Commits:
		return []string{"commit"}
	default:
		return nil
	}
}
