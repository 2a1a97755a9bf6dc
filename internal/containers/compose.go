package containers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ackproof/ackproof/internal/trait"
)

// helperLabel has, on a helper container, the ID of the container whose network it shares.
const helperLabel = "ackproof.helper-of"

var errHostNetwork = errors.New("it shares its network with the host or with another container, " +
	"and the rules could cut off more than this node")

// Compose is the containers of one Docker Compose project, on the engine that the docker command uses.
type Compose struct {
	Project string

	services []*service
}

func (c *Compose) String() string { return "the Compose project " + c.Project }

// engineObject has the few fields of `docker inspect` that a drill reads.
type engineObject struct {
	ID, Name, Image string
	State           struct {
		Running  bool
		ExitCode int
	}
	HostConfig struct {
		AutoRemove  bool
		NetworkMode string
		Tmpfs       map[string]string
	}
	Mounts          []struct{ Type, Destination string }
	NetworkSettings struct {
		Networks map[string]struct{ IPAddress string }
	}
}

func listContainers(ctx context.Context, flags ...string) ([]string, error) {
	ids, err := output(ctx, nil, append([]string{"docker", "ps", "--quiet", "--no-trunc"}, flags...)...)
	return strings.Fields(string(ids)), err
}

// Find passes over a container that runs no Kafka, unless it has the image of one that does and may be a node too.
func (c *Compose) Find(ctx context.Context) (nodes []*Node, unread []string, err error) {
	ids, err := listContainers(ctx, "--all", "--filter=label=com.docker.compose.project="+c.Project)
	if err != nil {
		return nil, nil, fmt.Errorf("docker could not list %s, so nothing was touched: %w", c, err)
	}
	c.services = nil
	var mu sync.Mutex
	doubtsByImage := map[string][]string{}
	unread = eachOf(ids, func(id string) string {
		s := &service{id: id}
		object, err := s.read(ctx)
		if err != nil {
			return fmt.Sprintf("The container %.12s cannot be read: %v.", id, err)
		}
		found, err := findProcess(ctx, s.shell())
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			doubtsByImage[object.Image] = append(doubtsByImage[object.Image], object.doubts(err)...)
			return ""
		}
		n := &Node{Name: object.name(), process: found, FirstAddress: s.address(), container: s}
		n.Unfit = object.whyUnfit(n)
		nodes, c.services = append(nodes, n), append(c.services, s)
		return ""
	})
	for _, s := range c.services {
		unread = append(unread, doubtsByImage[s.seen.Load().Image]...)
	}
	slices.Sort(unread)
	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes, slices.Compact(unread), nil
}

func (o engineObject) name() string { return strings.TrimPrefix(o.Name, "/") }

// doubts has a sentence if a container in which no Kafka was identified may be a node all the same.
func (o engineObject) doubts(findErr error) []string {
	const firstSignalCode = 129
	switch {
	case o.State.Running && !errors.Is(findErr, errNoKafka):
		return []string{fmt.Sprintf("The container %s cannot be identified: %v.", o.name(), findErr)}
	case !o.State.Running && o.State.ExitCode >= firstSignalCode:
		return []string{fmt.Sprintf("The container %[1]s is stopped; run `docker start %[1]s` or remove it.", o.name())}
	}
	return nil
}

func (o engineObject) sharesNetwork() bool {
	return o.HostConfig.NetworkMode == "host" || strings.HasPrefix(o.HostConfig.NetworkMode, "container:")
}

// whyUnfit says why a node's container would not come back whole. A container that is only stopped keeps its files.
func (o engineObject) whyUnfit(n *Node) string {
	if o.HostConfig.AutoRemove {
		return "The container " + n.Name + " is removed when it stops, so it would not come back."
	}
	inMemory := slices.Collect(maps.Keys(o.HostConfig.Tmpfs))
	for _, mount := range o.Mounts {
		if mount.Type == "tmpfs" {
			inMemory = append(inMemory, mount.Destination)
		}
	}
	for _, dir := range n.dirs {
		if slices.ContainsFunc(inMemory, func(mount string) bool { return isUnder(dir, mount) }) {
			return fmt.Sprintf("The container %s keeps %s in memory, so a restart would lose its data.", n.Name, dir)
		}
	}
	return ""
}

// Unsettled implements Platform.
func (c *Compose) Unsettled(ctx context.Context) []string {
	return eachOf(c.services, func(s *service) string {
		name := s.seen.Load().name()
		object, err := s.read(ctx)
		helperRuns, helperErr := s.helperRuns(ctx)
		switch err = cmp.Or(err, helperErr); {
		case err != nil:
			return fmt.Sprintf("The container %s cannot be read: %v.", name, err)
		case !object.State.Running:
			return "The container " + name + " is not running."
		case helperRuns:
			return "The container " + name + " has a helper running, so another drill is under way or has just ended."
		}
		return ""
	})
}

// Check implements Platform.
func (c *Compose) Check(_ context.Context, needs []Need) []string {
	return eachOf(needing(needs, trait.Firewall), func(n *Node) string {
		if n.container.(*service).seen.Load().sharesNetwork() {
			return fmt.Sprintf("The container %s cannot take firewall rules: %v.", n.Name, errHostNetwork)
		}
		return ""
	})
}

// Rights implements Platform.
func (c *Compose) Rights([]Need) (sentences []string, role string) {
	return []string{"On the engine: the right to use docker."}, ""
}

// Words implements Platform.
func (c *Compose) Words(means trait.Means, _ []*Node) (action, undo string) {
	switch means {
	case trait.Firewall:
		return "on Kafka's ports only, from a container with NET_ADMIN in its network", "delete the rules"
	case trait.StopCommand:
		return "with `docker stop`", "`docker start`"
	default:
		return "with `docker kill`", "`docker start`"
	}
}
