package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/host"
)

const (
	officialImage = "apache/kafka"
	baseImages    = "ackproof-kafka"
	nodeImages    = "ackproof.localhost/node" // testcontainers would look for a name with no host on the user's mirror
	homeInNode    = "/ackproof"
)

func (e *engine) Install(ctx context.Context, source dist.Source, say func(string)) (kafka dist.Kafka, err error) {
	if err := e.addAgent(ctx); err != nil {
		return kafka, err
	}
	image := source.Image
	if image == "" {
		if e.arch == runtime.GOARCH {
			kafka, err = dist.Local(ctx, source, say)
		} else {
			err = fmt.Errorf("%w: the engine runs %s, and this machine's Java does not", dist.ErrNoToolchain, e.arch)
		}
		switch {
		case err == nil:
			return e.importLocal(ctx, kafka, say)
		case !errors.Is(err, dist.ErrNoToolchain) || source.Home != "":
			return kafka, err
		}
		image = officialImage + ":" + source.Release()
		say(fmt.Sprintf("%v; using the official image %s", err, image))
	}
	if e.base = e.imageID(ctx, image); e.base == "" {
		say("pulling " + image)
		pull, err := e.api.ImagePull(ctx, image, client.ImagePullOptions{})
		if err == nil {
			err = pull.Wait(ctx)
		}
		if e.base = e.imageID(ctx, image); e.base == "" {
			return kafka, errors.Join(fmt.Errorf("the engine does not have %s and could not pull it; try `docker pull` first", image), err)
		}
	}
	return dist.Kafka{Key: host.Key(e.base)}, nil
}

func (e *engine) imageID(ctx context.Context, name string) string {
	found, _ := e.api.ImageInspect(ctx, name) // any trouble shows again at the next step
	return found.ID
}

// importLocal makes an image of this machine's Java and Kafka's jars, so that no registry is needed.
func (e *engine) importLocal(ctx context.Context, local dist.Kafka, say func(string)) (dist.Kafka, error) {
	name := baseImages + ":" + local.Version + "-" + local.Key
	if e.base = e.imageID(ctx, name); e.base == "" {
		say("making an image of Java and Kafka (once)")
		files, err := rootFiles(ctx, local)
		if err != nil {
			return local, err
		}
		archive := tarOf(files)
		defer archive.Close()
		progress, err := e.api.ImageImport(ctx, client.ImageImportSource{Source: archive, SourceName: "-"}, name, client.ImageImportOptions{})
		if err != nil {
			return local, fmt.Errorf("import the image: %w", err)
		}
		said, err := io.ReadAll(progress)
		progress.Close()
		if e.base = e.imageID(ctx, name); e.base == "" {
			return local, errors.Join(fmt.Errorf("import the image: %s", said), err)
		}
	}
	inImage := dist.Kafka{Version: local.Version, Java: javaInImage + "/bin/java", Key: host.Key(name)}
	for _, jar := range local.Jars {
		inImage.Jars = append(inImage.Jars, path.Join(libsInImage, filepath.Base(jar)))
	}
	return inImage, nil
}

// addAgent takes a dynamically linked agent's loader and libraries along, since an image may have no glibc.
func (e *engine) addAgent(ctx context.Context) error {
	agent, err := host.Agent(ctx, e.arch)
	if err != nil {
		return err
	}
	e.extras, e.agent, e.image = []file{{agent, homeInNode + "/agent"}}, []string{homeInNode + "/agent"}, ""
	loader, err := host.Loader(agent)
	if err != nil || loader == "" {
		return err
	}
	libraries, err := host.Libraries(ctx, agent)
	const libs = homeInNode + "/lib"
	for _, library := range append(libraries, loader) {
		e.extras = append(e.extras, file{library, path.Join(libs, filepath.Base(library))})
	}
	e.agent = []string{path.Join(libs, filepath.Base(loader)), "--library-path", libs, homeInNode + "/agent"}
	return err
}

func (e *engine) Share(_ context.Context, source string) (string, error) {
	shared := file{source, path.Join(homeInNode, host.Key(filepath.Dir(source)), filepath.Base(source))}
	e.extras, e.image = append(e.extras, shared), ""
	return shared.to, nil
}

// buildNodeImage adds the extras as a layer. A bind mount would not reach a remote engine, and a copy
// into each container would be paid for at every start.
func (e *engine) buildNodeImage(ctx context.Context, lab string) error {
	facts := []string{e.base}
	for _, extra := range e.extras {
		key := host.FileKey(extra.from)
		if extra.to == homeInNode+"/agent" { // go build gives it a new time even when it changes nothing
			content, err := os.ReadFile(extra.from)
			if err != nil {
				return err
			}
			key = host.Key(string(content))
		}
		facts = append(facts, key)
	}
	name := nodeImages + ":" + host.Key(facts...)
	if e.imageID(ctx, name) != "" {
		e.image = name
		return nil
	}
	// The container carries the lab's label, so that the janitor finds it.
	scratch, err := e.api.ContainerCreate(ctx, client.ContainerCreateOptions{
		Config:     &container.Config{Image: e.base, Entrypoint: e.agent, Labels: map[string]string{labLabel: lab}},
		HostConfig: &container.HostConfig{NetworkMode: "none"},
	})
	if err != nil {
		return err
	}
	defer e.removeContainer(context.WithoutCancel(ctx), scratch.ID) //nolint:errcheck // the sweep at the end would find it
	archive := tarOf(e.extras)
	defer archive.Close()
	if _, err := e.api.CopyToContainer(ctx, scratch.ID, client.CopyToContainerOptions{DestinationPath: "/", Content: archive}); err != nil {
		return err
	}
	// Podman refuses a commit whose request has no body, so the request carries a config that changes nothing.
	commit := client.ContainerCommitOptions{Reference: name, Config: &container.Config{}}
	if _, err := e.api.ContainerCommit(ctx, scratch.ID, commit); err != nil {
		return err
	}
	e.image = name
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
		if time.Since(time.Unix(image.Created, 0)) > 7*24*time.Hour {
			_, _ = e.api.ImageRemove(ctx, image.ID, client.ImageRemoveOptions{})
		}
	}
}
