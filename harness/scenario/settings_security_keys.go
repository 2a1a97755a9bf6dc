package scenario

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/feature"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const (
	reauthKey        = "connections.max.reauth.ms"
	allowEveryoneKey = "allow.everyone.if.no.acl.found"
)

// ownListeners is for a list of listeners whose protocols are accounted for elsewhere.
var ownListeners = decision{
	status: history.Replaced, why: "the lab has its own listener names and addresses", feature: feature.Listeners.Code,
}

// standIn is for a setting whose feature the lab runs with something of its own, such as "certificates".
func standIn(what string) decision {
	return decision{status: history.Replaced, why: "the lab stands in for it with its own " + what, stoodIn: true}
}

// notTested is for a setting of a feature that no lab can stand in for.
func notTested(f feature.Feature) decision {
	return decision{status: history.Replaced, why: "not tested: " + f.Name, feature: f.Code}
}

// labFeatures decides on the security and storage keys of one role, by what the lab really runs.
type labFeatures struct {
	cluster  broker.Spec
	security labSecurity
	// settings are all those of the role, and listeners are read from them.
	settings  []kafkaconf.Setting
	listeners kafkaconf.Listeners
	isClient  bool
	// hasAuthorizer is set if a server's file names one of Kafka's own authorizers.
	hasAuthorizer bool
}

func serverFeatures(cluster broker.Spec, config kafkaconf.Config, settings []kafkaconf.Setting) labFeatures {
	listeners := kafkaconf.ListenersOf(settings, config.ClientLogin())
	return labFeatures{
		cluster: cluster, security: securityOf(cluster), settings: settings, listeners: listeners,
		hasAuthorizer: kafkaconf.HasACLs(config.Broker) || kafkaconf.HasACLs(config.Controller),
	}
}

// clientFeatures counts only the clients' listener, since a client's keys say nothing of the others.
func clientFeatures(cluster broker.Spec, settings []kafkaconf.Setting) labFeatures {
	security := labSecurity{client: securityOf(cluster).client}
	return labFeatures{cluster: cluster, security: security, settings: settings, isClient: true}
}

// decide reports false for a key that is about neither security nor storage, or whose feature the lab lacks.
func (l labFeatures) decide(s kafkaconf.Setting) (decision, bool) {
	if l.cluster.Existing != nil || s.Variable {
		return decision{}, false
	}
	if f, found := beyondAnyLab(s); found {
		return notTested(f), true
	}
	for _, decide := range []func(kafkaconf.Setting) (decision, bool){
		l.decideOnProtocol, l.decideOnTLS, l.decideOnSASL, l.decideOnACLs, l.decideOnStorage,
	} {
		if d, decided := decide(s); decided {
			if d == applied && s.Secret() {
				return decision{}, false
			}
			return d, true
		}
	}
	return decision{}, false
}

// foreignSecurity matches a setting, written as key=value in lower case, to a feature that no lab can run.
var foreignSecurity = []struct {
	setting *regexp.Regexp
	feature feature.Feature
}{
	{regexp.MustCompile(`^zookeeper\.(ssl\.|sasl\.|set\.acl=true|clientcnxnsocket=)`), feature.ZooKeeperSecurity},
	{regexp.MustCompile(`^[^=]*sasl\.[^=]*=.*(aws_msk_iam|\.msk\.auth\.iam\.|managedkafka)`), feature.CloudIAM},
	{regexp.MustCompile(`^[^=]*(sasl\.kerberos|\.gssapi)\.|^[^=]*jaas\.config=.*krb5loginmodule`), feature.Kerberos},
	{regexp.MustCompile(`^[^=]*\.oauthbearer\.|^[^=]*jaas\.config=.*oauthbearerloginmodule`), feature.OAuth},
	{regexp.MustCompile(`^delegation\.token\.|^[^=]*jaas\.config=.*tokenauth\s*=\s*"?true`), feature.DelegationTokens},
	{regexp.MustCompile(`^[^=]*sasl\.(\w+\.callback\.handler|login)\.class=.`), feature.CallbackHandlers},
	{regexp.MustCompile(`^[^=]*connections\.max\.reauth\.ms=[^0]`), feature.Reauthentication},
}

func beyondAnyLab(s kafkaconf.Setting) (feature.Feature, bool) {
	line := strings.ToLower(s.Key + "=" + s.Value)
	for _, foreign := range foreignSecurity {
		if foreign.setting.MatchString(line) {
			return foreign.feature, true
		}
	}
	_, _, key := kafkaconf.SplitListenerKey(s.Key)
	switch {
	case s.Value == "":
	case key == "principal.builder.class" && !strings.HasSuffix(s.Value, ".DefaultKafkaPrincipalBuilder"),
		key == "ssl.principal.mapping.rules" && s.Value != "DEFAULT":
		return feature.PrincipalBuilder, true
	case key == "authorizer.class.name" && !s.Unresolved && !kafkaconf.HasACLs([]kafkaconf.Setting{s}):
		return feature.CustomAuthorizer, true
	}
	return feature.Feature{}, false
}

