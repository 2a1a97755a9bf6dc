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
	"math"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/wire"
)

// service is the container of one Kafka node under Compose.
type service struct {
	id string
	// seen is the container as it was last read.
	seen atomic.Pointer[engineObject]
	// restarter has stopped the container, and starts it again when release is closed. Otherwise it is nil.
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
	ids, err := listContainers(ctx, "--filter=label="+helperLabel+"="+s.id)
	return len(ids) > 0, err
}

// mayHaveRules cannot tell, since the engine forgets a helper when it ends.
func (s *service) mayHaveRules() bool { return !s.seen.Load().sharesNetwork() }

func (s *service) prepareKill(context.Context, *Node) error { return nil }

func (s *service) stop(ctx context.Context) (string, error) {
	return s.end(ctx, 0, "stop", "-t", strconv.Itoa(int(stopTimeout.Seconds())))
}

func (s *service) kill(ctx context.Context, _ *Node, details backend.KillDetails) (string, error) {
	return s.end(ctx, details.Rest, "kill")
}

// restarterScript takes the container, the seconds for which it must stay down, and the arguments with which docker
// ends it. It starts the container again when its input closes, which it also does if the drill dies.
const restarterScript = `trap '' PIPE; rest=$1; shift
docker "$@" "$0" >/dev/null && docker wait "$0" >/dev/null; echo
sleep "$rest"; read -r _; exec docker start "$0" >/dev/null`

func (s *service) end(ctx context.Context, rest time.Duration, how ...string) (string, error) {
	restarter := []string{"sh", "-c", restarterScript, s.id, fmt.Sprint(math.Ceil(rest.Seconds()))}
	cmd := newCommand(context.WithoutCancel(ctx), append(restarter, how...)...)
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
