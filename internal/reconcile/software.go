package reconcile

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
	"github.com/ackproof/ackproof/internal/text"
)

// wrappedLibrdkafka matches the version that a wrapper announces, as in "2.16.2-rdkafka-2.16.0".
var wrappedLibrdkafka = regexp.MustCompile(`rdkafka-v?(\d[\w.-]*)$`)

// defaultClientIDs shows the libraries that announce no name, or only do so in some releases, by their default
// client.id. A group in a pattern is the version.
var defaultClientIDs = []struct {
	software string
	clientID *regexp.Regexp
}{
	{"kafkajs", regexp.MustCompile(`^kafkajs$`)},
	{"sarama", regexp.MustCompile(`^sarama$`)},
	{"kafka-go", regexp.MustCompile(`github\.com/segmentio/kafka-go`)},
	{"librdkafka", regexp.MustCompile(`^rdkafka$`)},
	{"kafka-python", regexp.MustCompile(`^kafka-python-(?:(\d[\d.]*)$)?`)},
	{"aiokafka", regexp.MustCompile(`^aiokafka-(?:(\d[\d.]*)$)?`)},
}

// identify names the library that a connection comes from.
func identify(connection capture.Connection) history.Client {
	const maxWidth = 200
	client := history.Client{
		Software: text.Clip(connection.Software, maxWidth),
		Version:  text.Clip(connection.Version, maxWidth),
		ClientID: text.Clip(connection.ClientID, maxWidth),
		Harness:  connection.Harness,
	}
	if wrapped := wrappedLibrdkafka.FindStringSubmatch(client.Version); wrapped != nil {
		client.Software, client.Version, client.Wrapper = "librdkafka", wrapped[1], client.Software
	}
	if client.Software == "kgo" {
		client.Software = "franz-go"
	}
	for _, library := range defaultClientIDs {
		if match := library.clientID.FindStringSubmatch(client.ClientID); match != nil && client.Software == "" {
			client.Software, client.Version = library.software, strings.Join(match[1:], "")
		}
	}
	client.Software = cmp.Or(client.Software, "unknown")
	return client
}
