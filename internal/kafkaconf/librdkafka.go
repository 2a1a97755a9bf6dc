package kafkaconf

import (
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// librdkafkaAliases maps librdkafka's own names to the Java client's, which librdkafka takes as well.
var librdkafkaAliases = map[string]string{
	"metadata.broker.list":     "bootstrap.servers",
	"request.required.acks":    "acks",
	"message.send.max.retries": "retries",
	"message.timeout.ms":       "delivery.timeout.ms",
	"max.in.flight":            "max.in.flight.requests.per.connection",
	"queue.buffering.max.ms":   "linger.ms",
	"compression.codec":        "compression.type",
	"sasl.mechanisms":          "sasl.mechanism",
	"fetch.message.max.bytes":  "max.partition.fetch.bytes",
	"fetch.wait.max.ms":        "fetch.max.wait.ms",
}

// These match the keys that librdkafka has and the Java client lacks.
var (
	librdkafkaProducerKey = regexp.MustCompile(`^(queue\.buffering\.|batch\.num\.messages$|` +
		`enable\.gapless\.guarantee$|delivery\.report\.only\.error$|sticky\.partitioning\.linger\.ms$|` +
		`compression\.level$)`)
	librdkafkaConsumerKey = regexp.MustCompile(`^(enable\.(auto\.offset\.store|partition\.eof)$|offset\.store\.|` +
		`queued\.(min\.messages|max\.messages\.kbytes)$|fetch\.(error|queue)\.backoff\.ms$)`)
	librdkafkaCommonKey = regexp.MustCompile(`^(` +
		`sasl\.(username|password|kerberos\.(keytab|principal)|oauthbearer\.method)$|` +
		`ssl\.(ca|certificate|key)\.(location|pem)$|enable\.ssl\.certificate\.verification$|` +
		`socket\.(keepalive\.enable|nagle\.disable|max\.fails|timeout\.ms)$|` +
		`statistics\.interval\.ms$|api\.version\.|topic\.metadata\.refresh\.|` +
		`broker\.(address\.|version\.fallback$)|log\.connection\.close$)`)
	librdkafkaFileName = regexp.MustCompile(`(?i)rdkafka|kcat|kafkacat`)
)

// javaOnlyKey matches keys at which librdkafka refuses to start, so a file with one of them is the Java client's.
var javaOnlyKey = regexp.MustCompile(`^((key|value)\.(de)?serializer|sasl\.jaas\.config|ssl\.truststore\..*|` +
	`buffer\.memory|max\.block\.ms|max\.request\.size|(partitioner\.class|interceptor\.classes))$`)

func isLibrdkafka(path string, settings []Setting) bool {
	if anyKey(settings, javaOnlyKey) {
		return false
	}
	aliased := slices.ContainsFunc(settings, func(s Setting) bool {
		return librdkafkaAliases[librdkafkaKey(s.Key)] != ""
	})
	named := librdkafkaFileName.MatchString(filepath.Base(path)) && slices.ContainsFunc(settings, Setting.known)
	return aliased || named || anyKey(settings, librdkafkaProducerKey, librdkafkaConsumerKey, librdkafkaCommonKey)
}

// librdkafkaKey drops the prefix that librdkafka allows before the settings that it keeps for each topic.
func librdkafkaKey(key string) string {
	bare := strings.TrimPrefix(key, "topic.")
	switch bare {
	case "acks", "request.required.acks", "request.timeout.ms", "message.timeout.ms", "delivery.timeout.ms",
		"compression.codec", "compression.type", "auto.offset.reset":
		return bare
	}
	return key
}

func (r *reader) readLibrdkafka(path string, written []Setting) error {
	var settings []Setting
	for _, s := range written {
		key := librdkafkaKey(s.Key)
		if javaKey, ok := librdkafkaAliases[key]; ok {
			key = javaKey
		}
		s = s.renamed(key)
		s.Value = javaSpelling(s)
		settings = append(settings, s)
	}
	client := clientOf(path, settings)
	client.Program = Librdkafka
	client.Producer = client.Producer || anyKey(settings, librdkafkaProducerKey)
	client.Consumer = client.Consumer || anyKey(settings, librdkafkaConsumerKey)
	client.Defaults = []Setting{
		Librdkafka.defaultOf(path, "", "acks", "all"),
		Librdkafka.defaultOf(path, "", "enable.idempotence", strconv.FormatBool(hasKey(settings, "transactional.id"))),
	}
	if client.onlyConsumes() {
		client.Defaults = nil
	}
	for _, s := range settings {
		if governsDurability(s.Key) && !InProducer.Has(s.Key) {
			r.notUnderstood(s, "it is not a setting of librdkafka")
		}
	}
	return r.addApplication(application{clients: []Client{client}})
}

// javaSpelling rewrites the values that librdkafka takes and the Java client refuses.
func javaSpelling(s Setting) string {
	lower := strings.ToLower(s.Value)
	switch {
	case s.Unresolved:
	case s.Key == "acks" || s.Key == "compression.type":
		return lower
	case clientType(s.Key) == "boolean" && (lower == "t" || lower == "1"):
		return "true"
	case clientType(s.Key) == "boolean" && (lower == "f" || lower == "0"):
		return "false"
	case s.Key == "linger.ms":
		if milliseconds, err := strconv.ParseFloat(s.Value, 64); err == nil {
			return strconv.FormatFloat(math.Ceil(milliseconds), 'f', 0, 64)
		}
	}
	return s.Value
}

// clientType is the type of a producer's or a consumer's key, or empty.
func clientType(key string) string {
	if definition, ok := InProducer.Define(key); ok {
		return definition.Type
	}
	definition, _ := InConsumer.Define(key)
	return definition.Type
}
