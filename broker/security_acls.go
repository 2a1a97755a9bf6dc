package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/security"
)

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
