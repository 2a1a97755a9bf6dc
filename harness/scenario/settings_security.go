package scenario

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/security"
)

const (
	fixedSecurity = "cluster.security"

	noSecurity       = "none"
	mutualTLS        = "mtls"
	defaultMechanism = "scram-sha-512"
)

func hasTLS(kind string) bool       { return security.ListenerFor(kind, "").TLS }
func hasSASL(kind string) bool      { return security.ListenerFor(kind, "").Mechanism != "" }
func namesClients(kind string) bool { return kind == mutualTLS || hasSASL(kind) }

// labListener is one of a lab's listeners, with its defaults filled in. Its mechanism is empty without SASL.
type labListener struct{ security, mechanism string }

// labSecurity is what each of a lab's listeners asks of a connection.
type labSecurity struct{ client, interBroker, controller labListener }

func newLabListener(security, mechanism string) labListener {
	if !hasSASL(security) {
		return labListener{security: cmp.Or(security, noSecurity)}
	}
	return labListener{security, cmp.Or(mechanism, defaultMechanism)}
}

func securityOf(c broker.Spec) labSecurity {
	interBrokerMechanism := cmp.Or(c.InterBrokerMechanism, c.SASLMechanism)
	s := labSecurity{
		client:      newLabListener(c.Security, c.SASLMechanism),
		interBroker: newLabListener(cmp.Or(c.InterBrokerSecurity, c.Security), interBrokerMechanism),
		controller:  newLabListener(cmp.Or(c.ControllerSecurity, c.Security), "plain"),
	}
	if c.ZooKeeper && !c.Migrates {
		s.controller = labListener{security: noSecurity}
	}
	return s
}

// anywhere reports whether the security of some listener passes the test.
func (s labSecurity) anywhere(test func(security string) bool) bool {
	return test(s.client.security) || test(s.interBroker.security) || test(s.controller.security)
}

func (s labSecurity) isOn() bool { return s.anywhere(hasTLS) || s.anywhere(hasSASL) }

// protocol is the listener's security.protocol.
func (l labListener) protocol() string {
	return security.ListenerFor(l.security, l.mechanism).Protocol()
}

// listenersOf reads the listeners of the files' cluster. The controllers' own files decide their listener.
func listenersOf(config kafkaconf.Config) kafkaconf.Listeners {
	listeners := kafkaconf.ListenersOf(config.Broker, config.ClientLogin())
	if own := kafkaconf.ListenersOf(config.Controller, kafkaconf.Listener{}).Controller; own.Protocol != "" {
		listeners.Controller = own
	}
	return listeners
}

// applySecurity settles the listeners' security and the ACLs, from the flag, the user's files and the scenario.
func (s *Scenario) applySecurity(fixed []string) {
	c := &s.Cluster
	if !slices.Contains(fixed, fixedSecurity) {
		copySecurity(c, s.Overrides.Config.Config)
	}
	flag := s.Overrides.Security
	if flag == "" {
		return
	}
	c.Security, c.InterBrokerSecurity, c.ControllerSecurity = flag, "", ""
	c.ACLs = namesClients(flag)
	if !hasSASL(flag) {
		c.SASLMechanism, c.InterBrokerMechanism = "", ""
	}
}

// copySecurity takes the security of each of the user's listeners, unless it lacks something that the scenario has.
func copySecurity(c *broker.Spec, config kafkaconf.Config) {
	files, own := listenersOf(config), securityOf(*c)
	take := func(inFiles kafkaconf.Listener, own labListener, byDefault string) string {
		security := cmp.Or(inFiles.Security(), byDefault)
		lacksSomething := hasTLS(own.security) && !hasTLS(security) || hasSASL(own.security) && !hasSASL(security) ||
			own.security == mutualTLS && security != mutualTLS
		if lacksSomething {
			return own.security
		}
		return security
	}
	client := take(files.Client, own.client, own.client.security)
	// A listener that the files do not describe is like the clients', unless the scenario says otherwise.
	interBroker := take(files.InterBroker, own.interBroker, cmp.Or(c.InterBrokerSecurity, client))
	controller := take(files.Controller, own.controller, cmp.Or(c.ControllerSecurity, client))
	if c.ZooKeeper && !c.Migrates {
		controller = cmp.Or(c.ControllerSecurity, client)
	}
	// Defaults stay empty, so that clusters that are alike compare as equal and can be reused.
	if client != own.client.security {
		c.Security = client
	}
	c.InterBrokerSecurity, c.ControllerSecurity = unlessDefault(interBroker, client), unlessDefault(controller, client)
	if hasSASL(interBroker) {
		c.InterBrokerMechanism = cmp.Or(
			takeMechanism(files.InterBroker, cmp.Or(c.InterBrokerMechanism, c.SASLMechanism)), c.InterBrokerMechanism)
	}
	if hasSASL(client) {
		c.SASLMechanism = cmp.Or(takeMechanism(files.Client, c.SASLMechanism), c.SASLMechanism)
	}
	hasACLs := kafkaconf.HasACLs(config.Broker) || kafkaconf.HasACLs(config.Controller)
	c.ACLs = c.ACLs || hasACLs && namesClients(client)
}

func unlessDefault(value, byDefault string) string {
	if value == byDefault {
		return ""
	}
	return value
}

// takeMechanism returns the mechanism of the files, or nothing if the lab cannot run it. It does not exchange SCRAM
// and PLAIN where the scenario names one, because their passwords are kept and changed in different ways.
func takeMechanism(inFiles kafkaconf.Listener, ofScenario string) string {
	mechanism := strings.ToLower(inFiles.Mechanism)
	if inFiles.ForeignLogin() || ofScenario != "" && (ofScenario == "plain") != (mechanism == "plain") {
		return ""
	}
	return mechanism
}
