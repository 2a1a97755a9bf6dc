package drill

import (
	"fmt"
	"strings"
	"time"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/workloads"
)

// A drill on an existing cluster that is past one of these needs AllowHeavyLoad.
const (
	lightPartitions     = 50
	lightClients        = 16
	lightBytesPerSecond = 1_000_000
	lightReadsPerSecond = 2_000_000
	lightDuration       = 2 * time.Hour
	lightStoredBytes    = 2_000_000_000
)

// Load is what a drill asks of its cluster. Bytes are those of the records' values.
type Load struct {
	Partitions int `json:"partitions"`
	// Replicas is the replication factor.
	Replicas  int `json:"replicas"`
	Producers int `json:"producers"`
	Consumers int `json:"consumers"`
	// WritesPerSecond is zero in a lab whose producers write as fast as they can. So are the figures that follow from it.
	WritesPerSecond int `json:"writes_per_second"`
	// MaxWritesPerSecond bounds the catching up after an outage. It is zero if nothing does.
	MaxWritesPerSecond int   `json:"max_writes_per_second,omitempty"`
	RecordBytes        int   `json:"record_bytes"`
	BytesPerSecond     int64 `json:"bytes_per_second"`
	// ConsumedPerSecond is the bytes that all consumers read together.
	ConsumedPerSecond int64 `json:"consumed_bytes_per_second"`
	// Seconds adds up the holds, the sleeps and the waits for writes. Recoveries take more.
	Seconds    float64 `json:"seconds"`
	TotalBytes int64   `json:"total_bytes"`
	// StoredBytes is TotalBytes on every replica.
	StoredBytes int64 `json:"stored_bytes"`
}

// rateLimit is the most writes that the drill may send in any second. Only a lab's load can have none.
func rateLimit(w workloads.Spec) int {
	if w.Kind == workloads.Append && w.Rate > 0 && w.Rate <= maxRate {
		return maxRate
	}
	return 0
}

// loadOf needs the scenario to hold only the steps that are to run.
func loadOf(s *scenario.Scenario) Load {
	topic, w := s.Cases[0].Topic, s.Cases[0].Workload
	l := Load{
		Partitions: topic.Partitions, Replicas: topic.Replication, Producers: w.Producers, Consumers: w.Consumers,
		WritesPerSecond: w.Rate, MaxWritesPerSecond: rateLimit(w), RecordBytes: w.Size,
		BytesPerSecond: int64(w.Rate) * int64(w.Size),
	}
	for _, step := range s.Steps {
		l.Seconds += (step.For + step.Sleep).Seconds()
		if step.Wait != nil && w.Rate > 0 {
			l.Seconds += float64(step.Wait.Acked) / float64(w.Rate)
		}
	}
	l.ConsumedPerSecond = l.BytesPerSecond * int64(l.Consumers)
	l.TotalBytes = int64(float64(l.BytesPerSecond) * l.Seconds)
	l.StoredBytes = l.TotalBytes * int64(l.Replicas)
	return l
}

func (l Load) duration() time.Duration {
	return time.Duration(l.Seconds * float64(time.Second)).Round(time.Second)
}

func (l Load) sentences() []string {
	lines := []string{fmt.Sprintf("Create the topic %s, with %s of %s. Undo: delete it.",
		ownTopic, text.Counted(l.Partitions, "partition"), text.Counted(l.Replicas, "replica"))}
	producers, consumers := text.Counted(l.Producers, "producer"), text.Counted(l.Consumers, "consumer")
	lasts := fmt.Sprintf("The steps last %s, and recoveries add to that.", l.duration())
	if l.WritesPerSecond == 0 {
		return append(lines, fmt.Sprintf("Write records of %s as fast as %s can, and read them with %s.", size(int64(l.RecordBytes)), producers, consumers), lasts)
	}
	writes := fmt.Sprintf("Write %s of %s a second with %s, which is %s a second.",
		text.Counted(l.WritesPerSecond, "record"), size(int64(l.RecordBytes)), producers, size(l.BytesPerSecond))
	if l.MaxWritesPerSecond > 0 {
		writes += fmt.Sprintf(" No second has more than %s, even after an outage.", text.Counted(l.MaxWritesPerSecond, "write"))
	}
	return append(lines, writes,
		fmt.Sprintf("Read them with %s, which is %s a second.", consumers, size(l.ConsumedPerSecond)),
		fmt.Sprintf("%s In that time it writes %s, or %s over all replicas. The final read fetches the topic again.", lasts, size(l.TotalBytes), size(l.StoredBytes)))
}

// excesses names each limit of a light drill that the load is past.
func (l Load) excesses() (past []string) {
	if l.Partitions > lightPartitions {
		past = append(past, text.Counted(lightPartitions, "partition"))
	}
	if l.Producers+l.Consumers > lightClients {
		past = append(past, text.Counted(lightClients, "client"))
	}
	if l.BytesPerSecond > lightBytesPerSecond {
		past = append(past, size(lightBytesPerSecond)+" written a second")
	}
	if l.ConsumedPerSecond > lightReadsPerSecond {
		past = append(past, size(lightReadsPerSecond)+" read a second")
	}
	if l.Seconds > lightDuration.Seconds() {
		past = append(past, fmt.Sprintf("%g hours", lightDuration.Hours()))
	}
	if l.StoredBytes > lightStoredBytes {
		past = append(past, size(lightStoredBytes)+" over all replicas")
	}
	return past
}

func checkLight(file string, s *scenario.Scenario) error {
	l := loadOf(s)
	past := l.excesses()
	if past == nil {
		return nil
	}
	return &scenario.Error{File: file, Problem: fmt.Sprintf(
		"on an existing cluster a drill is limited to %s; make this one smaller, or add --allow-heavy-load. It would:\n  %s",
		text.Listed(past), strings.Join(l.sentences(), "\n  "))}
}

func size(bytes int64) string {
	const megabyte = 1_000_000
	if bytes < 10*megabyte && bytes%megabyte != 0 || bytes == 0 {
		return text.Counted(bytes, "byte")
	}
	return text.Number((bytes+megabyte/2)/megabyte) + " MB"
}
