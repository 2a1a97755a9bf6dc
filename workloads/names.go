package workloads

// noteTransactionalID records the ID under which a coordinator logs this producer. It precedes the first write.
func (p *producer) noteTransactionalID(transactionalID string) {
	p.names.TransactionalID = transactionalID
	p.w.env.Recorder.Producer(p.w.now(), p.names)
}

// noteProducerID records each new ID that a broker acknowledges. franz-go calls one client's promises in turn.
func (p *producer) noteProducerID(id int64) {
	if id >= 0 && id != p.names.ID {
		p.names.ID = id
		p.w.env.Recorder.Producer(p.w.now(), p.names)
	}
}
