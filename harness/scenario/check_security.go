package scenario

import (
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// checkFeatureFlags holds the flags to the limits of the keys that they stand for.
func (d *decoder) checkFeatureFlags(o Overrides) error {
	return d.checkBounds(fieldsOf(&broker.Spec{Security: o.Security, LogDirs: o.LogDirs}))
}

// checkSecurity looks at the cluster as it was written, so that no flag or file hides a mistake in it.
func (d *decoder) checkSecurity(c broker.Spec) error {
	security := securityOf(c)
	switch {
	case c.ACLs && !namesClients(c.Security):
		const problem = "ACLs need clients that have names; set security to mtls, sasl-plaintext or sasl-ssl"
		return d.errorOn("cluster.acls", problem)
	case c.SASLMechanism != "" && !hasSASL(c.Security):
		return d.errorOn("cluster.sasl-mechanism", "a mechanism needs SASL; set security to sasl-plaintext or sasl-ssl")
	case c.InterBrokerMechanism != "" && !hasSASL(security.interBroker.security):
		const problem = "a mechanism needs SASL; set inter-broker-security to sasl-plaintext or sasl-ssl"
		return d.errorOn("cluster.inter-broker-mechanism", problem)
	}
	return nil
}

// labSets reports whether the lab has its own value for a server's key, with the features that the cluster has.
func labSets(c broker.Spec, fullKey string) bool {
	_, _, key := kafkaconf.SplitListenerKey(fullKey)
	security := securityOf(c)
	ofTLS := hasPrefix(key, "ssl.keystore.", "ssl.truststore.", "ssl.key.", "ssl.client.auth")
	ofSASL := hasPrefix(key, "sasl.jaas.config", "sasl.enabled.mechanisms", "sasl.mechanism.", reauthKey)
	ofACLs := key == "authorizer.class.name" || key == "super.users"
	ofTiered := hasPrefix(key, tieredKey, "remote.log.storage.manager.", "remote.log.metadata.manager.",
		"rsm.config.", "rlmm.config.")
	return slices.Contains(broker.ReservedKeys(), fullKey) || ofTLS && security.anywhere(hasTLS) ||
		ofSASL && security.anywhere(hasSASL) || ofACLs && c.ACLs || ofTiered && c.Tiered
}
