package containers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Kubernetes is the pods of one namespace that a label selector matches.
type Kubernetes struct {
	Context, Namespace, Selector string

	// selected has the name of every pod that the selector matched, and pods has those that run Kafka.
	selected []string
	pods     []*pod
}

func (k *Kubernetes) String() string {
	return fmt.Sprintf("the pods with %s in the namespace %s", k.Selector, k.Namespace)
}

// kubectl is the command for those arguments. The flags have an equals sign, so that no value is taken for a flag.
func (k *Kubernetes) kubectl(args ...string) []string {
	return append([]string{"kubectl", "--context=" + k.Context, "--namespace=" + k.Namespace}, args...)
}

// get reads one object, or a list of them.
func get[Object any](ctx context.Context, k *Kubernetes, what ...string) (object Object, err error) {
	printed, err := output(ctx, nil, k.kubectl(slices.Concat([]string{"get", "--output=json"}, what)...)...)
	if err == nil {
		err = json.Unmarshal(printed, &object)
	}
	return object, err
}

func (k *Kubernetes) listPods(ctx context.Context) ([]podObject, error) {
	list, err := get[struct{ Items []podObject }](ctx, k, "pods", "--selector="+k.Selector)
	return list.Items, err
}

// Find passes over a pod that runs no Kafka, such as an exporter.
func (k *Kubernetes) Find(ctx context.Context) (nodes []*Node, unread []string, err error) {
	objects, err := k.listPods(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("kubectl could not list %s, so nothing was touched; check --kube-context, "+
			"and that you may list pods: %w", k, err)
	}
	var mu sync.Mutex
	unread = eachOf(objects, func(object podObject) string {
		n, err := k.findIn(ctx, object)
		switch {
		case errors.Is(err, errNoKafka):
			return ""
		case err != nil:
			return fmt.Sprintf("The pod %s cannot be identified: %v. "+
				"The drill needs get on pods and create on pods/exec; "+
				"if it runs no Kafka, leave it out of --selector.", object.Metadata.Name, err)
		}
		mu.Lock()
		defer mu.Unlock()
		nodes = append(nodes, n)
		return ""
	})

	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
	k.selected, k.pods = nil, nil
	for _, object := range objects {
		k.selected = append(k.selected, object.Metadata.Name)
	}
	for _, n := range nodes {
		k.pods = append(k.pods, n.container.(*pod))
	}
	return nodes, unread, nil
}

// findIn looks for Kafka in each container of a pod. A sidecar may have no shell, which matters only if none has Kafka.
func (k *Kubernetes) findIn(ctx context.Context, object podObject) (*Node, error) {
	problem := errNoKafka
	for _, spec := range object.Spec.Containers {
		p := &pod{Kubernetes: k, name: object.Metadata.Name, container: spec.Name, image: spec.Image}
		p.seen.Store(&object)
		found, err := findProcess(ctx, p.shell())
		if err == nil {
			n := &Node{Name: p.name, process: found, FirstAddress: p.address(), container: p}
			n.Unfit, n.Probed = object.whyUnfit(n), spec.LivenessProbe != nil
			return n, nil
		}
		if !errors.Is(err, errNoKafka) {
			problem = err
		}
	}
	return nil, problem
}

// Unsettled also notes each pod's present address.
func (k *Kubernetes) Unsettled(ctx context.Context) (refusals []string) {
	objects, err := k.listPods(ctx)
	if err != nil {
		return []string{fmt.Sprintf("The pods cannot be listed: %v.", err)}
	}
	for _, p := range k.pods {
		i := slices.IndexFunc(objects, func(object podObject) bool { return object.Metadata.Name == p.name })
		if i < 0 {
			refusals = append(refusals, "The pod "+p.name+" is gone.")
			continue
		}
		p.seen.Store(&objects[i])
		if why := objects[i].whyUnsettled(); why != "" {
			refusals = append(refusals, "The pod "+p.name+" "+why+".")
		}
	}
	return append(refusals, eachOf(k.owners(), func(o owner) string { return k.checkRollOut(ctx, o) })...)
}

// owners lists the objects that create the pods again.
func (k *Kubernetes) owners() (owners []owner) {
	for _, p := range k.pods {
		if o := p.seen.Load().owner(); o.resource() != "" && !slices.Contains(owners, o) {
			owners = append(owners, o)
		}
	}
	return owners
}

func (k *Kubernetes) checkRollOut(ctx context.Context, o owner) string {
	set, err := get[podSet](ctx, k, o.resource(), o.Name)
	switch {
	case err != nil:
		return fmt.Sprintf("The %s %s cannot be read, so a roll-out cannot be ruled out: %v.", o.Kind, o.Name, err)
	case set.rollsOut():
		return fmt.Sprintf("A roll-out of the %s %s is in progress, or not all its pods are ready. "+
			"A pod that restarts now could come back changed.", o.Kind, o.Name)
	}
	return ""
}
