package workloads

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
)

// identify records what a franz-go client is, and returns that record. The caller gives the ID and the settings.
func (w *Workload) identify(client *kgo.Client, identity history.Client) history.Client {
	identity.Software = franzName
	identity.Harness = w.spec.Application != nil
	identity.Version, _ = client.OptValues(kgo.SoftwareNameAndVersion)[1].(string)
	identity.ClientID, _ = client.OptValue(kgo.ClientID).(string)
	w.recordClient(identity)
	return identity
}

// identify records the producer's settings, and must precede its first write.
// transactionalID is empty for a producer without transactions.
func (p *producer) identify(client *kgo.Client, transactionalID string) {
	p.identity = p.w.identify(client, history.Client{
		ID:              p.id,
		Acks:            p.w.spec.Acks,
		Idempotence:     p.w.spec.Idempotent(),
		TransactionalID: transactionalID,
	})
}

// recordProducerID records each new ID under which a broker has acknowledged a write, since the brokers' logs name
// a producer by it. It needs no lock, because franz-go calls one client's promises in turn.
func (p *producer) recordProducerID(id int64) {
	if id >= 0 && !slices.Contains(p.identity.ProducerIDs, id) {
		p.identity.ProducerIDs = append(p.identity.ProducerIDs, id)
		p.w.recordClient(p.identity)
	}
}

// recordClient saves a client's identity. It saves none beside a user's command, whose clients may have the same IDs.
func (w *Workload) recordClient(identity history.Client) {
	if !w.producerClient.choosesClientIDs {
		w.env.Recorder.Client(identity)
	}
}
