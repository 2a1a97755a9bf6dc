package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"regexp"
	"slices"
	"sync"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"
	tcnetwork "github.com/testcontainers/testcontainers-go/network"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/wire"
)

const (
	labLabel  = "ackproof.lab"
	diskLabel = "ackproof.disk"
)

type network struct {
	engine *engine
	lab    string
	docker *testcontainers.DockerNetwork
	// volume is mounted in every node, unless it is empty.
	volume string

	mu         sync.Mutex
	containers []string
}

func (e *engine) NewNetwork(ctx context.Context, lab string) (broker.Network, error) {
	// A request to create is never cancelled, because the engine would finish it anyway, after the clean-up had run.
	ctx = context.WithoutCancel(ctx)
	if e.nodeImage == "" || e.imageID(ctx, e.nodeImage) == "" { // Another run may have pruned the image.
		if err := e.buildNodeImage(ctx, lab); err != nil {
			return nil, fmt.Errorf("add the agent to the image: %w", err)
		}
	}
	created, err := tcnetwork.New(ctx, tcnetwork.WithInternal(), tcnetwork.WithLabels(map[string]string{labLabel: lab}))
	if err != nil {
		return nil, fmt.Errorf("make the lab's network: %w", err)
	}
	return &network{engine: e, lab: lab, docker: created}, nil
}

// ShareFolder uses a volume, because a bind mount would not reach a remote engine.
func (n *network) ShareFolder(ctx context.Context) (string, error) {
	options := client.VolumeCreateOptions{Name: "ackproof-" + n.lab, Labels: map[string]string{labLabel: n.lab}}
	if _, err := n.engine.api.VolumeCreate(context.WithoutCancel(ctx), options); err != nil {
		return "", fmt.Errorf("make the lab's volume: %w", err)
	}
	n.volume = options.Name
	return sharedInNode, nil
}

// allowDisk grants what a loop device and a mount need, and no more: Privileged fails on some engines.
func allowDisk(config *container.HostConfig) {
	config.CapAdd = append(config.CapAdd, "SYS_ADMIN", "MKNOD")
	config.DeviceCgroupRules = []string{"b 7:* rwm", "c 10:237 rwm"}
	config.SecurityOpt = []string{"apparmor=unconfined"}
}

// refusedRights tells an engine that will not grant what a disk needs from one that is failing. Only the first is
// a reason to skip a scenario.
var refusedRights = regexp.MustCompile(`(?i)capabilit|cgroup|apparmor|not permitted|permission denied`)

// nodeRequest makes the agent the container's first process, whose input only this process holds. So when this
// process dies, the agent cleans up and exits, and the engine removes the container.
func (n *network) nodeRequest(name string, disk bool) testcontainers.ContainerRequest {
	return testcontainers.ContainerRequest{
		Name:       fmt.Sprintf("ackproof-%s-%s", n.lab, name),
		Image:      n.engine.nodeImage,
		Entrypoint: append(slices.Clip(n.engine.agentCommand), "agent", "--lab", n.lab),
		Cmd:        []string{"--dir", homeInNode + "/node"},
		Labels:     map[string]string{labLabel: n.lab, diskLabel: fmt.Sprint(disk)},
		Networks:   []string{n.docker.Name},
		ConfigModifier: func(config *container.Config) {
			config.Hostname = name
			config.User = "0:0" // An image's own user would not get the capabilities.
			config.OpenStdin = true
			config.StdinOnce = true
			config.AttachStdin = true
			config.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
		},
		HostConfigModifier: func(config *container.HostConfig) {
			config.AutoRemove = true
			config.Init = new(false)
			config.NetworkMode = container.NetworkMode(n.docker.Name)
			config.LogConfig.Type = "none" // The output carries the agent connection.
			config.CapAdd = []string{"NET_ADMIN"}
			if disk {
				allowDisk(config)
			}
			if n.volume != "" {
				config.Binds = []string{n.volume + ":" + sharedInNode}
			}
		},
	}
}

func (n *network) AddNode(ctx context.Context, name string, disk bool) (io.ReadWriteCloser, netip.Prefix, error) {
	ctx = context.WithoutCancel(ctx)
	node, err := testcontainers.GenericContainer(ctx, testcontainers.GenericContainerRequest{
		Logger:           log.NewNoopLogger(),
		ContainerRequest: n.nodeRequest(name, disk),
	})
	if err != nil {
		return nil, netip.Prefix{}, err
	}
	id := node.GetContainerID()
	n.mu.Lock()
	n.containers = append(n.containers, id)
	n.mu.Unlock()
	agent, err := n.engine.attach(ctx, id)
	if err != nil {
		return nil, netip.Prefix{}, err
	}
	// The engine is asked directly, because node.Start would wait for the ports that an image exposes.
	if _, err := n.engine.api.ContainerStart(ctx, id, client.ContainerStartOptions{}); err != nil {
		if disk && refusedRights.MatchString(err.Error()) {
			err = fmt.Errorf("%w: %w", broker.ErrNoDisks, err)
		}
		return nil, netip.Prefix{}, errors.Join(err, agent.Close())
	}
	return agent, netip.Prefix{}, nil
}

func (e *engine) attach(ctx context.Context, id string) (*wire.Stdio, error) {
	options := client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true}
	attached, err := e.api.ContainerAttach(ctx, id, options)
	if err != nil {
		return nil, err
	}
	output, demultiplexed := io.Pipe()
	agent := &wire.Stdio{Pipes: wire.Pipes{ReadCloser: output, WriteCloser: attached.Conn}}
	go func() {
		_, err := stdcopy.StdCopy(demultiplexed, &agent.Stderr, attached.Reader)
		demultiplexed.CloseWithError(err)
	}()
	return agent, nil
}

func (n *network) Close(ctx context.Context) error {
	var removing sync.WaitGroup
	for _, id := range n.containers {
		// The agents have undone everything, so a forced removal loses nothing.
		// It also removes a node that never started.
		removing.Go(func() { _ = n.engine.removeContainer(ctx, id) })
	}
	removing.Wait()
	if n.volume != "" {
		_ = n.engine.removeVolume(ctx, n.volume) // The search for leftovers finds it, if it stays.
	}
	return n.docker.Remove(ctx)
}
