package drill

import (
	"fmt"
	"strings"
	"time"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/workloads"
)

// No flag lets a drill on an existing cluster go past these.
const (
	maxRate        = 1000
	maxRecordBytes = 10_000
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
	// WritesPerSecond is the rate that is really sent, which the rate limit may hold below the scenario's.
	// It is zero in a lab whose producers write as fast as they can, and so are the figures that follow from it.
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

// plannedLoad is the load that the drill will send. The scenario must hold only the steps that are to run.
func plannedLoad(s *scenario.Scenario) Load {
	w := s.Cases[0].Workload
	return loadAtRate(s, workloads.SteadyRate(w.Rate, rateLimit(w)))
}

func loadAtRate(s *scenario.Scenario, rate int) Load {
	topic, w := s.Cases[0].Topic, s.Cases[0].Workload
	l := Load{
		Partitions:         topic.Partitions,
		Replicas:           topic.Replication,
		Producers:          w.Producers,
		Consumers:          w.Consumers,
		WritesPerSecond:    rate,
		MaxWritesPerSecond: rateLimit(w),
		RecordBytes:        w.Size,
		BytesPerSecond:     int64(rate) * int64(w.Size),
	}
	for _, step := range s.Steps {
		l.Seconds += (step.For + step.Sleep).Seconds()
		if step.Wait != nil && rate > 0 {
			l.Seconds += float64(step.Wait.Acked) / float64(rate)
		}
	}
	if s.Site != nil { // Each step has a topic of its own, which a group and the watcher of the mirror read.
		l.Partitions *= len(s.Site.Steps)
		l.Consumers = 2
		l.Seconds = float64(len(s.Site.Steps)) * s.Site.MoveAfter.Seconds()
	}
	l.ConsumedPerSecond = l.BytesPerSecond * int64(l.Consumers)
	l.TotalBytes = int64(float64(l.BytesPerSecond) * l.Seconds)
	l.StoredBytes = l.TotalBytes * int64(l.Replicas)
	return l
}

func (l Load) duration() time.Duration {
	return time.Duration(l.Seconds * float64(time.Second)).Round(time.Second)
}

// sentences words the load. askedRate is the scenario's rate.
func (l Load) sentences(askedRate int) []string {
	producers := text.Counted(l.Producers, "producer")
	consumers := text.Counted(l.Consumers, "consumer")
	recordSize := formatBytes(int64(l.RecordBytes))
	create := fmt.Sprintf("Create the topic %s, with %s of %s. Undo: delete it.",
		drillTopic, text.Counted(l.Partitions, "partition"), text.Counted(l.Replicas, "replica"))
	length := fmt.Sprintf("The steps last %s, and recoveries add to that.", l.duration())
	if l.WritesPerSecond == 0 {
		write := fmt.Sprintf("Write records of %s as fast as %s can, and read them with %s.",
			recordSize, producers, consumers)
		return []string{create, write, length}
	}

	write := fmt.Sprintf("Write %s of %s a second with %s, which is %s a second.",
		text.Counted(l.WritesPerSecond, "record"), recordSize, producers, formatBytes(l.BytesPerSecond))
	if l.MaxWritesPerSecond > 0 {
		write += fmt.Sprintf(" No second has more than %s, even after an outage.",
			text.Counted(l.MaxWritesPerSecond, "write"))
	}
	if l.WritesPerSecond < askedRate {
		write += fmt.Sprintf(" The scenario's rate of %s is lowered, so that catching up fits within that limit.",
			text.Number(int64(askedRate)))
	}
	read := fmt.Sprintf("Read them with %s, which is %s a second.", consumers, formatBytes(l.ConsumedPerSecond))
	length += fmt.Sprintf(" In that time it writes %s, or %s over all replicas. "+
		"The final read fetches the topic again.", formatBytes(l.TotalBytes), formatBytes(l.StoredBytes))
	return []string{create, write, read, length}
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
		past = append(past, formatBytes(lightBytesPerSecond)+" written a second")
	}
	if l.ConsumedPerSecond > lightReadsPerSecond {
		past = append(past, formatBytes(lightReadsPerSecond)+" read a second")
	}
	if l.Seconds > lightDuration.Seconds() {
		past = append(past, fmt.Sprintf("%g hours", lightDuration.Hours()))
	}
	if l.StoredBytes > lightStoredBytes {
		past = append(past, formatBytes(lightStoredBytes)+" over all replicas")
	}
	return past
}

// checkLoadIsLight goes by the scenario's own rate even where less is sent, because catching up is faster.
func checkLoadIsLight(file string, s *scenario.Scenario) error {
	rate := s.Cases[0].Workload.Rate
	asked := loadAtRate(s, rate)
	excesses := asked.excesses()
	if len(excesses) == 0 {
		return nil
	}
	return &scenario.Error{File: file, Problem: fmt.Sprintf(
		"on an existing cluster a drill is limited to %s; make this one smaller, or add --allow-heavy-load. "+
			"It asks to:\n  %s", text.Listed(excesses), strings.Join(asked.sentences(rate), "\n  "))}
}

// formatBytes uses megabytes for a whole or a large number of them.
func formatBytes(bytes int64) string {
	const megabyte = 1_000_000
	inMegabytes := bytes >= 10*megabyte || (bytes > 0 && bytes%megabyte == 0)
	if !inMegabytes {
		return text.Counted(bytes, "byte")
	}
	return text.Number((bytes+megabyte/2)/megabyte) + " MB"
}
