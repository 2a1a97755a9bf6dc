package docker

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/host"
)

const (
	javaInImage = "/opt/java"
	libsInImage = "/opt/kafka/libs"
)

// file is a file of this machine and its place in an image.
type file struct{ from, to string }

// rootFiles are the least that runs Kafka: a Java runtime, the system libraries that it needs, and the jars.
func rootFiles(ctx context.Context, kafka dist.Kafka) ([]file, error) {
	home := filepath.Join(kafka.Java, "../..")
	files := []file{{kafka.Java, javaInImage + "/bin/java"}}
	for _, part := range []string{"lib", "conf", "release", "jre"} { // Only a JDK 8 has a jre folder.
		files = append(files, filesUnder(filepath.Join(home, part), path.Join(javaInImage, part))...)
	}
	linked := []string{kafka.Java}
	for _, f := range files {
		if strings.HasSuffix(f.from, ".so") {
			linked = append(linked, f.from)
		}
	}
	libraries, err := host.Libraries(ctx, linked...)
	for _, library := range libraries {
		if strings.HasPrefix(library, home+"/") {
			continue
		}
		files = append(files, file{library, library})
		if filepath.Base(library) == "libc.so.6" {
			// The compression codecs' own libraries still ask for these, which ldd cannot see.
			for _, name := range []string{"libdl.so.2", "libpthread.so.0", "librt.so.1"} {
				sibling := filepath.Join(filepath.Dir(library), name)
				files = append(files, filesUnder(sibling, sibling)...)
			}
		}
	}
	for _, jar := range kafka.Jars {
		files = append(files, file{jar, path.Join(libsInImage, filepath.Base(jar))})
	}
	return files, err
}

// filesUnder follows links, because distributions link a Java's settings into /etc. It skips links that dangle.
func filesUnder(from, to string) (files []file) {
	info, err := os.Stat(from)
	switch {
	case err != nil || filepath.Base(from) == "src.zip":
		return nil
	case info.IsDir():
		entries, _ := os.ReadDir(from)
		for _, entry := range entries {
			files = append(files, filesUnder(filepath.Join(from, entry.Name()), path.Join(to, entry.Name()))...)
		}
	case info.Mode().IsRegular() && unix.Access(from, unix.R_OK) == nil: // Only root may read the JMX passwords.
		files = append(files, file{from, to})
	}
	return files
}

// tarOf streams the files, each once, with the times that the JVM checks its class archive against.
func tarOf(files []file) io.ReadCloser {
	files = slices.Clone(files)
	slices.SortFunc(files, func(a, b file) int { return strings.Compare(a.to, b.to) })
	files = slices.CompactFunc(files, func(a, b file) bool { return a.to == b.to })
	reader, writer := io.Pipe()
	go func() {
		archive := tar.NewWriter(writer)
		writer.CloseWithError(errors.Join(addFiles(archive, files), archive.Close()))
	}()
	return reader
}

func addFiles(archive *tar.Writer, files []file) error {
	for _, f := range files {
		if err := addFile(archive, f); err != nil {
			return err
		}
	}
	return nil
}

func addFile(archive *tar.Writer, f file) error {
	source, err := os.Open(f.from)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // It was only read.
	info, err := source.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: strings.TrimPrefix(f.to, "/"), Mode: 0o755, Size: info.Size(), ModTime: info.ModTime()}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, source)
	return err
}
