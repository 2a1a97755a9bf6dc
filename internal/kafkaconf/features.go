package kafkaconf

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/text"
)

const (
	authorizerKey      = "authorizer.class.name"
	tieredKey          = "remote.log.storage.system.enable"
	standardAuthorizer = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
)

var ownAuthorizers = []string{
	standardAuthorizer, "kafka.security.authorizer.AclAuthorizer", "kafka.security.auth.SimpleAclAuthorizer",
}

// HasACLs reports whether the settings name one of Apache Kafka's own authorizers.
func HasACLs(settings []Setting) bool {
	return slices.Contains(ownAuthorizers, ValueOf(settings, authorizerKey))
}

// HasTieredStorage reports whether the settings turn remote storage on.
func HasTieredStorage(settings []Setting) bool { return nameOf(settings, tieredKey) == "TRUE" }

// LogDirs lists the directories of a log.dirs, or of the log.dir that Kafka reads in its place.
func (s Setting) LogDirs() []string {
	if s.Key != "log.dirs" && s.Key != "log.dir" {
		return nil
	}
	return s.list()
}

// MostLogDirs is the number of log directories of the broker that has the most, or zero if the files do not say.
func (c *Config) MostLogDirs() int {
	count := func(settings []Setting) int {
		dirs, isSet := Last(settings, "log.dirs")
		if !isSet {
			dirs, _ = Last(settings, "log.dir")
		}
		return len(dirs.LogDirs())
	}
	most := count(c.Broker)
	for _, node := range c.Nodes {
		if node.Broker {
			most = max(most, count(node.Settings))
		}
	}
	return most
}

// SelectsFeature reports whether the key chooses a protocol, a mechanism, the authorizer or tiered storage. A lab
// follows such a key through settings of its own, so the key is neither passed on nor read back.
func SelectsFeature(key string) bool {
	_, _, key = SplitListenerKey(key)
	return slices.Contains([]string{
		protocolMapKey, clientAuthKey, mechanismsKey, authorizerKey, tieredKey, "security.protocol", "sasl.mechanism",
		"security.inter.broker.protocol", "sasl.mechanism.inter.broker.protocol", "sasl.mechanism.controller.protocol",
	}, key)
}

// AddImplied puts the implied settings before those of the servers, for a lab to follow.
func (c *Config) AddImplied() {
	if len(c.Implied) == 0 {
		return
	}
	ofBrokers := func(s Setting) bool { return len(s.LogDirs()) > 0 }
	c.Broker = slices.Concat(c.Implied, c.Broker)
	c.Controller = slices.Concat(slices.DeleteFunc(slices.Clone(c.Implied), ofBrokers), c.Controller)
	c.Implied = nil
}

var featureKey = regexp.MustCompile(`(^|\.)(ssl|sasl|security)\.|^(authorizer|principal|delegation|remote\.log)\.|` +
	`^(listeners|(inter\.broker|controller)\.listener\.names?|log\.dirs|metadata\.log\.dir|` +
	`connections\.max\.reauth\.ms)$`)

// implyFromOrigin takes the security and storage of an import from its first broker that could be read. A plain
// cluster implies nothing, so that its addresses and paths stay out of a comparison.
func (r *reader) implyFromOrigin(s *Snapshot) {
	i := slices.IndexFunc(s.Brokers, func(b LiveBroker) bool { return len(s.Origin.Settings[b.ID]) > 0 })
	if i < 0 {
		return
	}
	settings := slices.DeleteFunc(s.Origin.Settings[s.Brokers[i].ID].Settings(), func(s Setting) bool {
		return !featureKey.MatchString(s.Key) || s.Value == text.Mask || s.Value == ""
	})
	l := ListenersOf(settings, Listener{})
	secured := slices.ContainsFunc(append(l.Others, l.Client, l.InterBroker, l.Controller), func(l Listener) bool {
		return l.SASL() || l.Protocol == "SSL"
	})
	severalDirs := strings.Contains(ValueOf(settings, "log.dirs"), ",")
	if secured || severalDirs || hasKey(settings, authorizerKey) || HasTieredStorage(settings) {
		r.config.Implied = append(r.config.Implied, settings...)
	}
}
