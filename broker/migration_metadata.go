package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/security"
	"github.com/ackproof/ackproof/internal/text"
)

// This file makes and lists the metadata, besides records, that a migration must carry over.

func (c *labCluster) AddMetadata(ctx context.Context, name string) error {
	topic := backend.TopicSpec{
		Name: name, Partitions: 1, Replication: min(3, c.spec.Brokers),
		Config: map[string]string{"retention.ms": "123456789"},
	}
	if _, err := c.CreateTopics(ctx, topic); err != nil {
		return err
	}
	quota := kmsg.NewPtrAlterClientQuotasRequest()
	quota.Entries = []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "user", Name: &name}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "producer_byte_rate", Value: 1 << 20}},
	}}
	err := askAny(ctx, c.brokers(), func(via *kafkaNode) error {
		reply, err := quota.RequestWith(ctx, via)
		if err != nil || len(reply.Entries) != 1 {
			return cmp.Or(err, kafkawire.ErrEmptyAnswer)
		}
		return Refusal(reply.Entries[0].ErrorCode, reply.Entries[0].ErrorMessage)
	})
	if err == nil && c.spec.ACLs {
		acl := allow("User:"+name, kmsg.ACLOperationRead, kmsg.ACLResourceTypeTopic, name)
		err = c.createACLs(ctx, []kmsg.CreateACLsRequestCreation{acl})
	}
	if err != nil {
		return err
	}
	// In dual-write, ZooKeeper and so the brokers learn of a change only after it was acknowledged.
	return c.onEveryBroker(ctx, func(n *labNode) error {
		known, err := c.Metadata(ctx, n.ID)
		for _, owner := range []string{" of topic " + name, " of user " + name} {
			if !slices.ContainsFunc(known, func(line string) bool { return strings.HasSuffix(line, owner) }) {
				return cmp.Or(err, errors.New("it does not list the new setting"+owner))
			}
		}
		return nil
	})
}

func (c *labCluster) Metadata(ctx context.Context, broker int32) ([]string, error) {
	n := c.node(broker)
	sources := []func(context.Context) ([]string, error){n.describeDynamicSettings, n.describeQuotas}
	if c.spec.ACLs {
		sources = append(sources, n.describeACLs)
	}
	if c.spec.anyListener(security.Listener.UsesSCRAM) {
		sources = append(sources, n.describeUsers)
	}
	var all []string
	for _, describe := range sources {
		lines, err := describe(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, lines...)
	}
	slices.Sort(all)
	return all, nil
}

// describeDynamicSettings lists what was set on a topic, or for all brokers, while the cluster ran.
func (n *kafkaNode) describeDynamicSettings(ctx context.Context) ([]string, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeBroker}}
	for _, topic := range n.cluster.userTopics() {
		resource := kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic}
		request.Resources = append(request.Resources, resource)
	}
	reply, err := request.RequestWith(ctx, n)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, resource := range reply.Resources {
		err = errors.Join(err, Refusal(resource.ErrorCode, resource.ErrorMessage))
		owner, ownSource := "topic "+resource.ResourceName, kmsg.ConfigSourceDynamicTopicConfig
		if resource.ResourceType == kmsg.ConfigResourceTypeBroker {
			owner, ownSource = "all brokers", kmsg.ConfigSourceDynamicDefaultBrokerConfig
		}
		for _, setting := range resource.Configs {
			if setting.Source == ownSource && setting.Value != nil {
				value := text.Masked(setting.Name, *setting.Value)
				lines = append(lines, fmt.Sprintf("setting %s=%s of %s", setting.Name, value, owner))
			}
		}
	}
	return lines, err
}

func (n *kafkaNode) describeQuotas(ctx context.Context) ([]string, error) {
	reply, err := kmsg.NewPtrDescribeClientQuotasRequest().RequestWith(ctx, n)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, entry := range reply.Entries {
		owner := ""
		for _, entity := range entry.Entity {
			owner += " " + entity.Type + " " + *cmp.Or(entity.Name, new("default"))
		}
		for _, quota := range entry.Values {
			lines = append(lines, fmt.Sprintf("quota %s=%.0f of%s", quota.Key, quota.Value, owner))
		}
	}
	return lines, Refusal(reply.ErrorCode, reply.ErrorMessage)
}

func (n *kafkaNode) describeUsers(ctx context.Context) ([]string, error) {
	reply, err := kmsg.NewPtrDescribeUserSCRAMCredentialsRequest().RequestWith(ctx, n)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, user := range reply.Results {
		for _, credential := range user.CredentialInfos {
			lines = append(lines, fmt.Sprintf("SCRAM user %s with mechanism %d", user.User, credential.Mechanism))
		}
	}
	return lines, Refusal(reply.ErrorCode, reply.ErrorMessage)
}
