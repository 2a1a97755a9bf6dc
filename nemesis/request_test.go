package nemesis_test

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/kafkawire"
)

// pipeBroker answers each request over an in-memory pipe, and notes its correlation ID.
type pipeBroker struct {
	mu       sync.Mutex
	received []int32
	// endTxnError is the error code of its replies to EndTxn.
	endTxnError int16
}

func (b *pipeBroker) accept() net.Conn {
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		for {
			frame, err := readFrame(server)
			if err != nil {
				return
			}
			if _, err := server.Write(b.answer(frame)); err != nil {
				return
			}
		}
	}()
	return client
}

func (b *pipeBroker) answer(frame []byte) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	request, _ := kafkawire.ParseRequest(frame)
	b.received = append(b.received, request.Correlation)
	body := request.Key.Response()
	if endTxn, ok := body.(*kmsg.EndTxnResponse); ok {
		endTxn.ErrorCode = b.endTxnError
	}
	reply := body.AppendTo(binary.BigEndian.AppendUint32(nil, uint32(request.Correlation)))
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(reply))), reply...)
}

func (b *pipeBroker) refuseEndTxn(code int16) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.endTxnError = code
}

func readFrame(conn net.Conn) ([]byte, error) {
	frame := make([]byte, 4)
	if _, err := io.ReadFull(conn, frame); err != nil {
		return nil, err
	}
	frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
	_, err := io.ReadFull(conn, frame[4:])
	return frame, err
}

var errNoReply = errors.New("no reply")

// send makes one request to broker-2 through the interceptor, and waits a second for its reply.
func (f *fixture) send(correlation int32, request kmsg.Request) error {
	conn, err := f.requests.Dial(f.Context(), "tcp", f.cluster.Connection().Seeds[1])
	f.must(err)
	defer conn.Close()
	f.must(conn.SetDeadline(time.Now().Add(time.Second)))
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID("client"))
	if _, err := conn.Write(formatter.AppendRequest(nil, request, correlation)); err != nil {
		return err
	}
	_, err = readFrame(conn)
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return errNoReply
	}
	return err
}

func (f *fixture) wantReply(correlation int32, request kmsg.Request, want error) {
	f.Helper()
	if err := f.send(correlation, request); !errors.Is(err, want) {
		f.Errorf("request %d ended in %v, want %v", correlation, err, want)
	}
}

func (f *fixture) wantReceived(want ...int32) {
	f.Helper()
	f.server.mu.Lock()
	defer f.server.mu.Unlock()
	if !slices.Equal(f.server.received, want) {
		f.Errorf("the broker received %v, want %v", f.server.received, want)
	}
}

// injectWhile injects a fault, which waits for a request, while a client runs.
func (f *fixture) injectWhile(fault string, client func()) string {
	step := f.step(fault)
	injected := make(chan error, 1)
	go func() { injected <- f.nemesis.Inject(f.Context(), step.Kind.Name, step.Name, step.Fault) }()
	synctest.Wait()
	client()
	f.must(<-injected)
	return step.Name
}

func commit() kmsg.Request  { return &kmsg.EndTxnRequest{Commit: true} }
func abort() kmsg.Request   { return &kmsg.EndTxnRequest{} }
func produce() kmsg.Request { return &kmsg.ProduceRequest{} }

func TestDropReplyDropsOneSuccessfulReplyOfItsKind(t *testing.T) {
	onFake(t, func(f *fixture) {
		name := f.injectWhile("drop-reply, request: commit", func() {
			f.wantReply(1, produce(), nil)
			f.wantReply(2, abort(), nil)
			f.server.refuseEndTxn(kerr.ConcurrentTransactions.Code)
			f.wantReply(3, commit(), nil)
			f.server.refuseEndTxn(0)
			f.wantReply(4, commit(), kafkawire.ErrReset)
		})
		f.wantReply(5, commit(), nil)
		f.wantReceived(1, 2, 3, 4, 5)
		if record := f.heal(name); !record.Proven || !record.Healed || record.Nodes[0] != "broker-2" {
			f.Errorf("got %+v", record)
		}
	})
}

func TestAHeldRequestArrivesAtTheHeal(t *testing.T) {
	for client, sees := range map[string]error{"retries": kafkawire.ErrReset, "waits": errNoReply} {
		onFake(t, func(f *fixture) {
			name := f.injectWhile("hold-request, client: "+client, func() { f.wantReply(1, produce(), sees) })
			f.wantReply(2, produce(), nil)
			record := f.heal(name)
			f.wantReceived(2, 1)
			if !record.Proven || !strings.HasSuffix(record.HealProof, "accepted it") {
				f.Errorf("got %+v", record)
			}
		})
	}
}

func TestAHeldCommitArrivesRightAfterTheNextWrite(t *testing.T) {
	onFake(t, func(f *fixture) {
		name := f.injectWhile("hold-request, request: commit, until: next-write", func() {
			f.wantReply(1, commit(), kafkawire.ErrReset)
		})
		f.wantReply(2, commit(), nil)
		f.server.refuseEndTxn(kerr.ProducerFenced.Code)
		f.wantReply(3, produce(), nil)
		f.wantReceived(2, 3, 1)
		record := f.heal(name)
		f.wantReceived(2, 3, 1)
		if !record.Proven || !strings.HasSuffix(record.HealProof, "PRODUCER_FENCED") {
			f.Errorf("got %+v", record)
		}
	})
}

func TestARequestFaultWithNoRequestIsAnError(t *testing.T) {
	for _, fault := range []string{"drop-reply", "hold-request"} {
		onFake(t, func(f *fixture) {
			if _, err := f.inject(fault); err == nil || !strings.Contains(err.Error(), "no client made") {
				f.Errorf("%s: got %v", fault, err)
			}
			f.wantReply(1, produce(), nil)
		})
	}
}
