// Command kafkago writes about 200 orders a second with kafka-go until it gets SIGTERM.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/segmentio/kafka-go"
)

func main() {
	bootstrap := flag.String("bootstrap", "", "comma-separated broker addresses (required)")
	topic := flag.String("topic", "", "topic to write to (required)")
	flag.Parse()
	if *bootstrap == "" || *topic == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()

	writer := &kafka.Writer{
		Addr:         kafka.TCP(strings.Split(*bootstrap, ",")...),
		Topic:        *topic,
		RequiredAcks: kafka.RequireAll,
		// Every write waits this long for its batch to fill, and the default is a whole second.
		BatchTimeout: 5 * time.Millisecond,
	}

	counter, acknowledged := 0, 0
	for tick := time.Tick(25 * time.Millisecond); ctx.Err() == nil; <-tick {
		messages := make([]kafka.Message, 5)
		for i := range messages {
			order := fmt.Sprintf("%d-%d", os.Getpid(), counter)
			counter++
			value := fmt.Sprintf(`{"order":%q,"item":"book"}`, order)
			messages[i] = kafka.Message{Key: []byte(order), Value: []byte(value)}
		}
		// The signal must not cancel a write, because its outcome would then be unknown.
		err := writer.WriteMessages(context.Background(), messages...)
		if err == nil {
			acknowledged += len(messages)
			continue
		}
		log.Printf("write failed: %v", err)
		// The messages go to several partitions, so some may have succeeded.
		var each kafka.WriteErrors
		if errors.As(err, &each) {
			acknowledged += len(each) - each.Count()
		}
	}

	if err := writer.Close(); err != nil {
		log.Printf("close failed: %v", err)
	}
	fmt.Println("acknowledged", acknowledged)
}
