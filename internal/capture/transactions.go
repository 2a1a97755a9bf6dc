package capture

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
)

// transactionRequest observes a request to a transaction coordinator, and ignores any other.
func (c *connection) transactionRequest(request kmsg.Request) onReply {
	switch request := request.(type) {
	case *kmsg.InitProducerIDRequest:
		if request.TransactionalID != nil {
			c.Observe(Observation{Txn: &TxnRequest{
				Attempt: c.begin(), Action: TxnInit, TransactionalID: *request.TransactionalID,
				Timeout: time.Duration(request.TransactionTimeoutMillis) * time.Millisecond,
			}})
		}
	case *kmsg.AddPartitionsToTxnRequest:
		c.observeExtension(request.TransactionalID, Producer{request.ProducerID, request.ProducerEpoch}, c.begin())
	case *kmsg.AddOffsetsToTxnRequest:
		c.observeExtension(request.TransactionalID, Producer{request.ProducerID, request.ProducerEpoch}, c.begin())
	case *kmsg.EndTxnRequest:
		return c.endTxn(request)
	}
	return nil
}

func (c *connection) observeExtension(transactionalID string, producer Producer, attempt Attempt) {
	c.Observe(Observation{Txn: &TxnRequest{
		Attempt: attempt, Action: TxnExtend, TransactionalID: transactionalID, Producer: producer,
	}})
}

// extendTransaction counts a write to any topic. Otherwise the end of a transaction that touched no judged topic
// would be taken for the end of the one before it.
func (c *connection) extendTransaction(request *kmsg.ProduceRequest, attempt Attempt) {
	for _, topic := range request.Topics {
		for _, p := range topic.Partitions {
			var batch kmsg.RecordBatch
			if batch.ReadFrom(p.Records) == nil {
				c.observeExtension(*request.TransactionID, Producer{batch.ProducerID, batch.ProducerEpoch}, attempt)
				return
			}
		}
	}
}

func (c *connection) endTxn(request *kmsg.EndTxnRequest) onReply {
	end := &TxnRequest{
		Attempt: c.begin(), Action: TxnAbort, TransactionalID: request.TransactionalID,
		Producer: Producer{request.ProducerID, request.ProducerEpoch},
	}
	if request.Commit {
		end.Action = TxnCommit
	}
	return func(reply kmsg.Response) error {
		end.End = c.Now()
		if answer, answered := reply.(*kmsg.EndTxnResponse); answered && answer.ErrorCode == 0 {
			end.Outcome = history.Acked
		}
		c.Observe(Observation{Txn: end})
		return nil
	}
}
