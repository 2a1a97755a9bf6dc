package text_test

import (
	"strings"
	"testing"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

func TestKafkasKeysAreHarmlessUnlessTheyCanHoldACredential(t *testing.T) {
	places := []kafkaconf.Place{kafkaconf.InServer, kafkaconf.InProducer, kafkaconf.InConsumer, kafkaconf.InTopic}
	for _, place := range places {
		for _, key := range place.Keys() {
			definition, _ := place.Define(key)
			secret := definition.Type == "password" || strings.HasSuffix(key, ".url") || strings.HasSuffix(key, ".cmd")
			if text.Harmless(key) == secret {
				t.Errorf("%s is of type %s, and Harmless says %t; correct harmless/kafka.txt",
					key, definition.Type, secret)
			}
		}
	}
}

func TestMasked(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"acks", "1", "1"},
		{"request.required.acks", "-1", "-1"},
		{"producer.override.acks", "0", "0"},
		{"offset.storage.min.insync.replicas", "2", "2"},
		{"topic min.insync.replicas", "2", "2"},
		{"listener.name.edge.ssl.client.auth", "required", "required"},
		{"controller.quorum.voters", "1@a:9093,2@b:9093", "1@a:9093,2@b:9093"},
		{"vendor.setting", "", ""},
		{"vendor.setting", "1234", text.Mask},
		{"vendor.acks", "all", text.Mask},
		{"listener.name.edge.plain.sasl.jaas.config", "x", text.Mask},
		{"producer.ssl.key.password", "x", text.Mask},
		{"bootstrap.servers", "SASL_SSL://ann:a/b@kafka:9093", text.Mask},
		{"client.id", "Bearer abc", text.Mask},
	} {
		if got := text.Masked(c.key, c.value); got != c.want {
			t.Errorf("%s=%s is shown as %q, want %q", c.key, c.value, got, c.want)
		}
	}
}
