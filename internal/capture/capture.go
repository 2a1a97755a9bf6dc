// Package capture decodes what an application and the brokers say to each other. It keeps nothing for each record,
// and passes every request and reply on unchanged.
//
// It only observes. Package reconcile later works out which attempts were one write, and which write each read found.
package capture

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/kafkawire"
)

// Config says what to capture.
type Config struct {
	// Topics has the topics to judge, each with what names its records.
	Topics map[string]IDSource
	// InputTopic is the one whose offset commits are judged.
	InputTopic string
	Now        func() time.Duration
	// Observe is called from many goroutines.
	Observe func(Observation)
}

// Capture decodes the connections of one run.
type Capture struct {
	Config
	lastConnection, requests atomic.Int64

	mu sync.Mutex
	// topicNames is learnt from the metadata that clients are given, since newer requests name a topic by its ID.
	topicNames map[[16]byte]string
	// unanswered holds the start of each produce request that waits for its reply.
	unanswered map[*kmsg.ProduceRequest]time.Duration
}

// New returns a capture with no connections.
func New(config Config) *Capture {
	return &Capture{
		Config:     config,
		topicNames: map[[16]byte]string{},
		unanswered: map[*kmsg.ProduceRequest]time.Duration{},
	}
}

// Requests counts the application's requests so far.
func (c *Capture) Requests() int64 { return c.requests.Load() }

// WaitsSince says whether a produce request from before that time is still unanswered.
func (c *Capture) WaitsSince(at time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(c.unanswered)), func(start time.Duration) bool {
		return start < at
	})
}

// Wrap returns a connection to a broker whose traffic is observed. harness says that the client is ackproof's own.
func (c *Capture) Wrap(conn net.Conn, broker int32, harness bool) net.Conn {
	wrapped := &connection{
		Capture:     c,
		broker:      broker,
		description: Connection{ID: c.lastConnection.Add(1), Harness: harness},
		positions:   map[partitionKey]*position{},
	}
	wrapped.Conn = kafkawire.InWholeFrames(kafkawire.Tap(conn, wrapped.watch))
	return wrapped
}

// connection is one client's connection to one broker.
type connection struct {
	net.Conn
	*Capture
	broker int32

	description Connection
	described   bool

	// positions is used only while replies are read.
	positions map[partitionKey]*position
}

// Write takes the client's bytes in any pieces.
func (c *connection) Write(data []byte) (int, error) {
	n, err := c.Conn.Write(data)
	if errors.Is(err, kafkawire.ErrTooLarge) || errors.Is(err, kafkawire.ErrTLS) {
		c.Observe(Observation{Undecoded: err.Error() + ", so its connection was closed"})
	}
	return n, err
}

// onReply is given the reply to a request, or nil if there is none or it could not be read.
type onReply func(kmsg.Response) error

// watch observes a request, and returns the function that observes its reply.
func (c *connection) watch(request kafkawire.Request) kafkawire.OnReply {
	if !c.description.Harness {
		c.requests.Add(1)
	}
	c.description.ClientID = request.ClientID
	body, err := request.Decode()
	if err != nil && request.Key == kmsg.ApiVersions && request.Version > 0 {
		return nil // A client may try a version that nobody here knows. The broker then tells it which to use.
	}
	var handle onReply
	if err == nil {
		handle, err = c.observeRequest(body)
	}
	c.noteUndecoded(request, "request", err)
	if handle == nil {
		return nil
	}
	return func(frame []byte) bool {
		reply, err := request.DecodeReply(frame)
		if err != nil {
			reply = nil
		}
		if frame == nil {
			err = nil
		}
		c.noteUndecoded(request, "reply", errors.Join(err, handle(reply)))
		return true
	}
}

func (c *connection) noteUndecoded(request kafkawire.Request, what string, err error) {
	if err != nil {
		const problem = "a %s of the type %s (key %d, version %d) could not be read: %v"
		c.Observe(Observation{Undecoded: fmt.Sprintf(problem,
			what, request.Key.Name(), request.Key.Int16(), request.Version, err)})
	}
}

// observeRequest may return both a function and an error, if it could read only a part of the request.
func (c *connection) observeRequest(request kmsg.Request) (onReply, error) {
	switch request := request.(type) {
	case *kmsg.ApiVersionsRequest:
		if request.ClientSoftwareName != "" {
			c.description.Software, c.description.Version = request.ClientSoftwareName, request.ClientSoftwareVersion
		}
		return nil, nil
	case *kmsg.MetadataRequest, *kmsg.DescribeTopicPartitionsRequest:
		return c.learnTopicNames, nil
	case *kmsg.ProduceRequest:
		return c.produce(request)
	case *kmsg.FetchRequest:
		return c.fetch(request), nil
	case *kmsg.ShareFetchRequest:
		c.shareFetch(request)
		return nil, nil
	case *kmsg.OffsetCommitRequest:
		return c.offsetCommit(request)
	case *kmsg.TxnOffsetCommitRequest:
		return c.txnOffsetCommit(request)
	case *kmsg.OffsetFetchRequest:
		return c.offsetFetch(request), nil
	}
	if c.deletesJudged(request) {
		c.Observe(Observation{Deleted: kmsg.NameForKey(request.Key())})
	}
	return c.transactionRequest(request), nil
}

// begin starts an attempt. The connection is described only now, when the client has said what it is.
func (c *connection) begin() Attempt {
	if !c.described {
		c.described = true
		c.Observe(Observation{Connection: new(c.description)})
	}
	return Attempt{Connection: c.description.ID, Start: c.Now()}
}
