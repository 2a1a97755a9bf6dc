package capture

import (
	"errors"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// produce observes each batch of a request once its outcome is known.
func (c *connection) produce(request *kmsg.ProduceRequest) (onReply, error) {
	batches, err := c.batchesIn(request)
	attempt := c.begin()
	if request.TransactionID != nil {
		c.extendTransaction(request, attempt)
	}
	if len(batches) == 0 {
		return nil, err
	}
	observeAll := func() {
		attempt.End = c.Now()
		for _, batch := range batches {
			attempt.Outcome = batch.Outcome
			batch.Attempt = attempt
			c.Observe(Observation{Produce: batch})
		}
	}
	if request.Acks == 0 {
		observeAll()
		return nil, err
	}
	c.mu.Lock()
	c.unanswered[request] = attempt.Start
	c.mu.Unlock()
	return func(reply kmsg.Response) error {
		readOutcomes(batches, reply)
		observeAll()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.unanswered, request)
		return nil
	}, err
}

// batchesIn returns the batches of the judged topics that it could read.
func (c *connection) batchesIn(request *kmsg.ProduceRequest) (map[partitionKey]*Produce, error) {
	batches := map[partitionKey]*Produce{}
	var problems error
	for _, topic := range request.Topics {
		name, err := c.topicName(topic.Topic, topic.TopicID)
		if err != nil {
			problems = err
			continue
		}
		if !c.judges(name) {
			c.Observe(Observation{OtherTopic: name})
			continue
		}
		for _, p := range topic.Partitions {
			key := partitionKey{topic.Topic, topic.TopicID, p.Partition}
			batch, err := decodeBatch(p.Records, c.Topics[name])
			if batches[key] != nil {
				err = errors.New("it has one partition twice")
			}
			if err != nil {
				problems = err
				continue
			}
			batch.Partition = history.Partition{Topic: name, Index: p.Partition}
			batch.Broker = c.broker
			batch.Acks = acksName(request.Acks)
			batch.TransactionalID = valueOrEmpty(request.TransactionID)
			batches[key] = batch
		}
	}
	return batches, problems
}

func acksName(acks int16) string {
	if acks == -1 {
		return "all"
	}
	return strconv.Itoa(int(acks))
}

// readOutcomes leaves a batch unknown unless the reply shows what became of it.
func readOutcomes(batches map[partitionKey]*Produce, reply kmsg.Response) {
	for _, batch := range batches {
		batch.Error = "no reply"
	}
	answer, answered := reply.(*kmsg.ProduceResponse)
	if !answered {
		return
	}
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			batch := batches[partitionKey{topic.Topic, topic.TopicID, p.Partition}]
			switch {
			case batch == nil:
			case p.ErrorCode == 0:
				batch.Outcome, batch.Offset, batch.Error = history.Acked, p.BaseOffset, ""
			default:
				err := kerr.TypedErrorForCode(p.ErrorCode)
				batch.Error = err.Message
				if kafkawire.BeforeAppend(err) {
					batch.Outcome = history.Refused
				}
			}
		}
	}
}
