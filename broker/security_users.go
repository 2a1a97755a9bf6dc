package broker

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/security"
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
				return cmp.Or(err, kafkawire.ErrEmptyAnswer)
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
