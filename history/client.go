package history

import "time"

// Client says what one client is and how it is set up. A field is empty if it is not known or does not apply.
//
// An application's client is known only by its requests. It gets a new ID for each connection, unless a producer ID
// or a retried write shows that two connections are one producer's.
type Client struct {
	// ID is the number that the client's sends, polls and seeks carry.
	ID int64 `json:"id"`
	// Software and Version name the client library, such as "librdkafka" and "2.16.0".
	Software string `json:"software,omitempty"`
	Version  string `json:"version,omitempty"`
	// Wrapper is the package through which the application uses that library, such as "confluent-kafka-python".
	Wrapper string `json:"wrapper,omitempty"`
	// Harness marks one of ackproof's own clients in a run with an application.
	Harness bool `json:"harness,omitempty"`
	// ClientID is its client.id setting.
	ClientID string `json:"client_id,omitempty"`

	// Acks is "0", "1" or "all" for a producer. Idempotence is known only if Acks is.
	Acks        string `json:"acks,omitempty"`
	Idempotence bool   `json:"idempotence,omitempty"`
	// Compression is the codec of its last compressed batch, such as "zstd".
	Compression string `json:"compression,omitempty"`
	// ProducerIDs are the IDs that the brokers gave it, oldest first.
	ProducerIDs     []int64 `json:"producer_ids,omitempty"`
	TransactionalID string  `json:"transactional_id,omitempty"`

	// Isolation is a consumer's isolation.level, or its share group's share.isolation.level. If it is not known,
	// it is taken to be ReadCommitted, except in a share group.
	Isolation Isolation `json:"isolation,omitempty"`
	// Commit is how a member of a group commits its offsets: "auto", "manual" or "transactional". The wire does not
	// show the first two, so an application's client has CommitsPlainly, CommitsEarly or CommitsLate in their place.
	Commit string `json:"commit,omitempty"`
	// CommitInterval is the median time between the offset commits of an application's client.
	CommitInterval time.Duration `json:"commit_interval,omitempty"`
	// Group is the consumer group for which an application's client commits.
	Group string `json:"group,omitempty"`
	// ShareGroup is the share group of which it is a member. Such a consumer receives records in no fixed order.
	ShareGroup string `json:"share_group,omitempty"`
}

// These say how an application's client commits offsets outside a transaction.
const (
	// CommitsInTransactions is for a client that sends its offsets to a transaction.
	CommitsInTransactions = "transactional"
	// CommitsPlainly is for an application that does not show when its work is done.
	CommitsPlainly = "plain"
	// CommitsEarly and CommitsLate say whether its commits covered records that it had not yet processed.
	CommitsEarly = "before-processing"
	CommitsLate  = "after-processing"
)

// Isolation says whether a consumer receives the records of open and aborted transactions.
type Isolation string

// These are the values of Kafka's isolation.level.
const (
	ReadCommitted   Isolation = "read_committed"
	ReadUncommitted Isolation = "read_uncommitted"
)

// setClient adds a client, or replaces an earlier record of it.
func (h *History) setClient(c Client) {
	if h.Clients == nil {
		h.Clients = map[int64]Client{}
	}
	h.Clients[c.ID] = c
}
