package workloads

import "slices"

// noteTransactionalID records the ID under which a coordinator logs this producer. It precedes the first write.
func (p *producer) noteTransactionalID(transactionalID string) {
	p.names.TransactionalID = transactionalID
	p.w.env.Recorder.Client(p.names)
}

// noteProducerID records each new ID that a broker acknowledges. franz-go calls one client's promises in turn.
func (p *producer) noteProducerID(id int64) {
	if id >= 0 && !slices.Contains(p.names.ProducerIDs, id) {
		p.names.ProducerIDs = append(p.names.ProducerIDs, id)
		p.w.env.Recorder.Client(p.names)
	}
}
