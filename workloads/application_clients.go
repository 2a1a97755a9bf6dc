package workloads

import (
	"context"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/internal/clock"
)

const (
	// maxBacklog is how far the feed runs ahead of the application. A slow application could never catch up otherwise.
	maxBacklog = 500
	// slowestFeed is the longest wait between two fed records, so that no fault meets an idle cluster.
	slowestFeed = 200 * time.Millisecond
)

// startOwnClients starts ackproof's clients beside an application. Their traffic is recorded in the same way.
func (a *Application) startOwnClients() {
	if a.spec.Application.Feed != "" {
		a.startClient(a.producers, "the feed", a.feed)
	}
	for range a.spec.Consumers {
		a.startClient(a.consumers, "a consumer", a.readAlong)
	}
}

// newRecordedClient returns a client whose traffic is recorded. Faults on single requests are for the application,
// so they reach this client only if it is exposed.
func (a *Application) newRecordedClient(ctx context.Context, exposed bool, more ...kgo.Opt) (*kgo.Client, error) {
	dial := a.env.DirectDial
	if exposed {
		dial = a.env.Connection.Dial
	}
	recorded := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return a.capture.Wrap(conn, a.brokerAt(address), true), nil
	}
	return a.newClient(ctx, a.nextID(), append(more, kgo.Dialer(a.dialer(ctx, recorded, nil)))...)
}

// feed writes numbered records. It begins once the application fetches from every partition, because a consumer that
// starts at the end of the log would rightly pass over what came before.
func (a *Application) feed() error {
	spec, finishing := a.spec.Application, a.producers.finishing
	for a.progress.Seen().Fetching < len(a.env.Topics[0].Replicas) {
		if !clock.Sleep(finishing, retryBackoff/2) {
			return nil
		}
	}
	client, err := a.newRecordedClient(a.producers.aborted, spec.Output == "", a.spec.producerOptions()...)
	if err != nil {
		return err
	}
	defer client.Close()
	interval := time.Second / time.Duration(max(1, a.spec.Rate))
	if a.spec.Rate == 0 {
		interval = 0
	}
	for number := int64(1); clock.Sleep(finishing, interval); number++ {
		a.awaitRoomFor(number)
		record := spec.FedRecord(number)
		record.Topic = a.topic()
		client.Produce(a.producers.aborted, record, nil)
	}
	_ = client.Flush(a.producers.aborted) // Whatever is still open is recorded as unknown.
	return nil
}

func (a *Application) awaitRoomFor(number int64) {
	ctx, cancel := context.WithTimeout(a.producers.finishing, slowestFeed)
	defer cancel()
	for number-a.progress.Seen().LastDone > maxBacklog && ctx.Err() == nil {
		clock.Sleep(ctx, 5*time.Millisecond)
	}
}

// readAlong consumes every topic, so that a record which was readable and then vanished is seen.
func (a *Application) readAlong() error {
	ctx := a.consumers.finishing
	client, err := a.newRecordedClient(ctx, false, kgo.ConsumeTopics(a.topicNames()...))
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		client.PollFetches(ctx)
	}
	return nil
}
