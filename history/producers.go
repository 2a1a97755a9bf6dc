package history

import (
	"fmt"
	"time"
)

const (
	// producersLog is kept beside the nodes' logs, where a reader that does not know it never looks.
	producersLog = "producers"
	producerLine = "client %d writes as producer %d with transactional ID %q"
)

// Producer says by which names the brokers know a client. A client may have several producer IDs in turn.
type Producer struct {
	Client int64
	// ID is None until a broker has acknowledged one of the client's writes.
	ID              int64
	TransactionalID string
}

// Producer records the names under which a client writes.
func (r *Recorder) Producer(at time.Duration, p Producer) {
	r.Log(producersLog, at, fmt.Sprintf(producerLine, p.Client, p.ID, p.TransactionalID))
}

// Producers returns what was recorded of the clients' names. Older runs and external clients have none.
func (h *History) Producers() ([]Producer, error) {
	var producers []Producer
	err := h.ScanLog(producersLog, func(_ time.Duration, line string) {
		var p Producer
		if _, err := fmt.Sscanf(line, producerLine, &p.Client, &p.ID, &p.TransactionalID); err == nil {
			producers = append(producers, p)
		}
	})
	return producers, err
}
