// Package clientauth reads the TLS and SASL settings of a Java client's properties file, for a franz-go client.
package clientauth

import (
	"cmp"
	"crypto/tls"
	"path/filepath"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

// Settings is how a client connects. The zero Settings speak PLAINTEXT.
type Settings struct {
	// TLS is nil for PLAINTEXT and SASL_PLAINTEXT.
	TLS *tls.Config
	// SASL is nil for PLAINTEXT and SSL.
	SASL sasl.Mechanism
	// Summary names the protocol, mechanism and user, with no secret, as in "SASL_SSL, SCRAM-SHA-512 as drill".
	Summary string
	// File is the absolute path of the file that they were read from, or empty.
	File string
}

// String returns the summary, so that printing Settings shows no secret.
func (s Settings) String() string { return cmp.Or(s.Summary, "PLAINTEXT") }

// Read reads a file that Kafka's tools take as --command-config. An empty path means PLAINTEXT. The error is always
// a *kafkaconf.Error.
func Read(path string) (Settings, error) {
	if path == "" {
		return Settings{Summary: "PLAINTEXT"}, nil
	}
	settings, err := kafkaconf.ReadProperties(path)
	if err != nil {
		return Settings{}, err
	}
	p := properties{path, settings}
	protocol, err := p.choice(protocolKey, "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
	if err != nil {
		return Settings{}, err
	}
	s := Settings{Summary: cmp.Or(protocol, "PLAINTEXT")}
	s.File, _ = filepath.Abs(path) // It fails only if the current folder is gone.
	// SASL comes first: no store is worth fixing for a mechanism that is not supported.
	if strings.HasPrefix(protocol, "SASL") {
		var user string
		if s.SASL, user, err = p.mechanism(); err != nil {
			return Settings{}, err
		}
		s.Summary += ", " + s.SASL.Name() + " as " + text.Plain(user)
	}
	if strings.HasSuffix(protocol, "SSL") {
		if s.TLS, err = p.tlsConfig(); err != nil {
			return Settings{}, err
		}
	}
	return s, nil
}
