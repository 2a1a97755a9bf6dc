package broker

import (
	"cmp"
	"context"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/internal/security"
	"github.com/ackproof/ackproof/internal/wire"
)

// These are the names of a lab's listeners.
const (
	clientListener      = "CLIENT"
	replicationListener = "REPLICATION"
	controllerListener  = "CONTROLLER"
	loopbackListener    = "LOOPBACK"
)

var listenerOnPort = map[string]string{
	strconv.Itoa(ClientPort):      clientListener,
	strconv.Itoa(ReplicationPort): replicationListener,
	strconv.Itoa(ControllerPort):  controllerListener,
	strconv.Itoa(LoopbackPort):    loopbackListener,
}

// listeners says what each listener asks of a connection, by name.
func (s Spec) listeners() map[string]security.Listener {
	clients := security.ListenerFor(s.Security, s.SASLMechanism)
	return map[string]security.Listener{
		clientListener:   clients,
		loopbackListener: clients,
		replicationListener: security.ListenerFor(
			cmp.Or(s.InterBrokerSecurity, s.Security), cmp.Or(s.InterBrokerMechanism, s.SASLMechanism)),
		controllerListener: security.ListenerFor(cmp.Or(s.ControllerSecurity, s.Security), security.Plain),
	}
}

func (s Spec) anyListener(has func(security.Listener) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.listeners())), has)
}

// addSecurity goes over whatever the user's files say of keys, logins and the authorizer.
func (n *labNode) addSecurity(config map[string]string) {
	spec, credentials := n.owner.spec, n.owner.credentials
	listeners := spec.listeners()
	var protocols []string
	for _, name := range slices.Sorted(maps.Keys(listeners)) {
		protocols = append(protocols, name+":"+listeners[name].Protocol())
		if credentials != nil {
			maps.Copy(config, credentials.ServerSettings(name, listeners[name], n.machine.dir, name == clientListener))
		}
	}
	config["listener.security.protocol.map"] = strings.Join(protocols, ",")
	if mechanism := listeners[replicationListener].Mechanism; mechanism != "" {
		config["sasl.mechanism.inter.broker.protocol"] = mechanism
		config["sasl.enabled.mechanisms"] = mechanism // Kafka checks this, although the listener has its own list.
	}
	if listeners[controllerListener].Mechanism != "" {
		config["sasl.mechanism.controller.protocol"] = security.Plain
	}
	if !spec.ACLs {
		return
	}
	config["authorizer.class.name"] = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
	if n.mode() == zooKeeperBroker {
		config["authorizer.class.name"] = "kafka.security.authorizer.AclAuthorizer"
	}
	// A node has no name on a listener that asks for none. Clients always have one, so they gain nothing by this.
	config["super.users"] = strings.Join(append(security.Admin.Principals(), "User:ANONYMOUS"), ";")
}

// userFiles are the files with which a Java client logs in as a user. A lab without security has none.
func (c *labCluster) userFiles(user security.User) ([]wire.File, error) {
	if c.credentials == nil {
		return nil, nil
	}
	byName, err := c.credentials.Files(user)
	var files []wire.File
	for name, data := range byName {
		files = append(files, wire.File{Path: name, Data: data})
	}
	return files, err
}

// javaLogin is the settings with which a Java client connects to a listener. The user's files must be in dir.
func (c *labCluster) javaLogin(listener string, user security.User, dir string) map[string]string {
	if c.credentials == nil {
		return map[string]string{}
	}
	return c.credentials.ClientSettings(c.spec.listeners()[listener], user, dir)
}

// loginAt is how a user logs in at an address of the lab.
func (c *labCluster) loginAt(address string, user security.User) security.Login {
	host, port, _ := net.SplitHostPort(address)
	if strings.HasPrefix(host, zooKeeperPrefix) {
		return security.Login{}
	}
	listener := listenerOnPort[port]
	login := security.Login{Listener: c.spec.listeners()[listener], User: user}
	if user == security.Admin && listener == clientListener && login.UsesSCRAM() {
		login.Mechanism = security.Plain // Admin is needed in order to store the SCRAM passwords.
	}
	return login
}

// dialWith returns a connection that is ready for requests.
func (c *labCluster) dialWith(ctx context.Context, address string, login security.Login) (net.Conn, error) {
	conn, err := c.env.dial(ctx, "tcp", address)
	if err != nil || !login.Secured() {
		return conn, err
	}
	host, _, _ := net.SplitHostPort(address)
	return c.credentials.Secure(ctx, conn, host, login)
}

func (c *labCluster) dialAsAdmin(ctx context.Context, _, address string) (net.Conn, error) {
	return c.dialWith(ctx, address, c.loginAt(address, security.Admin))
}

// dialAsClient also serves the forwarder, whose program may turn out to log in by itself.
func (c *labCluster) dialAsClient(ctx context.Context, _, address string) (net.Conn, error) {
	login := c.loginAt(address, security.Client)
	conn, err := c.dialWith(ctx, address, login)
	if err != nil || login.Mechanism == "" || !strings.HasSuffix(address, ":"+strconv.Itoa(LoopbackPort)) {
		return conn, err
	}
	login.Mechanism = ""
	return security.UnlessOwnLogin(conn, func() (net.Conn, error) { return c.dialWith(ctx, address, login) }), nil
}

func (c *labCluster) programEnvironment(dir string) ([]string, error) {
	listener := c.spec.listeners()[clientListener]
	variables := []string{"ACKPROOF_SECURITY_PROTOCOL=" + listener.Protocol()}
	const settingsFile = "client.properties"
	files, err := c.userFiles(security.Application)
	if err != nil {
		return nil, err
	}
	settings := properties(c.javaLogin(clientListener, security.Application, dir))
	for _, file := range append(files, wire.File{Path: settingsFile, Data: settings}) {
		if err := os.WriteFile(filepath.Join(dir, file.Path), file.Data, 0o600); err != nil {
			return nil, err
		}
	}
	variables = append(variables, "ACKPROOF_CLIENT_CONFIG="+filepath.Join(dir, settingsFile))
	if listener.TLS {
		variables = append(variables, "ACKPROOF_CA_FILE="+filepath.Join(dir, security.AuthorityFile))
	}
	if listener.ClientCertificate {
		variables = append(variables,
			"ACKPROOF_CERTIFICATE_FILE="+filepath.Join(dir, security.CertificateFile),
			"ACKPROOF_KEY_FILE="+filepath.Join(dir, security.KeyFile))
	}
	if listener.Mechanism != "" {
		variables = append(variables,
			"ACKPROOF_SASL_MECHANISM="+listener.Mechanism,
			"ACKPROOF_USERNAME="+string(security.Application),
			"ACKPROOF_PASSWORD="+c.credentials.Password(security.Application))
	}
	return variables, nil
}
