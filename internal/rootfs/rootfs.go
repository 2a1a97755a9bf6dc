// Package rootfs gathers files of this machine for a container image, so that no registry is needed.
package rootfs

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

// These are the places of Java and of Kafka's jars in an image.
const (
	JavaHome  = "/opt/java"
	KafkaLibs = "/opt/kafka/libs"
)

// File is a file of this machine and its place in an image. With no From, it is a symbolic link if it has LinkTo,
// and otherwise a folder that anyone may write to.
type File struct{ From, To, LinkTo string }

// OfKafka returns the least that runs Kafka: a Java runtime, the system libraries that it needs, and the jars.
func OfKafka(ctx context.Context, kafka dist.Kafka) ([]File, error) {
	home := filepath.Join(kafka.Java, "../..")
	files := []File{{From: kafka.Java, To: JavaHome + "/bin/java"}}
	for _, part := range []string{"lib", "conf", "release", "jre"} { // Only a JDK 8 has a jre folder.
		files = append(files, filesUnder(filepath.Join(home, part), path.Join(JavaHome, part))...)
	}
	linked := []string{kafka.Java}
	for _, f := range files {
		if strings.HasSuffix(f.From, ".so") {
			linked = append(linked, f.From)
		}
	}
	libraries, err := host.Libraries(ctx, linked...)
	for _, library := range libraries {
		if strings.HasPrefix(library, home+"/") {
			continue
		}
		files = append(files, File{From: library, To: library})
		if filepath.Base(library) == "libc.so.6" {
			// The compression codecs' own libraries still ask for these, which ldd cannot see.
			for _, name := range []string{"libdl.so.2", "libpthread.so.0", "librt.so.1"} {
				sibling := filepath.Join(filepath.Dir(library), name)
				files = append(files, filesUnder(sibling, sibling)...)
			}
		}
	}
	for _, jar := range kafka.Jars {
		files = append(files, File{From: jar, To: path.Join(KafkaLibs, filepath.Base(jar))})
	}
	return files, err
}

// filesUnder follows links, because distributions link a Java's settings into /etc. It skips links that dangle.
func filesUnder(from, to string) (files []File) {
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
		files = append(files, File{From: from, To: to})
	}
	return files
}

// Tar streams the files, each once, with the times that the JVM checks its class archive against.
func Tar(files []File) io.ReadCloser {
	files = slices.Clone(files)
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.To, b.To) })
	files = slices.CompactFunc(files, func(a, b File) bool { return a.To == b.To })
	reader, writer := io.Pipe()
	go func() {
		archive := tar.NewWriter(writer)
		writer.CloseWithError(errors.Join(addFiles(archive, files), archive.Close()))
	}()
	return reader
}

func addFiles(archive *tar.Writer, files []File) error {
	for _, f := range files {
		if err := addFile(archive, f); err != nil {
			return err
		}
	}
	return nil
}

func addFile(archive *tar.Writer, f File) error {
	name := strings.TrimPrefix(f.To, "/")
	switch {
	case f.LinkTo != "":
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: f.LinkTo})
	case f.From == "":
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o1777})
	}

	source, err := os.Open(f.From)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // It was only read.
	info, err := source.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: 0o755, Size: info.Size(), ModTime: info.ModTime()}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, source)
	return err
}
