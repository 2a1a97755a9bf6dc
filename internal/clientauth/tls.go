package clientauth

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"strings"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

func (p properties) tlsConfig() (*tls.Config, error) {
	err := p.refusePlaceholders(hostCheckKey, trustLocationKey, trustPasswordKey, trustInlineKey,
		storeLocationKey, storePasswordKey, chainInlineKey, keyInlineKey, keyPasswordKey)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{trustTypeKey, storeTypeKey} {
		if _, err := p.choice(key, "JKS", "PKCS12", "PEM"); err != nil {
			return nil, err
		}
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if config.RootCAs, err = p.roots(); err != nil {
		return nil, err
	}
	if config.Certificates, err = p.identities(); err != nil {
		return nil, err
	}
	hostCheck, set := kafkaconf.Last(p.settings, hostCheckKey)
	switch {
	case set && hostCheck.Value == "":
		// Go has one switch for the name and the chain, so the chain is checked here.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return verifyChain(state.PeerCertificates, config.RootCAs)
		}
	case set && !strings.EqualFold(hostCheck.Value, "https"):
		return nil, p.mistake(hostCheckKey,
			hostCheckKey+" takes https, or nothing at all after the = to turn off the host name check")
	}
	return config, nil
}

// roots returns the trusted certificates, or nil if the system's are to be used.
func (p properties) roots() (*x509.CertPool, error) {
	var certificates []*x509.Certificate
	var err error
	source := trustLocationKey
	location, inline := p.value(trustLocationKey), p.value(trustInlineKey)
	switch {
	case location == "" && inline == "":
		return nil, nil
	case location != "" && inline != "":
		return nil, p.bothSet(trustLocationKey, trustInlineKey)
	case inline != "":
		source = trustInlineKey
		certificates, err = pemCertificates(inline)
	default:
		certificates, err = trustedInStore(p.locate(location), p.value(trustPasswordKey))
	}
	if err != nil {
		return nil, p.badSource(source, err)
	}
	return poolOf(certificates), nil
}

// identities returns what the client may show to a broker that asks for a certificate.
func (p properties) identities() ([]tls.Certificate, error) {
	location, key, chain := p.value(storeLocationKey), p.value(keyInlineKey), p.value(chainInlineKey)
	switch {
	case location == "" && key == "" && chain == "":
		return nil, nil
	case key == "" && chain != "":
		return nil, p.mistake(chainInlineKey, chainInlineKey+" needs "+keyInlineKey+" too")
	case location != "" && key != "":
		return nil, p.bothSet(storeLocationKey, keyInlineKey)
	case location != "":
		storePassword := p.value(storePasswordKey)
		keyPassword := cmp.Or(p.value(keyPasswordKey), storePassword)
		identities, err := identitiesInStore(p.locate(location), storePassword, keyPassword)
		return identities, p.badSource(storeLocationKey, err)
	case chain == "":
		return nil, p.mistake(keyInlineKey, keyInlineKey+" needs "+chainInlineKey+" too")
	default:
		certificates, err := pemCertificates(chain)
		if err != nil {
			return nil, p.badSource(chainInlineKey, err)
		}
		identities, err := pemIdentity(key, p.value(keyPasswordKey), certificates)
		return identities, p.badSource(keyInlineKey, err)
	}
}

func (p properties) bothSet(location, inline string) error {
	return p.mistake(inline, "both "+location+" and "+inline+" are set; delete one")
}

// badSource says which file or inline value err is about. It returns nil for nil.
func (p properties) badSource(key string, err error) error {
	if err == nil {
		return nil
	}
	subject := key
	if setting, _ := kafkaconf.Last(p.settings, key); setting.Shown() == setting.Value {
		subject += ": " + setting.Value
	}
	return p.mistake(key, subject+" "+err.Error())
}
