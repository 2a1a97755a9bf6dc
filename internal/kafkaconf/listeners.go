package kafkaconf

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	protocolMapKey = "listener.security.protocol.map"
	mechanismsKey  = "sasl.enabled.mechanisms"
	clientAuthKey  = "ssl.client.auth"
	// kerberos is Kafka's default wherever a mechanism is not set.
	kerberos = "GSSAPI"
)

var (
	securityProtocols = []string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}
	// labMechanisms are those that a lab can run, the strongest first.
	labMechanisms = []string{"SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"}
	// listenerName finds the names even where the hosts and ports are placeholders.
	listenerName   = regexp.MustCompile(`(?:^|,)\s*([\w-]+)://`)
	listenerPrefix = regexp.MustCompile(`^listener\.name\.([^.]+)\.` +
		`(?:(plain|gssapi|oauthbearer|aws_msk_iam|scram-sha-256|scram-sha-512)\.)?(.+)$`)
)

// Listener is what one listener asks of a connection. Its names are in upper case.
type Listener struct {
	// Protocol is empty where the files do not say.
	Name, Protocol string
	// ClientAuth is set if an SSL listener requires a client's certificate.
	ClientAuth bool
	// Enabled lists the SASL mechanisms that the files enable, and Mechanism is the one that is used.
	Enabled   []string
	Mechanism string
}

// Listeners are a server's listeners, by what they are for.
type Listeners struct {
	Client, InterBroker, Controller Listener
	Others                          []Listener
	// Conflict says why a client or a node could not connect as the files stand. It is usually empty.
	Conflict string
}

// SASL reports whether a connection logs in with a SASL mechanism.
func (l Listener) SASL() bool { return strings.HasPrefix(l.Protocol, "SASL_") }

// ForeignLogin reports whether the mechanism is one that a lab cannot run, such as Kerberos.
func (l Listener) ForeignLogin() bool {
	return l.SASL() && !slices.Contains(labMechanisms, l.Mechanism)
}

// Security is the nearest that a lab can run, as a scenario names it. It is empty if the protocol is not known.
func (l Listener) Security() string {
	switch {
	case l.Protocol == "":
		return ""
	case l.SASL() && !l.ForeignLogin():
		return strings.ReplaceAll(strings.ToLower(l.Protocol), "_", "-")
	case l.ClientAuth:
		return "mtls"
	case strings.HasSuffix(l.Protocol, "SSL"):
		return "ssl"
	}
	return "none"
}

func (l Listener) strength() int {
	return slices.Index([]string{"none", "sasl-plaintext", "ssl", "mtls", "sasl-ssl"}, l.Security())
}

// accepts reports whether a client could connect. What either side leaves unsaid is taken to fit.
func (l Listener) accepts(client Listener) bool {
	unsaid := l.Enabled == nil || client.Enabled == nil
	mechanismFits := !l.SASL() || unsaid || slices.Contains(l.Enabled, client.Mechanism)
	return l.Protocol == client.Protocol && mechanismFits
}

// using picks the wanted mechanism if it is enabled, and otherwise the strongest that a lab can run.
func (l Listener) using(wanted string) Listener {
	if !l.SASL() {
		return l
	}
	l.Mechanism = cmp.Or(wanted, kerberos)
	for _, mechanism := range slices.Concat([]string{wanted}, labMechanisms, l.Enabled) {
		if slices.Contains(l.Enabled, mechanism) {
			l.Mechanism = mechanism
			break
		}
	}
	return l
}

// SplitListenerKey takes a key such as listener.name.internal.plain.sasl.jaas.config apart. The listener and the
// mechanism are in upper case, and are empty if the key has no such prefix.
func SplitListenerKey(key string) (listener, mechanism, rest string) {
	parts := listenerPrefix.FindStringSubmatch(key)
	if parts == nil {
		return "", "", key
	}
	return strings.ToUpper(parts[1]), strings.ToUpper(parts[2]), parts[3]
}

// Names splits a list of protocols, mechanisms or listeners' names, and puts them in upper case.
func (s Setting) Names() []string {
	if s.Unresolved || s.Value == "" {
		return nil
	}
	return Setting{Value: strings.ToUpper(s.Value)}.list()
}

func namesOf(settings []Setting, key string) []string {
	setting, _ := Last(settings, key)
	return setting.Names()
}

func nameOf(settings []Setting, key string) string { return cmp.Or(namesOf(settings, key)...) }

