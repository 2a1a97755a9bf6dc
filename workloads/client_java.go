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

const verifiableProducer = "org.apache.kafka.tools.VerifiableProducer"

// javaClient produces with Kafka's VerifiableProducer, which writes 0, 1, 2 and so on to the topic's one partition.
// Its writes carry the client ID 0, which none of our own clients records.
func javaClient() producerClient {
	return producerClient{
		start:       func(w *Workload) { w.startClient(w.producers, "the Java producer", w.produceWithJava) },
		describe:    describeJava,
		plainValues: true,
	}
}

func describeJava(w *Workload, described *history.Workload) {
	described.Client = "VerifiableProducer"
	described.StartsUnknown = true
	described.Settings = w.spec.javaConfig()
}

// javaConfig undoes VerifiableProducer's retries=0, so that it behaves as the Java client does by default.
func (s Spec) javaConfig() map[string]string {
	retries := math.MaxInt32
	if s.Retries != nil {
		retries = *s.Retries
	}
	config := map[string]string{
		"acks":               s.Acks,
		"enable.idempotence": strconv.FormatBool(s.Idempotent()),
		"retries":            strconv.Itoa(retries),
		"linger.ms":          fmt.Sprint(s.Linger.Milliseconds()),
		"compression.type":   s.Compression,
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

func (w *Workload) javaArgs() []string {
	configFlag := "--producer.config"
	if w.env.CommandConfig {
		configFlag = "--command-config"
	}
	throughput := w.spec.Rate
	if throughput == 0 {
		throughput = -1 // This is how the tool spells "no limit".
	}
	return []string{
		"--topic", w.topic(),
		"--bootstrap-server", strings.Join(w.env.Connection.Seeds, ","),
		"--throughput", strconv.Itoa(throughput),
		configFlag, "client.properties",
	}
}

func (w *Workload) produceWithJava() error {
	output, lines := io.Pipe()
	onLine := func(line string) { _, _ = io.WriteString(lines, line+"\n") }
	launched := w.now()
	tool, err := w.env.StartTool(w.producers.aborted, w.spec.javaConfig(), onLine, verifiableProducer, w.javaArgs()...)
	if err != nil {
		return err
	}
	w.recordClient(history.Client{Software: "apache-kafka-java", Acks: w.spec.Acks, Idempotence: w.spec.Idempotent()})
	exited := make(chan error, 1)
	go func() {
		exited <- w.superviseTool(tool)
		_ = lines.Close()
	}()

	var reported int64
	sent, err := history.ScanVerifiableProducer(output, func(line history.VerifiableSend) {
		reported++
		w.recordJavaSend(line, launched)
	})
	_ = output.Close()
	if err == nil && (sent == history.None || reported < sent) {
		err = errors.New("it ended without reporting on every write")
	}
	return w.markUnrecorded(errors.Join(<-exited, err))
}

func (w *Workload) recordJavaSend(line history.VerifiableSend, launched time.Duration) {
	send := history.Send{
		Partition: w.partition(w.topic(), 0),
		Value:     line.Value,
		// The tool does not say when it started a write. This lower bound keeps the writes in order.
		Start:  launched + time.Duration(line.Value),
		End:    w.now(),
		Error:  line.Error,
		Offset: history.None,
		Txn:    history.None,
		Broker: history.None,
	}
	if line.Acked && w.spec.Acks != "0" {
		send.Outcome = history.Acked
		send.Offset = line.Offset
	}
	w.recordSend(send)
}
