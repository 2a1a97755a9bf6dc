// Package library knows what each Kafka client library calls its settings, so that advice can use the user's own words.
package library

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ackproof/ackproof/history"
)

// Change is one thing to change in a client. The zero Change says that the library has no such feature.
type Change struct {
	// Setting and Safe are the setting's name and the value that protects. They are empty for a change of code.
	Setting, Safe string
	// Advice is the whole change, if "Setting=Safe" does not say it.
	Advice string
}

// Names are one library's words for the changes that ackproof advises.
type Names struct {
	AcksAll, Idempotence, CommitAfterWork, Transactions Change
	// CheckDelivery says how an application learns that a write failed.
	CheckDelivery string
	// RequestTimeout is the setting that limits the wait for a broker's reply.
	RequestTimeout string
}

const (
	java       = "apache-kafka-java"
	andThen    = ", and commit after processing"
	offsetsToo = ", and commit the input's offsets in the transaction that writes the output"
)

var python = Names{
	AcksAll:         Change{Setting: "acks", Safe: `"all"`},
	Idempotence:     Change{Setting: "enable_idempotence", Safe: "True"},
	CommitAfterWork: Change{"enable_auto_commit", "False", "enable_auto_commit=False" + andThen},
	Transactions:    Change{Advice: "set transactional_id" + offsetsToo},
	CheckDelivery:   "wait for the future of each send()",
	RequestTimeout:  "request_timeout_ms",
}

var bySoftware = map[string]Names{
	java: {
		AcksAll:         Change{Setting: "acks", Safe: "all"},
		Idempotence:     Change{Setting: "enable.idempotence", Safe: "true"},
		CommitAfterWork: Change{"enable.auto.commit", "false", "enable.auto.commit=false" + andThen},
		Transactions:    Change{Advice: "set transactional.id" + offsetsToo},
		CheckDelivery:   "check the callback or the Future of each send()",
		RequestTimeout:  "request.timeout.ms",
	},
	"librdkafka": {
		AcksAll:     Change{Setting: "acks", Safe: "all"},
		Idempotence: Change{Setting: "enable.idempotence", Safe: "true"},
		CommitAfterWork: Change{
			"enable.auto.offset.store", "false",
			"enable.auto.offset.store=false, and store or commit each offset after processing",
		},
		Transactions:  Change{Advice: "set transactional.id" + offsetsToo},
		CheckDelivery: "check the delivery report of each record",
		// Its request.timeout.ms is enforced by the broker alone.
		RequestTimeout: "socket.timeout.ms",
	},
	"kafkajs": {
		AcksAll:         Change{"acks", "-1", "acks: -1 in each send()"},
		Idempotence:     Change{"idempotent", "true", "idempotent: true"},
		CommitAfterWork: Change{Advice: "await the work before eachMessage returns, and commit only after it"},
		Transactions:    Change{Advice: "set transactionalId" + offsetsToo},
		CheckDelivery:   "await each send()",
		RequestTimeout:  "requestTimeout",
	},
	"sarama": {
		AcksAll: Change{Setting: "Producer.RequiredAcks", Safe: "WaitForAll"},
		Idempotence: Change{
			"Producer.Idempotent", "true",
			"Producer.Idempotent=true, which needs Net.MaxOpenRequests=1 and Producer.RequiredAcks=WaitForAll",
		},
		CommitAfterWork: Change{Advice: "call MarkMessage only after processing"},
		Transactions:    Change{Advice: "set Producer.Transaction.ID" + offsetsToo},
		CheckDelivery:   "check the error of SendMessage, or read Errors()",
		RequestTimeout:  "Net.ReadTimeout",
	},
	"kafka-go": {
		AcksAll:         Change{Setting: "RequiredAcks", Safe: "RequireAll"},
		CommitAfterWork: Change{Advice: "use FetchMessage, not ReadMessage, and CommitMessages after processing"},
		CheckDelivery:   "check the error of WriteMessages, or set Completion if Async is on",
		RequestTimeout:  "WriteTimeout",
	},
	"kafka-python": python,
	"aiokafka":     python,
	"franz-go": {
		AcksAll:         Change{"kgo.RequiredAcks", "kgo.AllISRAcks()", "kgo.RequiredAcks(kgo.AllISRAcks())"},
		Idempotence:     Change{Advice: "remove kgo.DisableIdempotentWrite()"},
		CommitAfterWork: Change{Advice: "kgo.DisableAutoCommit()" + andThen},
		Transactions:    Change{Advice: "set kgo.TransactionalID" + offsetsToo},
		CheckDelivery:   "check the error that Produce gives to its promise",
		RequestTimeout:  "kgo.ProduceRequestTimeout",
	},
}

// NamesOf returns the words of a client's library. A library that is not known gets the Java client's settings,
// which most others copy.
func NamesOf(c history.Client) Names {
	if isStreams(c) {
		names := bySoftware[java]
		names.Transactions = Change{Setting: "processing.guarantee", Safe: "exactly_once_v2"}
		// Kafka Streams commits by itself, and ignores enable.auto.commit.
		names.CommitAfterWork = Change{Advice: "finish the work on each record before its processor returns"}
		return names
	}
	if names, known := bySoftware[c.Software]; known {
		return names
	}
	names := bySoftware[java]
	names.CheckDelivery = "check the outcome of each write"
	return names
}

// isStreams says that the client belongs to Kafka Streams, which names its clients after their thread.
func isStreams(c history.Client) bool { return strings.Contains(c.ClientID, "StreamThread") }

// HasTransactionVersion2 says that the client is known to use transaction version 2 where the cluster offers it.
func HasTransactionVersion2(c history.Client) bool {
	var major, minor int
	// A version that does not parse leaves both at zero, which is too old for either library.
	_, _ = fmt.Sscanf(strings.TrimPrefix(c.Version, "v"), "%d.%d", &major, &minor)
	switch c.Software {
	case java:
		return major >= 4
	case "franz-go":
		return cmp.Or(cmp.Compare(major, 1), cmp.Compare(minor, 19)) >= 0
	}
	return false
}
