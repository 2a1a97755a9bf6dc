// Package security secures a lab. It makes throwaway certificates and passwords, writes Kafka's settings for them,
// and secures connections, so that all code above it reads and writes Kafka's plain protocol.
package security

import (
	"cmp"
	"strings"
)

// Listener is what one of Kafka's listeners asks of a connection. The zero value asks nothing.
type Listener struct {
	// TLS encrypts, and ClientCertificate also makes the client prove who it is.
	TLS, ClientCertificate bool
	// Mechanism is a SASL mechanism as Kafka spells it, or empty.
	Mechanism string
}

// These are the SASL mechanisms that a lab can run.
const (
	Plain    = "PLAIN"
	scram256 = "SCRAM-SHA-256"
	scram512 = "SCRAM-SHA-512"
)

// ListenerFor takes a scenario's words for a kind of security and a mechanism. Either may be empty.
func ListenerFor(security, mechanism string) Listener {
	l := Listener{
		TLS:               security == "ssl" || security == "mtls" || security == "sasl-ssl",
		ClientCertificate: security == "mtls",
	}
	if strings.HasPrefix(security, "sasl-") {
		l.Mechanism = cmp.Or(strings.ToUpper(mechanism), scram512)
	}
	return l
}

// Protocol is the listener's security.protocol.
func (l Listener) Protocol() string {
	protocol := "PLAINTEXT"
	if l.TLS {
		protocol = "SSL"
	}
	if l.Mechanism != "" {
		return "SASL_" + protocol
	}
	return protocol
}

// Secured says whether the listener asks anything of a connection.
func (l Listener) Secured() bool { return l != Listener{} }

// UsesSCRAM says whether passwords are kept in the cluster's metadata, and not in the brokers' files.
func (l Listener) UsesSCRAM() bool { return l.Mechanism == scram256 || l.Mechanism == scram512 }

// String is for a report, as in "SASL_SSL with SCRAM-SHA-512".
func (l Listener) String() string {
	switch {
	case l.Mechanism != "":
		return l.Protocol() + " with " + l.Mechanism
	case l.ClientCertificate:
		return l.Protocol() + " with client certificates"
	default:
		return l.Protocol()
	}
}

// User is one of a lab's users.
type User string

const (
	// Admin is the super user, as whom the nodes and the observer log in.
	Admin User = "admin"
	// Client is the workload.
	Client User = "client"
	// Application is the user's own program, whose password is never rotated.
	Application User = "application"
	// Outsider can log in, and has no rights. It shows that ACLs are at work.
	Outsider User = "outsider"
)

// Users lists every user.
func Users() []User { return []User{Admin, Client, Application, Outsider} }

// Principals are the names that Kafka gives the user, after a SASL login and by its certificate.
func (u User) Principals() []string { return []string{"User:" + string(u), "User:CN=" + string(u)} }
