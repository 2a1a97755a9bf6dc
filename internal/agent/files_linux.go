package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
	"github.com/ackproof/ackproof/nemesis/kernel"
)

func (a *labAgent) path(relative string) (string, error) {
	if !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%q is outside the node's folder", relative)
	}
	return filepath.Join(a.dir, relative), nil
}

func (a *labAgent) write(files []wire.File) error {
	return a.logDirs.whileThawed(func() error {
		for _, file := range files {
			path, err := a.path(file.Path)
			if err != nil {
				return err
			}
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, file.Data, 0o600))
			if err != nil {
				return err
			}
		}
		return a.logDirs.eachDisk((*kernel.Disk).Sync)
	})
}

// read returns a file, or every file below a folder.
func (a *labAgent) read(relative string) (files []wire.File, err error) {
	root, err := a.path(relative)
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		files = append(files, wire.File{Path: filepath.Join(relative, strings.TrimPrefix(path, root)), Data: data})
		return err
	})
	return files, err
}

// libFolders are where apache/kafka, cp-kafka and Bitnami's image keep Kafka's jars.
var libFolders = []string{"/opt/kafka/libs", "/usr/share/java/kafka", "/opt/bitnami/kafka/libs"}

func findInstallation() (found wire.Installation, err error) {
	found.Java, err = exec.LookPath(filepath.Join(os.Getenv("JAVA_HOME"), "/bin/java"))
	if err != nil {
		found.Java, err = exec.LookPath("java")
	}
	if err != nil {
		return found, errors.New("the image has no java on its PATH or in JAVA_HOME")
	}
	for _, libs := range libFolders {
		if core, _ := filepath.Glob(libs + "/kafka_2.*.jar"); len(core) > 0 {
			found.Jars, err = filepath.Glob(libs + "/*.jar")
			return found, err
		}
	}
	return found, fmt.Errorf("the image has no kafka_2.*.jar in %s", strings.Join(libFolders, " or "))
}

// shareHostsFile makes the node's hosts file and its /etc/hosts one file, since Java 8 reads only the second.
func shareHostsFile(options Options) error {
	const system = "/etc/hosts"
	own := filepath.Join(options.Dir, wire.HostsFile)
	if !options.Private { // A container's /etc/hosts is its own, and it has no right to mount over it.
		return os.Symlink(system, own)
	}
	if err := os.WriteFile(own, nil, 0o644); err != nil {
		return err
	}
	// The mount is private to the node. A machine with no /etc/hosts can still run a newer Java.
	if err := unix.Mount(own, system, "", unix.MS_BIND, ""); err != nil && !errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("mount the node's /etc/hosts: %w", err)
	}
	return nil
}