var (
	certificateKey = regexp.MustCompile(`^ssl\.(keystore|truststore|key|ca|certificate|endpoint\.identification)\.`)
	tlsTuningKeys  = []string{"ssl.enabled.protocols", "ssl.protocol", "ssl.cipher.suites"}
	// The lab's key is RSA, and ackproof's clients take these suites of TLS 1.2 and 1.3.
	rsaSuite   = regexp.MustCompile(`TLS_ECDHE_RSA_WITH_(AES_\d+_GCM|CHACHA20)`)
	tls13Suite = regexp.MustCompile(`TLS_(AES_\d+_GCM|CHACHA20)`)
)

func (l labFeatures) decideOnTLS(s kafkaconf.Setting) (decision, bool) {
	listener, _, key := kafkaconf.SplitListenerKey(s.Key)
	switch {
	case !hasPrefix(key, "ssl.", "security.providers") || !l.security.anywhere(hasTLS):
		return decision{}, false
	case certificateKey.MatchString(key):
		return standIn("certificates"), true
	case l.isClient:
		return unsupported("ackproof's clients do not take it, or not that value"), true
	case listener == "" && slices.Contains(tlsTuningKeys, key) && l.canShakeHands():
		return applied, true
	}
	return notTested(feature.SecurityOptions), true
}

// canShakeHands reports whether the files' versions of TLS and cipher suites leave one that works in a lab.
func (l labFeatures) canShakeHands() bool {
	versions := kafkaconf.ValueOf(l.settings, "ssl.enabled.protocols")
	suites := kafkaconf.ValueOf(l.settings, "ssl.cipher.suites")
	allows := func(version string, suite *regexp.Regexp) bool {
		return (versions == "" || strings.Contains(versions, version)) && (suites == "" || suite.MatchString(suites))
	}
	switch kafkaconf.ValueOf(l.settings, "ssl.protocol") {
	case "", "TLS", "TLSv1.3":
		return allows("TLSv1.2", rsaSuite) || allows("TLSv1.3", tls13Suite)
	case "TLSv1.2":
		return allows("TLSv1.2", rsaSuite)
	}
	return false
}

func (l labFeatures) decideOnSASL(s kafkaconf.Setting) (decision, bool) {
	_, _, key := kafkaconf.SplitListenerKey(s.Key)
	switch {
	case s.Key == reauthKey && s.Value == "0":
		return applied, true
	case !strings.HasPrefix(key, "sasl.") || !l.security.anywhere(hasSASL):
		return decision{}, false
	case key == "sasl.jaas.config" || key == "sasl.username" || key == "sasl.password":
		return standIn("users and passwords"), true
	case s.Key == "sasl.server.max.receive.size" && !l.isClient:
		return applied, true
	}
	return notTested(feature.SecurityOptions), true
}

func (l labFeatures) decideOnACLs(s kafkaconf.Setting) (decision, bool) {
	keys := []string{"authorizer.class.name", "super.users", allowEveryoneKey, "principal.builder.class"}
	switch {
	case !slices.Contains(keys, s.Key) || l.isClient:
		return decision{}, false
	case !l.cluster.ACLs:
		return notTested(feature.AnonymousACLs), l.hasAuthorizer && !namesClients(l.security.client.security)
	case s.Key == "super.users" || s.Key == "principal.builder.class":
		return standIn("users"), true
	case s.Key == allowEveryoneKey:
		return applied, true
	case s.Value == "":
		return overridden("a flag, the scenario or another node turns ACLs on"), true
	case s.Unresolved || (s.Value == "kafka.security.authorizer.AclAuthorizer") == l.cluster.ZooKeeper:
		return applied, true
	}
	return standIn("authorizer, which fits its mode and version"), true
}

// recordClientSecurity corrects the decisions on the clients' keys, which were made as for a plain lab.
func (a settingsApplier) recordClientSecurity(cluster broker.Spec, config kafkaconf.Config) {
	all := slices.Concat(config.Producer, config.Consumer)
	for _, client := range config.Clients {
		all = append(all, client.Settings...)
	}
	for i := range a.Given {
		given := &a.Given[i]
		ofClient := slices.Contains(given.For, "producer") || slices.Contains(given.For, "consumer")
		if !ofClient || given.Status != history.Replaced {
			continue
		}
		ofFile := slices.DeleteFunc(slices.Clone(all), func(s kafkaconf.Setting) bool { return s.File != given.File })
		at := slices.IndexFunc(ofFile, func(s kafkaconf.Setting) bool {
			return s.Key == given.Key && s.Line == given.Line
		})
		if at < 0 {
			continue
		}
		lab := clientFeatures(cluster, ofFile)
		lab.listeners.Conflict = listenersOf(config).Conflict
		d, decided := lab.decide(ofFile[at])
		switch {
		case decided && d == applied && a.Workload.Application != nil:
			d = overridden("the application runs with its own settings")
		case !decided && securityOf(cluster).isOn() && hasPrefix(given.Key, "ssl.", "sasl.", "security."):
			// Only the nodes' own listeners have the feature, so it was not left out altogether.
			d = otherSecurity
		case !decided:
			continue
		}
		d.setIn(&given.Given)
	}
}
