package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"runtime"

	"github.com/moby/moby/client"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/rootfs"
)

const (
	officialImage = "apache/kafka"
	baseImages    = "ackproof-kafka"
)

// Install prefers this machine's Java and Kafka's jars to the official image, which needs a registry.
func (e *engine) Install(ctx context.Context, source dist.Source, progress func(string)) (dist.Kafka, error) {
	if err := e.addAgent(ctx); err != nil {
		return dist.Kafka{}, err
	}
	if source.Image != "" {
		return e.useImage(ctx, source.Image, progress)
	}
	local, err := e.findLocal(ctx, source, progress)
	if err == nil {
		return e.useLocal(ctx, local, progress)
	}
	if !errors.Is(err, dist.ErrNoToolchain) || source.Home != "" {
		return local, err
	}
	image := officialImage + ":" + source.Release()
	progress(fmt.Sprintf("%v; using the official image %s", err, image))
	return e.useImage(ctx, image, progress)
}

func (e *engine) findLocal(ctx context.Context, source dist.Source, progress func(string)) (dist.Kafka, error) {
	if e.arch != runtime.GOARCH {
		return dist.Kafka{}, fmt.Errorf("%w: the engine runs %s, and this machine's Java does not",
			dist.ErrNoToolchain, e.arch)
	}
	return dist.Local(ctx, source, progress)
}

// imageID is empty if the engine does not have the image.
func (e *engine) imageID(ctx context.Context, name string) string {
	found, _ := e.api.ImageInspect(ctx, name) // Any other error comes again at the next step.
	return found.ID
}

// findBaseImage makes the named image the base of all nodes, and says whether the engine has it.
func (e *engine) findBaseImage(ctx context.Context, name string) bool {
	e.baseImage = e.imageID(ctx, name)
	return e.baseImage != ""
}

func (e *engine) useImage(ctx context.Context, image string, progress func(string)) (dist.Kafka, error) {
	if !e.findBaseImage(ctx, image) {
		progress("pulling " + image)
		pull, err := e.api.ImagePull(ctx, image, client.ImagePullOptions{})
		if err == nil {
			err = pull.Wait(ctx)
		}
		if !e.findBaseImage(ctx, image) {
			missing := fmt.Errorf("the engine does not have %s and could not pull it; try `docker pull` first", image)
			return dist.Kafka{}, errors.Join(missing, err)
		}
	}
	return dist.Kafka{Key: host.Key(e.baseImage)}, nil
}

// useLocal makes an image of this machine's Java and Kafka's jars, and returns their paths in it.
func (e *engine) useLocal(ctx context.Context, local dist.Kafka, progress func(string)) (dist.Kafka, error) {
	name := baseImages + ":" + local.Version + "-" + local.Key
	if !e.findBaseImage(ctx, name) {
		progress("making an image of Java and Kafka (once)")
		if err := e.importBaseImage(ctx, local, name); err != nil {
			return local, err
		}
	}
	inImage := dist.Kafka{Version: local.Version, Java: rootfs.JavaHome + "/bin/java", Key: host.Key(name)}
	for _, jar := range local.Jars {
		inImage.Jars = append(inImage.Jars, path.Join(rootfs.KafkaLibs, filepath.Base(jar)))
	}
	return inImage, nil
}

func (e *engine) importBaseImage(ctx context.Context, local dist.Kafka, name string) error {
	files, err := rootfs.OfKafka(ctx, local)
	if err != nil {
		return err
	}
	archive := rootfs.Tar(files)
	defer archive.Close()
	source := client.ImageImportSource{Source: archive, SourceName: "-"}
	response, err := e.api.ImageImport(ctx, source, name, client.ImageImportOptions{})
	if err != nil {
		return fmt.Errorf("import the image: %w", err)
	}
	messages, err := io.ReadAll(response)
	response.Close()
	if !e.findBaseImage(ctx, name) {
		return errors.Join(fmt.Errorf("import the image: %s", messages), err)
	}
	return nil
}
