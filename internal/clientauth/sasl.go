package clientauth

import (
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/ackproof/ackproof/internal/text"
)

var mechanisms = []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}

func (p properties) mechanism() (mechanism sasl.Mechanism, user string, err error) {
	name, err := p.choice(mechanismKey, mechanisms...)
	if err != nil {
		return nil, "", err
	}
	if name == "" {
		return nil, "", p.mistake(protocolKey,
			mechanismKey+" is not set, which means GSSAPI; ackproof supports only "+text.Listed(mechanisms))
	}
	if err := p.refusePlaceholders(jaasKey); err != nil {
		return nil, "", err
	}
	login, err := parseJAAS(p.value(jaasKey))
	if err != nil {
		module := "scram.ScramLoginModule"
		if name == "PLAIN" {
			module = "plain.PlainLoginModule"
		}
		example := "org.apache.kafka.common.security." + module + ` required username="..." password="...";`
		return nil, "", p.mistake(jaasKey,
			fmt.Sprintf("%s %v; write it as %s and end each line that continues with a backslash",
				jaasKey, err, example))
	}
	if name == "PLAIN" {
		return plain.Auth{User: login.user, Pass: login.password}.AsMechanism(), login.user, nil
	}
	auth := scram.Auth{User: login.user, Pass: login.password, IsToken: login.delegationToken}
	if strings.HasSuffix(name, "256") {
		return auth.AsSha256Mechanism(), login.user, nil
	}
	return auth.AsSha512Mechanism(), login.user, nil
}
