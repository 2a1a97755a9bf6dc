package kafkaconf

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/internal/text"
)

// Setting is one key and its value as Kafka would take it.
type Setting struct {
	Key, Value, File string
	Line             int
	// Unresolved marks a placeholder that has no value. The value is unknown: it is not Kafka's default.
	Unresolved bool
	// Variable marks an entry of a Compose environment that is no Kafka setting. Its key is its own name, such as
	// KAFKA_HEAP_OPTS.
	Variable bool
	// Written is the key as the file spells it, where that is not Kafka's name, as in spring.kafka.producer.acks.
	Written string
	// DefaultOf names the program whose default this is. It is empty for a setting that a file has.
	DefaultOf Program
}

// Name is the key as the user knows it.
func (s Setting) Name() string { return cmp.Or(s.Written, s.Key) }

// Number is 0 for a value that is unknown or unresolved.
func (s Setting) Number() int {
	number, _ := strconv.Atoi(s.Value)
	return number
}

// renamed gives the setting another key, and remembers the one that was written.
func (s Setting) renamed(key string) Setting {
	s.Key, s.Written = key, s.Name()
	if s.Written == key {
		s.Written = ""
	}
	return s
}

func (s Setting) asWritten() Setting { return s.renamed(s.Name()) }

// Secret reports whether the setting looks like a secret, which no lab may be given. A variable could hold anything.
func (s Setting) Secret() bool {
	return s.Variable || text.Secret(s.Key, s.Value)
}

// Shown is the value as it may be printed or saved. It is masked unless the key is known to be harmless.
func (s Setting) Shown() string {
	if s.Variable {
		return text.Mask
	}
	return text.Masked(s.Key, s.Value)
}

// labOwned lists the keys that belong to one installation. A pattern that ends in * is a prefix.
var labOwned = []struct{ why, keys string }{
	{"the lab has its own addresses", `bootstrap.* listeners listener.* advertised.* host.name port
		inter.broker.listener.name controller.listener.names control.plane.listener.name early.start.listeners
		client.dns.lookup schema.registry.* max.connections.per.ip.overrides`},
	{"the lab has its own IDs", `broker.id node.id cluster.id broker.id.generation.enable reserved.broker.max.id`},
	{"the lab has its own roles and quorum", `process.roles controller.quorum.voters controller.quorum.bootstrap.servers
		controller.quorum.auto.join.enable zookeeper.connect zookeeper.metadata.migration.*`},
	{"the lab has its own paths", `log.dir log.dirs metadata.log.dir cordoned.log.dirs`},
	{"the lab assigns the racks", `broker.rack client.rack`},
	{"this lab runs without that part of security", `ssl.* sasl.* security.* connections.max.reauth.ms
		zookeeper.ssl.* zookeeper.sasl.* zookeeper.set.acl
		zookeeper.clientCnxnSocket authorizer.* super.users allow.everyone.if.no.acl.found principal.builder.class
		delegation.token.* password.encoder.* basic.auth.* bearer.auth.*`},
	{"the lab runs no config providers", `config.providers config.providers.*`},
	{"this lab has no remote storage", `remote.log.* remote.storage.enable rsm.config.* rlmm.config.*`},
	{"the workload has its own records and IDs", `key.serializer value.serializer key.deserializer value.deserializer
		client.id group.id group.instance.id transactional.id`},
}

// Replaced reports whether a plain lab must not apply the setting, and why. A lab with security or tiered storage
// decides on the keys of those features first.
func (s Setting) Replaced() (why string, yes bool) {
	if s.Variable {
		return "a variable of the container, not a Kafka setting", true
	}
	for _, owned := range labOwned {
		for pattern := range strings.FieldsSeq(owned.keys) {
			prefix, isPrefix := strings.CutSuffix(pattern, "*")
			if s.Key == pattern || isPrefix && strings.HasPrefix(s.Key, prefix) {
				return owned.why, true
			}
		}
	}
	// The value of a placeholder may only name a store of secrets, so there the key alone decides.
	switch {
	case s.Secret() && (!s.Unresolved || text.Secret(s.Key, "")):
		return "a secret", true
	case s.namesForeignClass():
		return "a plug-in class that Apache Kafka does not ship", true
	}
	return "", false
}

var (
	classKey  = regexp.MustCompile(`\.(class|classes|class\.name|reporters|assignors|assignment\.strategy)$`)
	ownClass  = regexp.MustCompile(`^(org\.apache\.kafka\.|kafka\.(metrics|server|security)\.|[a-z]*$)`)
	separator = regexp.MustCompile(`\s*,\s*`)
)

func (s Setting) namesForeignClass() bool {
	return !s.Unresolved && classKey.MatchString(s.Key) &&
		slices.ContainsFunc(s.list(), func(class string) bool { return !ownClass.MatchString(class) })
}

// list splits the value as Kafka splits a list.
func (s Setting) list() []string {
	return slices.DeleteFunc(separator.Split(s.Value, -1), func(item string) bool { return item == "" })
}

// placeholder matches what templates, shells and config providers fill in later.
var placeholder = regexp.MustCompile(`\$\{.*\}|\$\(.*\)|\{\{.*\}\}|\{%.*%\}|<%.*%>|#\{.*\}|<[A-Za-z][\w .:-]*>|` +
	"^`.*`$" + `|^\$[A-Za-z_]\w*$|^%[\w.(){}-]+%$|^@[\w.-]+@$|^__\w+__$`)

// newSetting trims the value as Kafka's ConfigDef does, of spaces and control characters.
func newSetting(key, value, file string, line int) Setting {
	value = strings.TrimFunc(value, func(r rune) bool { return r <= ' ' })
	return Setting{Key: key, Value: value, File: file, Line: line, Unresolved: placeholder.MatchString(value)}
}
