package containers

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/wire"
)

// pod is the container of one Kafka node on Kubernetes. A pod that comes back has the same name, and a new address.
type pod struct {
	*Kubernetes
	name, container, image string
	// seen is the pod as it was last read.
	seen atomic.Pointer[podObject]
	// killer is a shell that prepareKill has opened in the container, or nil.
	killer *session
	// stopped is the container that the last stop or kill was sure to end, or empty.
	stopped string
}

func (p *pod) shellIn(container string) []string {
	return p.kubectl("exec", "--stdin", p.name, "--container="+container, "--")
}

func (p *pod) shell() []string { return p.shellIn(p.container) }

func (p *pod) address() string { return p.seen.Load().Status.PodIP }

var errPodIsGone = errors.New("the pod does not exist")

func (p *pod) read(ctx context.Context) (podObject, error) {
	list, err := get[struct{ Items []podObject }](ctx, p.Kubernetes, "pods", "--field-selector=metadata.name="+p.name)
	switch {
	case err != nil:
		return podObject{}, err
	case len(list.Items) == 0:
		return podObject{}, errPodIsGone
	}
	p.seen.Store(&list.Items[0])
	return list.Items[0], nil
}

func (p *pod) status(object podObject) containerStatus {
	return statusOf(object.Status.ContainerStatuses, p.container)
}

// send makes a request of one of the pod's subresources, for which kubectl has no command. The verb is kubectl's.
func (p *pod) send(ctx context.Context, verb, subresource string, body []byte, dryRun bool) error {
	path := fmt.Sprintf("/api/v1/namespaces/%s/pods/%s/%s", url.PathEscape(p.Namespace), p.name, subresource)
	if dryRun {
		path += "?dryRun=All"
	}
	_, err := output(ctx, body, p.kubectl(verb, "--raw="+path, "--filename=-")...)
	return err
}

// evict asks for the eviction of the pod that was last seen, and of no later one.
func (p *pod) evict(ctx context.Context, dryRun bool) error {
	const eviction = `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":%q},` +
		`"deleteOptions":{"preconditions":{"uid":%q}}}`
	return p.send(ctx, "create", "eviction", fmt.Appendf(nil, eviction, p.name, p.seen.Load().Metadata.UID), dryRun)
}

// addHelper adds an ephemeral container. It has the pod's own image, which the node has already.
func (p *pod) addHelper(ctx context.Context, name string, dryRun bool) error {
	object, err := p.read(ctx)
	if err != nil {
		return err
	}
	command, _ := json.Marshal([]string{"sh", "-c", helperScript}) // Strings always encode.
	const helper = `{"name":%q,"image":%q,"imagePullPolicy":"IfNotPresent","command":%s,"securityContext":` +
		`{"runAsUser":0,"runAsNonRoot":false,"capabilities":{"drop":["ALL"],"add":["NET_ADMIN"]}}}`
	all, err := json.Marshal(append(object.Spec.EphemeralContainers, fmt.Appendf(nil, helper, name, p.image, command)))
	if err != nil {
		return err
	}
	const update = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":%q,"resourceVersion":%q},` +
		`"spec":{"ephemeralContainers":%s}}`
	body := fmt.Appendf(nil, update, p.name, object.Metadata.ResourceVersion, all)
	return p.send(ctx, "replace", "ephemeralcontainers", body, dryRun)
}

func newHelperName() string { return helperPrefix + strings.ToLower(rand.Text()[:8]) }

func (p *pod) startHelper(ctx context.Context) ([]string, error) {
	name := newHelperName()
	if err := p.addHelper(ctx, name, false); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return p.shellIn(name), await(ctx, func() error {
		object, err := p.read(ctx)
		switch state := statusOf(object.Status.EphemeralContainerStatuses, name).State; {
		case err != nil || state.Running != nil:
			return err
		case state.Waiting != nil:
			return fmt.Errorf("it waits: %s %s", state.Waiting.Reason, state.Waiting.Message)
		}
		return errors.New("it is not running")
	})
}

func (p *pod) helperRuns(ctx context.Context) (bool, error) {
	object, err := p.read(ctx)
	return object.helperRuns(), err
}

func (p *pod) mayHaveRules() bool { return p.seen.Load().lastHelperFailed() }

// end causes the end of Kafka's container, and returns when Kubernetes reports that.
func (p *pod) end(ctx context.Context, cause func() error) error {
	before := p.status(*p.seen.Load()).ContainerID
	if err := cause(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	p.stopped = before
	return await(ctx, func() error {
		object, err := p.read(ctx)
		if status := p.status(object); err == nil && status.ContainerID == before && status.State.Running != nil {
			return errors.New("its container still runs")
		}
		if errors.Is(err, errPodIsGone) {
			return nil
		}
		return err
	})
}

func (p *pod) stop(ctx context.Context) (string, error) {
	err := p.end(ctx, func() error { return p.evict(ctx, false) })
	return "was evicted, and its container ended; Kubernetes starts the pod again at once", err
}

// signalsWork is false if Kafka is PID 1, which no signal from inside can kill, or if nothing might start it again.
func signalsWork(n *Node) bool { return n.pid != 1 && n.endsContainer }

func (p *pod) prepareKill(ctx context.Context, n *Node) (err error) {
	if !signalsWork(n) {
		return n.startAgent(ctx)
	}
	p.killer.close()
	if p.killer, err = openSession(p.shell()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	_, err = p.killer.run(ctx, fmt.Sprintf("kill -0 %d || exit", n.pid))
	return err
}

func (p *pod) kill(ctx context.Context, n *Node, details backend.KillDetails) (string, error) {
	if !signalsWork(n) {
		return p.cutOffAndDelete(ctx, n, details.Isolation)
	}
	if p.killer == nil {
		return "", errors.New("no shell is open in the container")
	}
	defer p.killer.close()
	err := p.end(ctx, func() error {
		sending, cancel := context.WithTimeout(ctx, commandTimeout)
		defer cancel()
		// The shell may end with the container, before it has answered. Only the container's end is proof.
		_, _ = p.killer.run(sending, fmt.Sprintf("kill -9 %d", n.pid))
		return nil
	})
	return "got SIGKILL, and its container ended; Kubernetes starts that again by itself", err
}

// cutOffAndDelete isolates the pod first, because even a forced delete sends SIGTERM, and Kafka would then hand over
// its partitions in good order. The rules go with the pod.
func (p *pod) cutOffAndDelete(ctx context.Context, n *Node, isolation []wire.Rule) (string, error) {
	if err := n.ApplyFault(ctx, wire.Fault{Rules: isolation}); err != nil {
		return "", err
	}
	err := p.end(ctx, func() error {
		_, err := output(ctx, nil, p.kubectl("delete", "pod", p.name, "--force", "--grace-period=0", "--wait=false")...)
		return err
	})
	if err != nil {
		n.closeAgent()
		return "", err
	}

	// Kubernetes forgets the pod at once. Its agent is lost only when its containers have really been killed.
	defer n.closeAgent()
	select {
	case <-n.agent.Alive.Done():
		return "was cut off and deleted by force, and its containers ended; Kubernetes starts it again at once", nil
	case <-time.After(stopTimeout):
		return "", errors.New("it was deleted, but its containers still run")
	}
}

// start only waits, since Kubernetes restarts a container or a pod by itself.
func (p *pod) start(ctx context.Context) error {
	return await(ctx, func() error {
		object, err := p.read(ctx)
		if err == nil && (!object.ready() || p.status(object).ContainerID == p.stopped) {
			return errors.New("the pod is not ready again")
		}
		return err
	})
}
