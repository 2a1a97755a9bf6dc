package workloads

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
)

// appendPattern writes numbered records at a steady rate.
func appendPattern() pattern {
	return pattern{produce: appendRecords, obeysMaxRate: true}
}

// appendRecords starts each write when it is due, and does not wait for the outcome of earlier ones.
func appendRecords(w *Workload, _ int) error {
	p := w.newProducer(w.topic())
	client, err := kgo.NewClient(p.options(w.producers.aborted)...)
	if err != nil {
		return err
	}
	defer p.close(client)
	p.identify(client, "")
	pace := w.newPace()
	for {
		now, late, more := pace.next()
		if !more {
			break
		}
		p.send(client, now, late, history.None, nil)
	}
	_ = client.Flush(w.producers.aborted) // Closing the client records whatever is still open as unknown.
	w.limit.coolDown(w.producers.aborted)
	return nil
}
