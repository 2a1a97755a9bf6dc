package workloads

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/history"
)

// javaConfig undoes VerifiableProducer's retries=0, so that it behaves as the Java client does by default.
func (w *Workload) javaConfig() map[string]string {
	s, retries := w.spec, math.MaxInt32
	if s.Retries != nil {
		retries = *s.Retries
	}
	config := map[string]string{
		"acks": s.Acks, "enable.idempotence": strconv.FormatBool(s.Idempotent()), "retries": strconv.Itoa(retries),
		"linger.ms": fmt.Sprint(s.Linger.Milliseconds()), "compression.type": s.Compression,
		"request.timeout.ms": fmt.Sprint(s.RequestTimeout.Milliseconds()),
	}
	if s.DeliveryTimeout > 0 {
		config["delivery.timeout.ms"] = fmt.Sprint(min(s.DeliveryTimeout.Milliseconds(), math.MaxInt32))
	}
	if s.MaxBlock != nil {
		config["max.block.ms"] = fmt.Sprint(s.MaxBlock.Milliseconds())
	}
	if s.InFlight > 0 {
		config["max.in.flight.requests.per.connection"] = strconv.Itoa(s.InFlight)
	}
	return config
}

// produceWithJava drives Kafka's VerifiableProducer, which writes 0, 1, 2... to the topic's one partition.
func (w *Workload) produceWithJava() error {
	configFlag, rate := "--producer.config", w.spec.Rate
	if w.env.CommandConfig {
		configFlag = "--command-config"
	}
	if rate == 0 {
		rate = -1
	}
	output, lines := io.Pipe()
	launched := w.now()
	tool, err := w.env.StartTool(w.writers.aborted, w.javaConfig(), func(line string) { _, _ = io.WriteString(lines, line+"\n") },
		"org.apache.kafka.tools.VerifiableProducer", "--topic", w.topic(), "--bootstrap-server", strings.Join(w.env.Seeds, ","),
		"--throughput", strconv.Itoa(rate), configFlag, "client.properties")
	if err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() {
		exited <- w.superviseTool(tool)
		_ = lines.Close()
	}()

	// The tool does not say when it started a write. This lower bound keeps their order and claims no more.
	send := func(value int64) history.Send {
		return history.Send{
			Partition: history.Partition{Topic: w.topic()}, Value: value, Start: launched + time.Duration(value), End: w.now(),
			Offset: history.None, Txn: history.None, Broker: history.None,
		}
	}
	var reported int64
	sent, err := history.ScanVerifiableProducer(output, func(line history.VerifiableSend) {
		reported++
		outcome := send(line.Value)
		if outcome.Error = line.Error; line.Acked && w.spec.Acks != "0" {
			outcome.Outcome, outcome.Offset = history.Acked, line.Offset
		}
		w.recordSend(outcome)
	})
	_ = output.Close()
	if err == nil && (sent == history.None || reported < sent) {
		err = errors.New("it ended without reporting on every write")
	}
	return w.unrecorded(errors.Join(<-exited, err))
}
