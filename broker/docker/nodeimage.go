package docker

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/rootfs"
)

const (
	// nodeImages has a host part, because testcontainers would look for a name without one on the user's mirror.
	nodeImages      = "ackproof.localhost/node"
	homeInNode      = "/ackproof"
	agentInNode     = homeInNode + "/agent"
	sharedInNode    = homeInNode + "/shared"
	maxNodeImageAge = 7 * 24 * time.Hour
)

// addAgent takes a dynamically linked agent's loader and libraries along, since an image may have no glibc.
func (e *engine) addAgent(ctx context.Context) error {
	agent, err := host.Agent(ctx, e.arch)
	if err != nil {
		return err
	}
	e.extras = []rootfs.File{{From: agent, To: agentInNode}}
	e.agentCommand = []string{agentInNode}
	e.nodeImage = ""
	loader, err := host.Loader(agent)
	if err != nil || loader == "" {
		return err
	}
	libraries, err := host.Libraries(ctx, agent)
	const libs = homeInNode + "/lib"
	for _, library := range append(libraries, loader) {
		e.extras = append(e.extras, rootfs.File{From: library, To: path.Join(libs, filepath.Base(library))})
	}
	e.agentCommand = []string{path.Join(libs, filepath.Base(loader)), "--library-path", libs, agentInNode}
	return err
}

func (e *engine) Share(_ context.Context, source string) (string, error) {
	inNode := path.Join(homeInNode, host.Key(filepath.Dir(source)), filepath.Base(source))
	shared := rootfs.File{From: source, To: inNode}
	e.extras = append(e.extras, shared)
	e.nodeImage = ""
	return shared.To, nil
}

// nodeImageName changes when the base image or any of the extras does.
func (e *engine) nodeImageName() (string, error) {
	keys := []string{e.baseImage}
	for _, extra := range e.extras {
		key := host.FileKey(extra.From)
		// The agent is known by its content, because go build touches the file even when it changes nothing.
		if extra.To == agentInNode {
			content, err := os.ReadFile(extra.From)
			if err != nil {
				return "", err
			}
			key = host.Key(string(content))
		}
		keys = append(keys, key)
	}
	return nodeImages + ":" + host.Key(keys...), nil
}

// buildNodeImage adds the extras as a layer. A bind mount would not reach a remote engine, and a copy
// into each container would slow every start.
func (e *engine) buildNodeImage(ctx context.Context, lab string) error {
	name, err := e.nodeImageName()
	if err != nil {
		return err
	}
	if e.imageID(ctx, name) != "" {
		e.nodeImage = name
		return nil
	}
	// The container carries the lab's label, so that the janitor finds it if it cannot be removed here.
	labels := map[string]string{labLabel: lab}
	scratch, err := e.api.ContainerCreate(ctx, client.ContainerCreateOptions{
		Config:     &container.Config{Image: e.baseImage, Entrypoint: e.agentCommand, Labels: labels},
		HostConfig: &container.HostConfig{NetworkMode: "none"},
	})
	if err != nil {
		return err
	}
	defer e.removeContainer(context.WithoutCancel(ctx), scratch.ID) //nolint:errcheck // The janitor tries again.
	archive := rootfs.Tar(e.extras)
	defer archive.Close()
	extras := client.CopyToContainerOptions{DestinationPath: "/", Content: archive}
	if _, err := e.api.CopyToContainer(ctx, scratch.ID, extras); err != nil {
		return err
	}
	// Podman refuses a commit whose request has no body, so the request carries a config that changes nothing.
	commit := client.ContainerCommitOptions{Reference: name, Config: &container.Config{}}
	if _, err := e.api.ContainerCommit(ctx, scratch.ID, commit); err != nil {
		return err
	}
	e.nodeImage = name
	e.pruneNodeImages(ctx)
	return nil
}

func (e *engine) listNodeImages(ctx context.Context) (client.ImageListResult, error) {
	return e.api.ImageList(ctx, client.ImageListOptions{Filters: client.Filters{}.Add("reference", nodeImages)})
}

// pruneNodeImages keeps each new build of ackproof from leaving a layer for ever. The engine keeps any in use.
func (e *engine) pruneNodeImages(ctx context.Context) {
	images, _ := e.listNodeImages(ctx)
	for _, image := range images.Items {
		if time.Since(time.Unix(image.Created, 0)) > maxNodeImageAge {
			_, _ = e.api.ImageRemove(ctx, image.ID, client.ImageRemoveOptions{})
		}
	}
}
