package scenario

import (
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/feature"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

var otherSecurity = overridden("a flag, the scenario or another file gives the lab other security")

// listenerPair is a listener of the user's, and the lab's listener that stands for it.
type listenerPair struct {
	files kafkaconf.Listener
	lab   labListener
	// isOther marks a listener that the lab has only if it is like the clients'.
	isOther bool
}

// pairs lists the role's listeners that have the name, or all of them if it is empty.
func (l labFeatures) pairs(name string) []listenerPair {
	pairs := []listenerPair{
		{files: l.listeners.Client, lab: l.security.client},
		{files: l.listeners.InterBroker, lab: l.security.interBroker},
	}
	if !l.cluster.ZooKeeper {
		pairs = append(pairs, listenerPair{files: l.listeners.Controller, lab: l.security.controller})
	}
	for _, other := range l.listeners.Others {
		pairs = append(pairs, listenerPair{files: other, lab: l.security.client, isOther: true})
	}
	return slices.DeleteFunc(pairs, func(p listenerPair) bool {
		return p.files.Name == "" || name != "" && p.files.Name != name
	})
}

// decision says whether the lab runs the listener's protocol.
func (p listenerPair) decision() decision {
	switch {
	case p.files.Protocol == "":
		return ownListeners
	case p.files.ForeignLogin():
		return notTested(feature.OfMechanism(p.files.Mechanism))
	case p.files.Security() == p.lab.security:
		return applied
	case p.isOther:
		return notTested(feature.OtherListeners)
	}
	return otherSecurity
}

func decideOnPairs(pairs []listenerPair) decision {
	if len(pairs) == 0 {
		return ownListeners
	}
	for _, pair := range pairs {
		if d := pair.decision(); d != applied {
			return d
		}
	}
	return applied
}

// decideOnProtocol decides on the keys that choose a listener's protocol or mechanism. Such a key is applied only if
// the lab runs all that it asks for, because a comparison then counts a change to it as tried.
func (l labFeatures) decideOnProtocol(s kafkaconf.Setting) (decision, bool) {
	listener, _, key := kafkaconf.SplitListenerKey(s.Key)
	var d decision
	switch key {
	case "listeners", "advertised.listeners":
		return ownListeners, l.security.isOn()
	case "security.protocol":
		d = otherSecurity
		if l.isClient && strings.EqualFold(s.Value, l.security.client.protocol()) {
			d = applied
		} else if login := l.loginOfClient(s); login.ForeignLogin() {
			d = notTested(feature.OfMechanism(login.Mechanism))
		}
	case "listener.security.protocol.map":
		d = decideOnPairs(l.pairs(""))
	case "security.inter.broker.protocol":
		d = listenerPair{files: l.listeners.InterBroker, lab: l.security.interBroker}.decision()
	case "ssl.client.auth":
		if !l.security.anywhere(hasTLS) {
			return decision{}, false
		}
		d = l.decideOnClientAuth(listener, s)
	case "sasl.mechanism", "sasl.enabled.mechanisms", "sasl.mechanism.inter.broker.protocol",
		"sasl.mechanism.controller.protocol":
		d = l.decideOnMechanisms(listener, key, s)
		if d == notTested(feature.OtherMechanisms) && !l.security.anywhere(hasSASL) {
			return decision{}, false
		}
	default:
		return decision{}, false
	}
	switch {
	case d == applied && feature.Refusal(key, s.Value) != "":
		return ownListeners, true
	case d == applied && l.listeners.Conflict != "":
		return overridden(l.listeners.Conflict), true
	case d == otherSecurity || d == ownListeners:
		// A plain lab reports such a key under TLS or SASL, as left out.
		return d, l.security.isOn()
	}
	return d, true
}

func (l labFeatures) loginOfClient(protocol kafkaconf.Setting) kafkaconf.Listener {
	mechanism, _ := kafkaconf.Last(l.settings, "sasl.mechanism")
	login := kafkaconf.Listener{Protocol: strings.ToUpper(protocol.Value), Mechanism: "GSSAPI"}
	if names := mechanism.Names(); len(names) > 0 {
		login.Mechanism = names[0]
	}
	return login
}

// decideOnClientAuth looks at the SSL listeners. A lab's SASL listener never asks for a certificate as well.
func (l labFeatures) decideOnClientAuth(listener string, s kafkaconf.Setting) decision {
	pairs := slices.DeleteFunc(l.pairs(listener), func(p listenerPair) bool { return p.files.Protocol != "SSL" })
	required := strings.EqualFold(s.Value, "required")
	switch {
	case !required && !strings.EqualFold(s.Value, "none"), len(pairs) == 0 && required && listener != "":
		return notTested(feature.SecurityOptions)
	case len(pairs) == 0:
		// Kafka ignores the shared key on SASL listeners, so it has no effect for the user either.
		return standIn("certificates")
	}
	return decideOnPairs(pairs)
}

func (l labFeatures) decideOnMechanisms(listener, key string, s kafkaconf.Setting) decision {
	var running []string
	switch key {
	case "sasl.mechanism":
		running = []string{l.security.client.mechanism}
	case "sasl.mechanism.inter.broker.protocol":
		running = []string{l.security.interBroker.mechanism}
	case "sasl.mechanism.controller.protocol":
		running = []string{l.security.controller.mechanism}
	default:
		for _, pair := range l.pairs(listener) {
			if pair.files.SASL() {
				running = append(running, pair.lab.mechanism)
			}
		}
		// A dedicated controller enables the mechanisms of the brokers' listeners without having those listeners.
		if listener == "" && l.listeners.Client.Name == "" {
			running = append(running, l.security.client.mechanism, l.security.interBroker.mechanism)
		}
	}
	d := applied
	if len(s.Names()) == 0 {
		d = notTested(feature.OtherMechanisms)
	}
	for _, mechanism := range s.Names() {
		// A mechanism with a name of its own, such as Kerberos, is reported in preference to the others.
		unnamed := d == applied || d == notTested(feature.OtherMechanisms)
		if unnamed && !slices.Contains(running, strings.ToLower(mechanism)) {
			d = notTested(feature.OfMechanism(mechanism))
		}
	}
	return d
}

// recordListeners names the listeners and logins that the lab lacks. There may be no key to report them under,
// as when Kerberos is in use by default.
func (s *Scenario) recordListeners() {
	config := s.Overrides.Config.Config
	lab := serverFeatures(s.Cluster, config, config.Broker)
	lab.listeners = listenersOf(config)
	for _, pair := range lab.pairs("") {
		d := pair.decision()
		unlikeClients := pair.files.SASL() && !strings.EqualFold(pair.files.Mechanism, pair.lab.mechanism)
		if d == applied && pair.isOther && unlikeClients {
			d = notTested(feature.OtherMechanisms)
		}
		if d != applied && pair.files.Protocol != "" && (d != otherSecurity || lab.security.isOn()) {
			s.recordClusterSetting("listeners", pair.files.Name+"://", d)
		}
	}
	if conflict := lab.listeners.Conflict; conflict != "" {
		s.Notes = append(s.Notes, "In your files, "+conflict+". The lab uses what the listener takes.")
	}
}
