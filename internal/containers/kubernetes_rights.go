package containers

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/internal/trait"
)

// rule is one rule of a Role. Without names, it is for every object of its resource.
type rule struct {
	verb, resource string
	names          []string
	purpose        string
}

// withHelper lists the nodes beside which a step may start a helper container, and deleted those that it may delete.
func withHelper(needs []Need) (all, deleted []*Node) {
	deleted = slices.DeleteFunc(needing(needs, trait.KillSignal), signalsWork)
	all = needing(needs, trait.Firewall)
	for _, n := range deleted {
		if !slices.Contains(all, n) {
			all = append(all, n)
		}
	}
	return all, deleted
}

func (k *Kubernetes) rules(needs []Need) []rule {
	rules := []rule{
		{"list", "pods", nil, "to find the pods, and to see them go and come back"},
		{"get", "pods", k.selected, "for kubectl exec"},
		{"create", "pods/exec", k.selected, "to see which node a pod runs, to send SIGKILL, and to run the agent"},
	}
	for _, o := range k.owners() {
		rules = append(rules, rule{"get", o.resource(), []string{o.Name}, "to rule out a roll-out"})
	}
	helped, deleted := withHelper(needs)
	onNodes := func(verb, resource string, nodes []*Node, purpose string) {
		var names []string
		for _, n := range nodes {
			names = append(names, n.Name)
		}
		if names != nil {
			rules = append(rules, rule{verb, resource, names, purpose})
		}
	}
	onNodes("create", "pods/eviction", needing(needs, trait.StopCommand), "for a graceful stop")
	onNodes("update", "pods/ephemeralcontainers", helped, "to start a container with NET_ADMIN for firewall rules")
	onNodes("delete", "pods", deleted, "for a crash, since Kafka runs as PID 1 or under a script")
	return rules
}

// Rights implements Platform.
func (k *Kubernetes) Rights(needs []Need) (sentences []string, role string) {
	role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\n" +
		fmt.Sprintf("metadata: {name: ackproof-drill, namespace: %q}\nrules:\n", k.Namespace)
	for _, r := range k.rules(needs) {
		sentences = append(sentences, fmt.Sprintf("On Kubernetes: %s on %s, %s.", r.verb, r.resource, r.purpose))
		resource, group, _ := strings.Cut(r.resource, ".")
		role += fmt.Sprintf("  - apiGroups: [%q]\n    resources: [%s]\n    verbs: [%s]\n", group, resource, r.verb)
		if r.names != nil {
			var quoted []string
			for _, name := range r.names {
				quoted = append(quoted, strconv.Quote(name))
			}
			role += "    resourceNames: [" + strings.Join(quoted, ", ") + "]\n"
		}
	}
	return sentences, role
}

// Check tries each request as a dry run, which also meets the disruption budgets and the admission rules.
// Find and Unsettled have used the other rights already.
func (k *Kubernetes) Check(ctx context.Context, needs []Need) []string {
	try := func(nodes []*Node, what string, dryRun func(*pod) error) []string {
		return eachOf(nodes, func(n *Node) string {
			if err := dryRun(n.container.(*pod)); err != nil {
				return fmt.Sprintf("The pod %s cannot %s: %v.", n.Name, what, strings.TrimSuffix(err.Error(), "."))
			}
			return ""
		})
	}
	helped, deleted := withHelper(needs)
	return slices.Concat(
		try(needing(needs, trait.StopCommand), "be evicted", func(p *pod) error { return p.evict(ctx, true) }),
		try(helped, "take firewall rules", func(p *pod) error {
			if p.seen.Load().Spec.HostNetwork {
				return errHostNetwork
			}
			return p.addHelper(ctx, newHelperName(), true)
		}),
		try(deleted, "be deleted", func(p *pod) error {
			_, err := output(ctx, nil, p.kubectl("delete", "pod", p.name, "--dry-run=server")...)
			return err
		}),
	)
}

// Words implements Platform.
func (k *Kubernetes) Words(means trait.Means, nodes []*Node) (action, undo string) {
	const (
		fromHelper = "on Kafka's ports only, from an ephemeral container with NET_ADMIN"
		comesBack  = "Kubernetes starts it again at once, so the fault may be over before its time"
	)
	switch {
	case means == trait.Firewall && slices.ContainsFunc(nodes, func(n *Node) bool { return n.Probed }):
		return fromHelper + " (its liveness probe may fail, and Kubernetes would then restart it)", "delete the rules"
	case means == trait.Firewall:
		return fromHelper, "delete the rules"
	case means == trait.StopCommand:
		return "by evicting its pod, which respects disruption budgets", comesBack
	case slices.ContainsFunc(nodes, func(n *Node) bool { return !signalsWork(n) }):
		return "by cutting its pod off and deleting it by force, where Kafka runs as PID 1 or under a script", comesBack
	}
	return "with SIGKILL, inside its container", comesBack
}
