// Command mkimage writes ackproof's container image as an archive, from the files of this machine. It needs no registry
// and no container engine. The image has ackproof, kubectl, BusyBox, Java and Kafka.
//
// Usage: mkimage ACKPROOF ARCHIVE
package main

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/rootfs"
)

const (
	imageName = "ackproof.localhost/ackproof:local"

	configTemplate = `{"architecture":%q,"os":"linux","rootfs":{"type":"layers","diff_ids":["sha256:%x"]},` +
		`"config":{"Entrypoint":["ackproof"],"WorkingDir":"/tmp",` +
		`"Env":["PATH=/bin:/opt/java/bin","JAVA_HOME=/opt/java","HOME=/tmp"]}}`
	manifest = `[{"Config":"config.json","RepoTags":["` + imageName + `"],"Layers":["layer.tar"]}]`
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: mkimage ACKPROOF ARCHIVE")
		os.Exit(2)
	}
	if err := writeImage(context.Background(), os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "mkimage:", err)
		os.Exit(1)
	}
	fmt.Println("Wrote", imageName, "to", os.Args[2])
}

func writeImage(ctx context.Context, ackproof, archive string) error {
	files, err := imageFiles(ctx, ackproof)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "ackproof-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is only scratch space.

	digest := sha256.New()
	if err := save(filepath.Join(dir, "layer.tar"), io.TeeReader(rootfs.Tar(files), digest)); err != nil {
		return err
	}
	config := fmt.Sprintf(configTemplate, runtime.GOARCH, digest.Sum(nil))
	err = errors.Join(
		save(filepath.Join(dir, "config.json"), strings.NewReader(config)),
		save(filepath.Join(dir, "manifest.json"), strings.NewReader(manifest)))
	if err != nil {
		return err
	}

	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	writer := tar.NewWriter(file)
	return errors.Join(writer.AddFS(os.DirFS(dir)), writer.Close(), file.Close())
}

func save(path string, content io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func imageFiles(ctx context.Context, ackproof string) ([]rootfs.File, error) {
	kubectl, kubectlErr := exec.LookPath("kubectl")
	busybox, busyboxErr := exec.LookPath("busybox")
	if err := errors.Join(kubectlErr, busyboxErr); err != nil {
		return nil, fmt.Errorf("the image takes kubectl and busybox from this machine; install them: %w", err)
	}
	kafka, err := dist.Local(ctx, dist.Source{}, func(what string) { fmt.Println(what) })
	if err != nil {
		return nil, err
	}
	files, err := rootfs.OfKafka(ctx, kafka)
	if err != nil {
		return nil, err
	}

	programs := map[string]string{"ackproof": ackproof, "kubectl": kubectl, "busybox": busybox}
	for name, path := range programs {
		files = append(files, rootfs.File{From: path, To: "/bin/" + name})
		libraries, _ := host.Libraries(ctx, path) // A static program has none.
		for _, library := range libraries {
			files = append(files, rootfs.File{From: library, To: library})
		}
	}
	applets, err := exec.CommandContext(ctx, busybox, "--list").Output()
	for applet := range strings.FieldsSeq(string(applets)) {
		if programs[applet] == "" {
			files = append(files, rootfs.File{To: "/bin/" + applet, LinkTo: "busybox"})
		}
	}
	return append(files, rootfs.File{To: "/tmp/"}), err
}
