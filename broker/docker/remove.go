package docker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/ackproof/ackproof/internal/wire"
)

// labObjects is what the engine holds of labs.
type labObjects struct {
	containers client.ContainerListResult
	networks   client.NetworkListResult
	volumes    client.VolumeListResult
}

func (e *engine) list(ctx context.Context, label string) (labObjects, error) {
	filter := client.Filters{}.Add("label", label)
	containers, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: filter})
	networks, networkErr := e.api.NetworkList(ctx, client.NetworkListOptions{Filters: filter})
	volumes, volumeErr := e.api.VolumeList(ctx, client.VolumeListOptions{Filters: filter})
	return labObjects{containers, networks, volumes}, errors.Join(err, networkErr, volumeErr)
}

// Leftovers sees loop devices only where the engine shares this machine's kernel.
func (e *engine) Leftovers(ctx context.Context) (map[string][]string, error) {
	found, err := e.list(ctx, labLabel)
	labs := map[string][]string{}
	for _, c := range found.containers.Items {
		lab := c.Labels[labLabel]
		labs[lab] = append(labs[lab], "container "+strings.TrimPrefix(strings.Join(c.Names, " "), "/"))
	}
	for _, n := range found.networks.Items {
		lab := n.Labels[labLabel]
		labs[lab] = append(labs[lab], "network "+n.Name)
	}
	for _, v := range found.volumes.Items {
		lab := v.Labels[labLabel]
		labs[lab] = append(labs[lab], "volume "+v.Name)
	}
	for device, lab := range wire.LabDisks() {
		labs[lab] = append(labs[lab], "loop device "+device)
	}
	return labs, err
}

func (e *engine) Remove(ctx context.Context, lab string) error {
	found, err := e.list(ctx, labLabel+"="+lab)
	if err != nil {
		return err
	}
	mayBeFrozen := wire.HasDisks(lab)
	for _, c := range found.containers.Items {
		mayBeFrozen = mayBeFrozen || c.Labels[diskLabel] == "true"
	}
	// The thaw comes first, because the engine waits for ever on a container whose disk is frozen.
	if mayBeFrozen {
		err = e.thawDisks(ctx, lab)
	}
	for _, c := range found.containers.Items {
		err = errors.Join(err, e.removeContainer(ctx, c.ID))
	}
	for _, n := range found.networks.Items {
		_, removeErr := e.api.NetworkRemove(ctx, n.ID, client.NetworkRemoveOptions{})
		if !errdefs.IsNotFound(removeErr) {
			err = errors.Join(err, removeErr)
		}
	}
	for _, v := range found.volumes.Items {
		err = errors.Join(err, e.removeVolume(ctx, v.Name))
	}
	return err
}

func (e *engine) removeVolume(ctx context.Context, name string) error {
	if _, err := e.api.VolumeRemove(ctx, name, client.VolumeRemoveOptions{}); !errdefs.IsNotFound(err) {
		return err
	}
	return nil
}

// removeContainer returns when the container is gone, also if the engine was already removing it.
func (e *engine) removeContainer(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for {
		_, err := e.api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		if err == nil || errdefs.IsNotFound(err) {
			return nil
		}
		if !errdefs.IsConflict(err) {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// thawDisks thaws a lab's disks from a container, so that it needs no root and works on a remote engine.
func (e *engine) thawDisks(ctx context.Context, lab string) error {
	images, err := e.listNodeImages(ctx)
	if err != nil || len(images.Items) == 0 {
		missing := errors.New("no image of a node is left to thaw the disks from; run any scenario, then clean again")
		return errors.Join(missing, err)
	}
	hostConfig := &container.HostConfig{NetworkMode: "none", Init: new(false)}
	allowDisk(hostConfig)
	config := &container.Config{
		Image:  images.Items[0].ID,
		User:   "0:0",
		Labels: map[string]string{labLabel: lab},
		// The image's entry point is the agent.
		Cmd: []string{"agent", "--lab", lab, "--dir", homeInNode + "/node", "--rescue"},
	}
	created, err := e.api.ContainerCreate(ctx, client.ContainerCreateOptions{HostConfig: hostConfig, Config: config})
	if err != nil {
		return err
	}
	defer e.removeContainer(ctx, created.ID) //nolint:errcheck // The next clean-up finds it by its label.
	untilExit := client.ContainerWaitOptions{Condition: container.WaitConditionNextExit}
	exit := e.api.ContainerWait(ctx, created.ID, untilExit)
	if _, err := e.api.ContainerStart(ctx, created.ID, client.ContainerStartOptions{}); err != nil {
		return err
	}
	select {
	case result := <-exit.Result:
		if result.StatusCode != 0 {
			return fmt.Errorf("thawing the disks failed with code %d", result.StatusCode)
		}
		return nil
	case err := <-exit.Error:
		return err
	}
}
