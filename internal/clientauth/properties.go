package clientauth

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

const (
	protocolKey      = "security.protocol"
	mechanismKey     = "sasl.mechanism"
	jaasKey          = "sasl.jaas.config"
	hostCheckKey     = "ssl.endpoint.identification.algorithm"
	trustTypeKey     = "ssl.truststore.type"
	trustLocationKey = "ssl.truststore.location"
	trustPasswordKey = "ssl.truststore.password"
	trustInlineKey   = "ssl.truststore.certificates"
	storeTypeKey     = "ssl.keystore.type"
	storeLocationKey = "ssl.keystore.location"
	storePasswordKey = "ssl.keystore.password"
	chainInlineKey   = "ssl.keystore.certificate.chain"
	keyInlineKey     = "ssl.keystore.key"
	keyPasswordKey   = "ssl.key.password"
)

var (
	// placeholder is narrower than kafkaconf's, because a real password may look like <this> or $this.
	placeholder = regexp.MustCompile(`\$\{[\w.-]+(:[^}]*)?\}`)
	// showable keeps out of messages a value that a stray backslash has joined to the secret on the next line.
	showable = regexp.MustCompile(`^[\w-]{1,32}$`)
)

// properties is one client's file.
type properties struct {
	path     string
	settings []kafkaconf.Setting
}

// value is empty for a key that is not set.
func (p properties) value(key string) string { return kafkaconf.ValueOf(p.settings, key) }

// mistake points at the line of key, or at the whole file if key is not set.
func (p properties) mistake(key, problem string) error {
	setting, _ := kafkaconf.Last(p.settings, key)
	return &kafkaconf.Error{File: p.path, Line: setting.Line, Problem: problem}
}

func (p properties) refusePlaceholders(keys ...string) error {
	for _, key := range keys {
		if placeholder.MatchString(p.value(key)) {
			return p.mistake(key, key+" has a ${...} placeholder, and ackproof runs no config providers; "+
				"give a copy of the file with the value itself")
		}
	}
	return nil
}

// choice returns the value in upper case, or nothing if key is not set.
func (p properties) choice(key string, supported ...string) (string, error) {
	if err := p.refusePlaceholders(key); err != nil {
		return "", err
	}
	value := p.value(key)
	upper := strings.ToUpper(value)
	if value == "" || slices.Contains(supported, upper) {
		return upper, nil
	}
	if !showable.MatchString(value) {
		return "", p.mistake(key, key+" takes one word, with no quotes and no comment after it; "+
			"ackproof supports "+text.Listed(supported))
	}
	return "", p.mistake(key, fmt.Sprintf("%s is %s; ackproof supports only %s", key, value, text.Listed(supported)))
}
