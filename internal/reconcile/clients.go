package reconcile

import (
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
)

// clients numbers and describes the producers and consumers.
//
// The checker holds the writes of one client to their order, so two producers must never share a number. A process may
// have many with one client.id. Connections therefore count as one producer's only if they share a producer ID or
// a write.
type clients struct {
	connections map[int64]capture.Connection
	nextID      func() int64
	// sameProducer leads from a connection to another of the same producer, and so in the end to one for them all.
	sameProducer map[int64]int64
	// codecs holds the compression of each kind of producer. A small batch may go without it.
	codecs map[capture.Connection]string

	byRole map[role]*history.Client
	all    []*history.Client
}

// role is one way in which a connection was used.
type role struct {
	connection      int64
	acks            string
	idempotent      bool
	transactionalID string
	isolation       history.Isolation
	shareGroup      string
}

func (r *Run) newClients() *clients {
	c := &clients{
		connections: r.connections, nextID: r.config.NextClientID,
		sameProducer: map[int64]int64{}, codecs: map[capture.Connection]string{}, byRole: map[role]*history.Client{},
	}
	firstConnections := map[int64]int64{}
	for _, a := range r.attempts {
		if a.Compression != "" {
			c.codecs[c.kindOf(a.Connection)] = a.Compression
		}
		if a.idempotent() && firstConnections[a.Producer.ID] == 0 {
			firstConnections[a.Producer.ID] = a.Connection
		}
		if a.idempotent() {
			c.join(a.Connection, firstConnections[a.Producer.ID])
			continue
		}
		for _, w := range a.writes {
			c.join(a.Connection, w.first.Connection)
		}
	}
	return c
}

// kindOf is the same for connections that announce the same software and client.id.
func (c *clients) kindOf(connection int64) capture.Connection {
	kind := c.connections[connection]
	kind.ID = 0
	return kind
}

func (c *clients) join(connection, other int64) {
	if connection == other {
		return
	}
	if from, to := c.representative(connection), c.representative(other); from != to {
		c.sameProducer[from] = to
	}
}

func (c *clients) representative(connection int64) int64 {
	for c.sameProducer[connection] != 0 {
		connection = c.sameProducer[connection]
	}
	return connection
}

func (c *clients) producerOf(a *attempt) int64 {
	client := c.in(role{
		connection: c.representative(a.Connection),
		acks:       a.Acks, idempotent: a.idempotent(), transactionalID: a.TransactionalID,
	})
	if a.idempotent() && !slices.Contains(client.ProducerIDs, a.Producer.ID) {
		client.ProducerIDs = append(client.ProducerIDs, a.Producer.ID)
	}
	return client.ID
}

func (c *clients) consumerOf(fetch *capture.Fetch) int64 {
	return c.in(role{connection: fetch.Connection, isolation: fetch.Isolation, shareGroup: fetch.ShareGroup}).ID
}

// in returns the client that has a role, and adds it if it is new.
func (c *clients) in(r role) *history.Client {
	if c.byRole[r] == nil {
		client := identify(c.connections[r.connection])
		client.ID = c.nextID()
		client.Acks, client.Idempotence, client.TransactionalID = r.acks, r.idempotent, r.transactionalID
		client.Isolation, client.ShareGroup = r.isolation, r.shareGroup
		if r.acks != "" {
			client.Compression = c.codecs[c.kindOf(r.connection)]
		}
		c.byRole[r] = &client
		c.all = append(c.all, &client)
	}
	return c.byRole[r]
}

// leastSafeProducer returns an empty acks if the application wrote nothing.
func (c *clients) leastSafeProducer() (acks string, idempotence bool) {
	idempotence = true
	for _, client := range c.all {
		if client.Acks == "" || client.Harness {
			continue
		}
		if acks == "" || client.Acks < acks { // "0", "1" and "all" sort from the least safe to the safest.
			acks = client.Acks
		}
		idempotence = idempotence && client.Idempotence
	}
	return acks, idempotence && acks != ""
}

func (c *clients) save(recorder *history.Recorder) {
	for _, client := range c.all {
		recorder.Client(*client)
	}
}
