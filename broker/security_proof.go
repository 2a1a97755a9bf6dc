package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/security"
	"github.com/ackproof/ackproof/internal/text"
)

// tryTopicAccess logs in on a new connection, and asks about a topic that does not exist.
// Kafka checks the ACLs before it looks for the topic.
func (c *labCluster) tryTopicAccess(ctx context.Context, n *labNode, login security.Login) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	conn, err := c.dialWith(ctx, n.endpoint, login)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	topics := []kmsg.MetadataRequestTopic{{Topic: new("ackproof-access-test")}}
	reply, err := security.RoundTrip(conn, &kmsg.MetadataRequest{Version: 4, Topics: topics})
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	for _, topic := range reply.(*kmsg.MetadataResponse).Topics {
		if topic.ErrorCode == kerr.TopicAuthorizationFailed.Code {
			return kerr.TopicAuthorizationFailed
		}
	}
	return nil
}

// wantRefusal returns an error unless a login is turned away with that error of Kafka's, or with nil in any way but
// by silence.
func (c *labCluster) wantRefusal(ctx context.Context, n *labNode, login security.Login, refusal error) error {
	err := c.tryTopicAccess(ctx, n, login)
	switch {
	case err == nil:
		return errors.New("it served a client that it should have turned away")
	case refusal == nil && !errors.Is(err, context.DeadlineExceeded), errors.Is(err, refusal):
		return nil
	default:
		return err
	}
}

func (c *labCluster) ProveSecurity(ctx context.Context) (string, error) {
	if c.credentials == nil {
		return "", nil
	}
	listeners := c.spec.listeners()
	clients, turnedAway := listeners[clientListener], []string(nil)
	type trial struct {
		what    string
		applies bool
		login   security.Login
		refusal error
	}
	trials := []trial{
		{"plain text", clients.TLS, security.Login{}, nil},
		{"a client with no certificate", clients.ClientCertificate,
			security.Login{Listener: security.Listener{TLS: true}}, nil},
		{"a wrong password", clients.Mechanism != "",
			security.Login{Listener: clients, User: security.Client, Password: "wrong"}, kerr.SaslAuthenticationFailed},
		{"a user with no ACL", c.spec.ACLs,
			security.Login{Listener: clients, User: security.Outsider}, kerr.TopicAuthorizationFailed},
	}
	err := c.onEveryBroker(ctx, func(n *labNode) error {
		// A broker that served nobody would pass every trial.
		return c.tryTopicAccess(ctx, n, c.loginAt(n.endpoint, security.Client))
	})
	for _, t := range trials {
		if t.applies && err == nil {
			turnedAway = append(turnedAway, t.what)
			err = c.onEveryBroker(ctx, func(n *labNode) error { return c.wantRefusal(ctx, n, t.login, t.refusal) })
		}
	}
	proof := fmt.Sprintf("Clients used %s, and replication used %s", clients, listeners[replicationListener])
	if !c.spec.ZooKeeper || c.spec.Migrates {
		proof += fmt.Sprintf(". The controllers used %s", listeners[controllerListener])
	}
	if turnedAway != nil {
		proof += ". Every broker turned away " + text.Listed(turnedAway)
	}
	return proof + ".", err
}
