package broker

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/security"
	"github.com/ackproof/ackproof/internal/text"
)

// addUsers stores the SCRAM passwords and the ACLs, and waits until every broker goes by them.
func (c *labCluster) addUsers(ctx context.Context) error {
	if c.spec.anyListener(security.Listener.UsesSCRAM) {
		for _, user := range security.Users() {
			if err := c.storePassword(ctx, user, c.credentials.Password(user)); err != nil {
				return fmt.Errorf("the SCRAM users could not be created: %w", err)
			}
		}
	}
	if c.spec.ACLs {
		if err := c.createACLs(ctx, workloadACLs()); err != nil {
			return fmt.Errorf("the ACLs could not be created: %w", err)
		}
	}
	if c.credentials == nil {
		return nil
	}
	return c.onEveryBroker(ctx, func(n *labNode) error {
		return c.tryTopicAccess(ctx, n, c.loginAt(n.endpoint, security.Application))
	})
}

// onEveryBroker calls check for one broker after another, each until it returns no error.
func (c *labCluster) onEveryBroker(ctx context.Context, check func(*labNode) error) error {
	for _, n := range c.labNodes[:c.spec.Brokers] {
		if err := Await(ctx, func() error { return check(n) }); err != nil {
			return onNode(n.Name, err)
		}
	}
	return nil
}

// storePassword stores a password under each SCRAM mechanism in use. A request can change a user only once.
func (c *labCluster) storePassword(ctx context.Context, user security.User, password string) error {
	stored := map[string]bool{}
	for _, listener := range c.spec.listeners() {
		if !listener.UsesSCRAM() || stored[listener.Mechanism] {
			continue
		}
		stored[listener.Mechanism] = true
		upsertion, err := scramUpsertion(listener.Mechanism, user, password)
		if err != nil {
			return err
		}
		request := kmsg.NewPtrAlterUserSCRAMCredentialsRequest()
		request.Upsertions = append(request.Upsertions, upsertion)
		// With ZooKeeper only the controller takes this request, and it may not know its own cluster before it has.
		turn := 0
		err = Await(ctx, func() error {
			turn++
			reply, err := request.RequestWith(ctx, c.labNodes[turn%c.spec.Brokers])
			if err != nil || len(reply.Results) != 1 {
				return cmp.Or(err, errEmptyAnswer)
			}
			return Refusal(reply.Results[0].ErrorCode, reply.Results[0].ErrorMessage)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func scramUpsertion(
	mechanism string, user security.User, password string,
) (upsertion kmsg.AlterUserSCRAMCredentialsRequestUpsertion, err error) {
	const iterations = 4096 // This is the least that Kafka takes.
	upsertion.Name, upsertion.Iterations, upsertion.Salt = string(user), iterations, []byte(rand.Text())
	digest := sha256.New
	upsertion.Mechanism = 1
	if mechanism == "SCRAM-SHA-512" {
		digest, upsertion.Mechanism = sha512.New, 2
	}
	upsertion.SaltedPassword, err = pbkdf2.Key(digest, password, upsertion.Salt, iterations, digest().Size())
	return upsertion, err
}

// workloadACLs let the clients use any topic, group and transactional ID, but not change the cluster.
func workloadACLs() []kmsg.CreateACLsRequestCreation {
	var acls []kmsg.CreateACLsRequestCreation
	for _, principal := range append(security.Client.Principals(), security.Application.Principals()...) {
		acls = append(acls,
			allow(principal, kmsg.ACLOperationDescribe, kmsg.ACLResourceTypeCluster, "kafka-cluster"),
			allow(principal, kmsg.ACLOperationIdempotentWrite, kmsg.ACLResourceTypeCluster, "kafka-cluster"),
			allow(principal, kmsg.ACLOperationAll, kmsg.ACLResourceTypeGroup, "*"),
			allow(principal, kmsg.ACLOperationAll, kmsg.ACLResourceTypeTransactionalId, "*"),
			allow(principal, kmsg.ACLOperationAll, kmsg.ACLResourceTypeTopic, "*"),
		)
	}
	return acls
}

func allow(
	principal string, operation kmsg.ACLOperation, resource kmsg.ACLResourceType, name string,
) kmsg.CreateACLsRequestCreation {
	return kmsg.CreateACLsRequestCreation{
		Principal: principal, Host: "*", Operation: operation, PermissionType: kmsg.ACLPermissionTypeAllow,
		ResourceType: resource, ResourceName: name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
	}
}

// createACLs returns once every broker knows them.
func (c *labCluster) createACLs(ctx context.Context, acls []kmsg.CreateACLsRequestCreation) error {
	request := kmsg.NewPtrCreateACLsRequest()
	request.Creations = acls
	err := askAny(ctx, c.brokers(), func(via *kafkaNode) error {
		reply, err := request.RequestWith(ctx, via)
		if err != nil {
			return err
		}
		for _, result := range reply.Results {
			err = errors.Join(err, Refusal(result.ErrorCode, result.ErrorMessage))
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.onEveryBroker(ctx, func(n *labNode) error {
		known, err := n.describeACLs(ctx)
		for _, acl := range acls {
			line := describeACL(acl.Principal, acl.PermissionType, acl.Operation, acl.ResourceType, acl.ResourceName)
			if err == nil && !slices.Contains(known, line) {
				return errors.New("it does not know the " + line)
			}
		}
		return err
	})
}

// describeACLs lists every ACL that a broker knows.
func (n *kafkaNode) describeACLs(ctx context.Context) ([]string, error) {
	request := kmsg.NewPtrDescribeACLsRequest()
	request.ResourceType, request.ResourcePatternType = kmsg.ACLResourceTypeAny, kmsg.ACLResourcePatternTypeAny
	request.Operation, request.PermissionType = kmsg.ACLOperationAny, kmsg.ACLPermissionTypeAny
	reply, err := request.RequestWith(ctx, n)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, on := range reply.Resources {
		for _, acl := range on.ACLs {
			lines = append(lines,
				describeACL(acl.Principal, acl.PermissionType, acl.Operation, on.ResourceType, on.ResourceName))
		}
	}
	return lines, Refusal(reply.ErrorCode, reply.ErrorMessage)
}

func describeACL(
	principal string, permission kmsg.ACLPermissionType, operation kmsg.ACLOperation,
	resource kmsg.ACLResourceType, name string,
) string {
	return fmt.Sprintf("ACL %s %s to %s on %s %s", permission, principal, operation, resource, name)
}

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

func (c *labCluster) RotatePassword(ctx context.Context) (string, error) {
	old := security.Login{
		Listener: c.spec.listeners()[clientListener], User: security.Client,
		Password: c.credentials.Password(security.Client),
	}
	rotated := old
	rotated.Password = rand.Text()
	if err := c.storePassword(ctx, rotated.User, rotated.Password); err != nil {
		return "", err
	}
	c.credentials.SetPassword(rotated.User, rotated.Password)
	return "every broker takes the new password, and refuses the old one", c.onEveryBroker(ctx, func(n *labNode) error {
		return cmp.Or(c.tryTopicAccess(ctx, n, rotated), c.wantRefusal(ctx, n, old, kerr.SaslAuthenticationFailed))
	})
}
