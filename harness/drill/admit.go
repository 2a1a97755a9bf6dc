package drill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/nemesis"
)

const alreadyClaimed = "The topic " + ownTopic + " exists, so another drill is running or has died. If it has died, run `ackproof drill --heal`."

// admit checks all that can be checked before the first step. Only if nothing is refused does it claim the cluster.
func (s *site) admit(ctx context.Context, plan *scenario.Scenario, progress harness.Progress) (refusals []string, err error) {
	if s.Confirm != s.clusterID {
		return []string{fmt.Sprintf("The cluster at %s does not have the ID %s, which --confirm-cluster-id names.", strings.Join(s.Bootstrap, ","), s.Confirm)}, nil
	}
	p, err := s.survey(ctx)
	if err != nil && p.hasTopic() { // the other drill's fault may be why
		return []string{alreadyClaimed}, nil
	} else if err != nil {
		return nil, fmt.Errorf("the cluster could not be surveyed, so nothing was touched: %w", err)
	}
	if refusals = s.foresee(ctx, plan, p); refusals != nil {
		return refusals, nil
	}
	if s.hosts = map[int32]*broker.Host{}; !s.Manual {
		progress.Doing("starting an agent on each host", nil)
		if refusals = s.crew.board(ctx, s.Inventory); refusals != nil {
			return refusals, context.Cause(ctx)
		}
	}
	if refusals = s.placeHosts(ctx, plan); refusals != nil {
		return refusals, context.Cause(ctx)
	}
	return s.claim(ctx, plan)
}

// foresee is every refusal that the cluster's own answers allow. A role can fall on any node, so it tries them all.
func (s *site) foresee(ctx context.Context, plan *scenario.Scenario, p picture) []string {
	refusals := slices.Concat(s.mismatches(), p.unsound(), p.unseen, s.missingRights(ctx))
	if p.hasTopic() {
		refusals = append(refusals, alreadyClaimed)
	}
	if refusals != nil {
		return refusals
	}
	for _, step := range plan.Steps {
		if step.Kind.Name == "elect" && !s.mayAlter(ctx) {
			refusals = append(refusals, step.Name+" needs Alter on the cluster; grant it, or leave the step out with --steps.")
		}
		for _, node := range s.candidates(step) {
			refusals = append(refusals, p.risks(strike{step.Name, step.Kind.Name, node}, s.AllowBlackout)...)
			if step.Kind.Name == "drop" && !node.Broker {
				refusals = append(refusals, step.Name+" could fall on "+node.Name+", which has no client port; aim it at a broker.")
			}
		}
		if targets := nemesis.TargetsOf(step.Fault); len(targets) > 1 || targets != nil && s.candidates(step) == nil {
			refusals = append(refusals, step.Name+" must aim at one node: a leader, a follower, a controller, or a node by its name.")
		}
	}
	return refusals
}

func (s *site) candidates(step scenario.Step) (nodes []history.Node) {
	for _, target := range nemesis.TargetsOf(step.Fault) {
		role, _, _ := strings.Cut(target, ":")
		for _, n := range s.spec.Existing {
			leads := role == "leader" || role == "follower" || role == "controller" && s.spec.ZooKeeper
			if n.Name == target || n.Broker && leads || n.Controller && (role == "controller" || role == "standby-controller") {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

func (s *site) mismatches() (refusals []string) {
	if s.Inventory == nil {
		return nil
	}
	if s.Inventory.ClusterID != s.clusterID {
		return []string{fmt.Sprintf("%s is for the cluster %s, which is not this one.", s.Inventory.File, s.Inventory.ClusterID)}
	}
	for _, n := range s.spec.Existing {
		if _, listed := s.listing(n.ID); !listed {
			refusals = append(refusals, fmt.Sprintf("%s lacks node %d; add it.", s.Inventory.File, n.ID))
		}
	}
	for _, host := range s.Inventory.Hosts {
		if _, seen := s.addresses[host.ID]; !seen {
			refusals = append(refusals, fmt.Sprintf("Node %d (%s:%d) is down, or is not in the cluster.", host.ID, s.Inventory.File, host.Line))
		}
	}
	return refusals
}

// missingRights asks before the topic exists: without Delete, the drill could not clean up. A cluster that does not say gets the benefit of the doubt.
func (s *site) missingRights(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	request := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new(ownTopic)}}, IncludeTopicAuthorizedOperations: true}
	reply, err := request.RequestWith(ctx, s.client)
	if err != nil || len(reply.Topics) != 1 || reply.Topics[0].AuthorizedOperations <= 0 {
		return nil
	}
	var missing []string
	for name, right := range map[string]kmsg.ACLOperation{"Write": kmsg.ACLOperationWrite, "Read": kmsg.ACLOperationRead, "Delete": kmsg.ACLOperationDelete} {
		if reply.Topics[0].AuthorizedOperations&(1<<right) == 0 {
			missing = append(missing, name)
		}
	}
	if slices.Sort(missing); missing == nil {
		return nil
	}
	return []string{fmt.Sprintf("The drill lacks rights on the topic %s; grant %s.", ownTopic, strings.Join(missing, " and "))}
}

// mayAlter gives a cluster that does not say the benefit of the doubt: the step itself will find out.
func (s *site) mayAlter(ctx context.Context) bool {
	reply, err := (&kmsg.DescribeClusterRequest{IncludeClusterAuthorizedOperations: true, EndpointType: 1}).RequestWith(ctx, s.client)
	return err != nil || reply.ClusterAuthorizedOperations < 0 || reply.ClusterAuthorizedOperations&(1<<kmsg.ACLOperationAlter) != 0
}

// claim creates the drill's topic. Kafka lets only one caller do that.
func (s *site) claim(ctx context.Context, plan *scenario.Scenario) (refusals []string, err error) {
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, plan.Cases[0].Topic.Spec(ownTopic, plan.Cluster).Request())
	reply, err := request.RequestWith(context.WithoutCancel(ctx), s.client)
	if err != nil {
		return nil, fmt.Errorf("%w: the topic %s may have been created, and `ackproof drill --heal` removes it: %w", broker.ErrLeftovers, ownTopic, err)
	}
	switch err = broker.Refusal(reply.Topics[0].ErrorCode, reply.Topics[0].ErrorMessage); {
	case errors.Is(err, kerr.TopicAlreadyExists):
		return []string{alreadyClaimed}, nil
	case err != nil && !errors.Is(err, kerr.RequestTimedOut):
		return []string{fmt.Sprintf("The topic %s cannot be created: %v.", ownTopic, err)}, nil
	}
	return nil, nil
}

// vet looks at every topic again, just before a step.
func (s *site) vet(ctx context.Context, step scenario.Step, nodes []*broker.Node) []string {
	p, err := s.survey(ctx)
	if err != nil {
		return []string{fmt.Sprintf("The cluster could not be surveyed before %s: %v.", step.Name, err)}
	}
	refusals := slices.Concat(p.unsound(), p.unseen)
	for _, n := range nodes {
		refusals = append(refusals, p.risks(strike{step.Name, step.Kind.Name, n.Node}, s.AllowBlackout)...)
		if !s.Manual && refusals == nil && (step.Kind.Name == "stop" || step.Kind.Name == "kill") {
			s.crew.of(n.ID).stopped = true
		}
	}
	return refusals
}
