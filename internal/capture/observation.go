package capture

import (
	"time"

	"github.com/ackproof/ackproof/history"
)

// Observation is one thing that was seen of an application. Exactly one field is set.
type Observation struct {
	Connection *Connection
	Produce    *Produce
	Fetch      *Fetch
	Commit     *Commit
	Committed  *history.Committed
	Txn        *TxnRequest
	Accepted   *Line
	Processed  *Line
	// OtherTopic is a topic that the application wrote to, and that is not judged.
	OtherTopic string
	// Undecoded says why a request or a reply could not be read.
	Undecoded string
	// Deleted names the request with which the application deleted records or offsets that were to be judged.
	Deleted string
}

// Connection describes a connection. It is observed before anything that carries its ID.
type Connection struct {
	ID int64
	// Harness marks a connection of one of ackproof's own clients.
	Harness bool
	// Software and Version are as the client announced them, and may be empty.
	Software, Version string
	ClientID          string
}

// Records holds what identifies each record of a batch.
type Records struct {
	// Digests are equal for records that have the same key, value and ID.
	Digests []uint64
	// IDs is nil if the topic's records have no IDs. A record that lacks its ID has an empty one.
	IDs []string
}

// ID returns the ID of the i-th record, or an empty string.
func (r Records) ID(i int) string {
	if r.IDs == nil {
		return ""
	}
	return r.IDs[i]
}

// Producer is an idempotent or transactional producer in one of its epochs. Any other has the ID history.None.
type Producer struct {
	ID    int64
	Epoch int16
}

// Attempt is one request, from when the forwarder had read it until it was answered or its connection closed.
type Attempt struct {
	Connection int64
	Start, End time.Duration
	Outcome    history.Outcome
}

// Produce is one attempt to append a batch.
type Produce struct {
	Attempt
	Records
	Partition history.Partition
	Broker    int32
	// Acks is "0", "1" or "all".
	Acks string
	// Compression is empty for a batch that is not compressed.
	Compression string
	Producer    Producer
	Sequence    int32
	// TransactionalID is empty outside a transaction.
	TransactionalID string
	// Offset is that of the first record, or history.None if the broker gave none.
	Offset int64
	Error  string
}

// Fetch is what one reply held of one partition. It has no records only if it is a connection's first.
type Fetch struct {
	Attempt
	Records
	Partition history.Partition
	Isolation history.Isolation
	// Offsets has the offset of each record.
	Offsets []int64
	// Continues says that the client asked for the offset after the last record that this connection had given it.
	Continues bool
	// ShareGroup is set, and nothing is known of the records, if the client is a member of a share group.
	ShareGroup string
}

// Commit is one attempt to commit a group's offset in one partition.
type Commit struct {
	Attempt
	Group     string
	Partition history.Partition
	Offset    int64
	// Producer has the ID history.None outside a transaction.
	Producer Producer
}

// TxnRequest is a request that begins, extends or ends a transaction, whichever topics it is about.
type TxnRequest struct {
	Attempt
	Action          TxnAction
	TransactionalID string
	Producer        Producer
	// Timeout is the transaction timeout that a producer asks for when it initialises.
	Timeout time.Duration
}

// TxnAction is what a request does to a transaction.
type TxnAction int

// TxnExtend opens a transaction if the producer has none open.
const (
	TxnInit TxnAction = iota
	TxnExtend
	TxnCommit
	TxnAbort
)

// Line is a line of the application's output that names a record.
type Line struct {
	ID   string
	Time time.Duration
}
