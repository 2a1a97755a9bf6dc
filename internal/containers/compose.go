package containers

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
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

func listContainers(ctx context.Context, label string) ([]string, error) {
	ids, err := output(ctx, nil, "docker", "ps", "--quiet", "--no-trunc", "--filter=label="+label)
	return strings.Fields(string(ids)), err
}

// Find passes over a container that runs no Kafka or has no shell. The drill refuses a node that it has not found.
func (c *Compose) Find(ctx context.Context) (nodes []*Node, refusals []string, err error) {
	ids, err := listContainers(ctx, "com.docker.compose.project="+c.Project)
	if err != nil {
		return nil, nil, fmt.Errorf("docker could not list %s, so nothing was touched: %w", c, err)
	}
	c.services = nil
	var mu sync.Mutex
	refusals = eachOf(ids, func(id string) string {
		s := &service{id: id}
		object, err := s.read(ctx)
		found, findErr := findProcess(ctx, s.shell())
		if err != nil || findErr != nil {
			return ""
		}
		n := &Node{Name: strings.TrimPrefix(object.Name, "/"), process: found, FirstAddress: s.address(), container: s}
		mu.Lock()
		defer mu.Unlock()
		nodes, c.services = append(nodes, n), append(c.services, s)
		return object.whyUnfit(n)
	})
	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes, refusals, nil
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
		name := strings.TrimPrefix(s.seen.Load().Name, "/")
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
		mode := n.container.(*service).seen.Load().HostConfig.NetworkMode
		if mode == "host" || strings.HasPrefix(mode, "container:") {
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

// service is the container of one Kafka node under Compose.
type service struct {
	id string
	// seen is the container as it was last read.
	seen atomic.Pointer[engineObject]
	// restarter has stopped the container, and starts it again when release is closed. It is nil while the container runs.
	restarter *exec.Cmd
	release   io.Closer
	stderr    *wire.Stderr
}

func (s *service) read(ctx context.Context) (object engineObject, err error) {
	printed, err := output(ctx, nil, "docker", "inspect", "--type=container", "--format={{json .}}", s.id)
	if err == nil {
		err = json.Unmarshal(printed, &object)
	}
	if err == nil {
		s.seen.Store(&object)
	}
	return object, err
}

func (s *service) shell() []string { return []string{"docker", "exec", "--interactive", s.id} }

func (s *service) address() string {
	networks := s.seen.Load().NetworkSettings.Networks
	if len(networks) == 0 {
		return ""
	}
	return networks[slices.Min(slices.Collect(maps.Keys(networks)))].IPAddress
}

func (s *service) startHelper(ctx context.Context) ([]string, error) {
	name := newHelperName()
	_, err := output(ctx, nil, "docker", "run", "--detach", "--rm", "--name="+name, "--label="+helperLabel+"="+s.id,
		"--network=container:"+s.id, "--user=0", "--cap-drop=ALL", "--cap-add=NET_ADMIN", "--no-healthcheck",
		"--label=com.docker.compose.project=", // An image that Compose built has the project's label.
		"--entrypoint=sh", s.seen.Load().Image, "-c", helperScript)
	return []string{"docker", "exec", "--interactive", name}, err
}

func (s *service) helperRuns(ctx context.Context) (bool, error) {
	ids, err := listContainers(ctx, helperLabel+"="+s.id)
	return len(ids) > 0, err
}

func (s *service) prepareKill(context.Context, *Node) error { return nil }

func (s *service) stop(ctx context.Context) (string, error) {
	return s.end(ctx, "stop", "-t", strconv.Itoa(int(stopTimeout.Seconds())))
}

func (s *service) kill(ctx context.Context, _ *Node, _ []wire.Rule) (string, error) {
	return s.end(ctx, "kill")
}

// restarterScript takes the container, and then the arguments with which docker ends it. It starts the container again
// when its input closes, which it also does if the drill dies.
const restarterScript = `trap '' PIPE; docker "$@" "$0" >/dev/null && docker wait "$0" >/dev/null; echo
read -r _; exec docker start "$0" >/dev/null`

func (s *service) end(ctx context.Context, how ...string) (string, error) {
	cmd := newCommand(context.WithoutCancel(ctx), append([]string{"sh", "-c", restarterScript, s.id}, how...)...)
	s.stderr = &wire.Stderr{}
	cmd.Stderr = s.stderr
	release, inputErr := cmd.StdinPipe()
	ended, outputErr := cmd.StdoutPipe()
	if err := cmp.Or(inputErr, outputErr); err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	s.restarter, s.release = cmd, release

	_, _ = bufio.NewReader(ended).ReadString('\n') // The container's own state is the proof.
	object, err := s.read(ctx)
	if err == nil && object.State.Running {
		return "", errors.New("its container still runs: " + s.stderr.String())
	}
	return fmt.Sprintf("had its container ended by `docker %s`, with exit code %d", how[0], object.State.ExitCode), err
}

func (s *service) start(ctx context.Context) error {
	if s.restarter == nil {
		return nil
	}
	err := errors.Join(s.release.Close(), s.restarter.Wait())
	s.restarter = nil
	if err != nil {
		return fmt.Errorf("`docker start` failed: %s", s.stderr.String())
	}
	_, err = s.read(ctx)
	return err
}
