// Command sarama writes orders with sarama's AsyncProducer until it gets SIGTERM.
//
// It allows one open request, which is commonly believed to keep records in order through retries. In this version of
// sarama it does not (https://github.com/IBM/sarama/issues/2619): the next request is written before the limit is
// checked. If the broker refuses the first and accepts the second, the later records are stored first. If it refuses
// both, as after a leader move, the second is retried behind records that had not been sent yet.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/IBM/sarama"
)

func main() {
	bootstrap := flag.String("bootstrap", "", "comma-separated broker addresses (required)")
	topic := flag.String("topic", "", "topic to write to (required)")
	// Requests overlap only when orders come faster than the broker replies, which 200 a second rarely do.
	rate := flag.Int("rate", 2000, "orders a second")
	flag.Parse()
	if *bootstrap == "" || *topic == "" || *rate < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()

	// The flush settings keep their defaults, which send at once, so that requests follow each other most closely.
	config := sarama.NewConfig()
	config.Net.MaxOpenRequests = 1
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Retry.Max = 1000
	config.Producer.Return.Successes = true
	producer, err := sarama.NewAsyncProducer(strings.Split(*bootstrap, ","), config)
	if err != nil {
		log.Fatal(err)
	}

	// The producer stalls unless both of its result channels are read.
	acknowledged := 0
	var results sync.WaitGroup
	results.Go(func() {
		for range producer.Successes() {
			acknowledged++
		}
	})
	results.Go(func() {
		for failure := range producer.Errors() {
			log.Printf("failed %s: %v", failure.Msg.Key, failure.Err)
		}
	})

	// A ticker drops ticks at high rates, so each order has its own due time.
	due := time.Now()
	for counter := 0; ctx.Err() == nil; counter++ {
		order := fmt.Sprintf("%d-%d", os.Getpid(), counter)
		producer.Input() <- &sarama.ProducerMessage{
			Topic: *topic,
			Key:   sarama.StringEncoder(order),
			Value: sarama.StringEncoder(fmt.Sprintf(`{"order":%q,"item":"book"}`, order)),
		}
		due = due.Add(time.Second / time.Duration(*rate))
		time.Sleep(time.Until(due))
	}

	producer.AsyncClose()
	results.Wait()
	fmt.Println("acknowledged", acknowledged)
}