// ClientLogin is how the most secure of the files' clients connects. It is the zero value if none says.
func (c *Config) ClientLogin() Listener {
	var login Listener
	for _, client := range slices.Concat(c.Producers(), c.Consumers(), c.Clients) {
		protocol := nameOf(client.Settings, "security.protocol")
		if client.inactive() || !slices.Contains(securityProtocols, protocol) {
			continue
		}
		own := Listener{Protocol: protocol, Enabled: namesOf(client.Settings, "sasl.mechanism")}.using("")
		hasCertificate := hasKey(client.Settings, "ssl.keystore.location", "ssl.keystore.key", "ssl.key.location")
		own.ClientAuth = protocol == "SSL" && hasCertificate
		if own.strength() > login.strength() {
			login = own
		}
	}
	return login
}

// ListenersOf reads a server's listeners. Where it names none, the clients' listener is what the client asks for.
func ListenersOf(settings []Setting, client Listener) Listeners {
	var l Listeners
	controllerNames := namesOf(settings, "controller.listener.names")
	if len(controllerNames) > 0 {
		l.Controller = listenerNamed(settings, controllerNames[0])
		if !hasKey(settings, protocolMapKey) {
			l.Controller.Protocol = cmp.Or(l.Controller.Protocol, "PLAINTEXT") // This is Kafka's default.
		}
		l.Controller = l.nodeLogin(l.Controller, nameOf(settings, "sasl.mechanism.controller.protocol"))
	}
	names := slices.DeleteFunc(listenerNames(settings), func(name string) bool {
		return slices.Contains(controllerNames, name)
	})
	interBroker := cmp.Or(nameOf(settings, "inter.broker.listener.name"),
		nameOf(settings, "security.inter.broker.protocol"))
	if interBroker == "" && slices.Contains(names, "PLAINTEXT") {
		interBroker = "PLAINTEXT"
	}
	if interBroker != "" {
		mechanism := nameOf(settings, "sasl.mechanism.inter.broker.protocol")
		l.InterBroker = l.nodeLogin(listenerNamed(settings, interBroker), mechanism)
	}
	var all []Listener
	for _, name := range names {
		all = append(all, listenerNamed(settings, name).using(client.Mechanism))
	}
	if len(all) == 0 {
		l.Client = client
		if client.Protocol == "" {
			l.Client = l.InterBroker
		}
		return l
	}
	l.chooseClientListener(all, client)
	return l
}

func (l *Listeners) nodeLogin(listener Listener, mechanism string) Listener {
	listener = listener.using(mechanism)
	if listener.SASL() && listener.Mechanism != cmp.Or(mechanism, kerberos) {
		l.Conflict = "the nodes log in to " + listener.Name + " with a mechanism that it does not enable"
	}
	return listener
}

// chooseClientListener prefers a listener that the client can use, then one that is not for replication, and then
// the most secure.
func (l *Listeners) chooseClientListener(all []Listener, client Listener) {
	rank := func(listener Listener) []int {
		rank := []int{0, 0, listener.strength()}
		if client.Protocol != "" && listener.accepts(client) {
			rank[0] = 1
		}
		if listener.Name != l.InterBroker.Name {
			rank[1] = 1
		}
		return rank
	}
	l.Client = slices.MaxFunc(all, func(a, b Listener) int { return slices.Compare(rank(a), rank(b)) })
	for _, listener := range all {
		if listener.Name != l.Client.Name && listener.Name != l.InterBroker.Name {
			l.Others = append(l.Others, listener)
		}
	}
	switch {
	case client.Protocol == "":
	case l.Client.Protocol == "":
		client.Name = l.Client.Name
		l.Client = client
	case !l.Client.accepts(client):
		l.Conflict = "no listener takes the clients' protocol and mechanism"
	}
}

// listenerNames also reads the advertised listeners, from which some images derive the others.
func listenerNames(settings []Setting) []string {
	var names []string
	both := ValueOf(settings, "listeners") + "," + ValueOf(settings, "advertised.listeners")
	for _, match := range listenerName.FindAllStringSubmatch(strings.ToUpper(both), -1) {
		names = appendNew(names, match[1])
	}
	return names
}

func listenerNamed(settings []Setting, name string) Listener {
	protocol := name
	for entry := range strings.SplitSeq(strings.ToUpper(ValueOf(settings, protocolMapKey)), ",") {
		if mapped, to, _ := strings.Cut(entry, ":"); strings.TrimSpace(mapped) == name {
			protocol = strings.TrimSpace(to)
		}
	}
	if !slices.Contains(securityProtocols, protocol) {
		return Listener{Name: name}
	}
	ownOrShared := func(key string) []string {
		if own := "listener.name." + strings.ToLower(name) + "." + key; hasKey(settings, own) {
			key = own
		}
		return namesOf(settings, key)
	}
	return Listener{
		Name: name, Protocol: protocol, Enabled: ownOrShared(mechanismsKey),
		ClientAuth: protocol == "SSL" && slices.Contains(ownOrShared(clientAuthKey), "REQUIRED"),
	}
}
