package kafkaconf

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ackproof/ackproof/internal/text"
)

// maxFileSize is about a hundred times a stock server.properties with all its comments.
const maxFileSize = 1 << 20

// standardInput is the path that stands for standard input.
const standardInput = "-"

// source is the text of one file.
type source struct {
	path, text string
	// hasBOM is set if the file starts with a byte order mark, which Kafka takes as part of the first key.
	hasBOM bool
	// embedded is set if the text is properties inside another file, whose path this is.
	embedded bool
}

// hasExtension reports whether the file's name ends in one of the extensions, in any letter case.
func (s source) hasExtension(extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(s.path)))
}

func readSource(path string) (source, error) {
	data, err := readUpTo(path, maxFileSize+1)
	if err != nil {
		return source{}, errorAt(path, 0, "cannot be read: %s", text.FileProblem(err))
	}
	if len(data) > maxFileSize {
		return source{}, errorAt(path, 0, "is larger than 1 MiB, the limit for a configuration file")
	}
	content := strings.ToValidUTF8(string(data), "\ufffd")
	content, hasBOM := strings.CutPrefix(content, "\ufeff")
	return source{path: path, text: content, hasBOM: hasBOM}, nil
}

// readStandardInput keeps what it read, because a command may read its configuration more than once.
var readStandardInput = sync.OnceValues(func() ([]byte, error) {
	return io.ReadAll(io.LimitReader(os.Stdin, maxFileSize+1))
})

func readUpTo(path string, limit int64) ([]byte, error) {
	if path == standardInput {
		return readStandardInput()
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // The file is only read.
	return io.ReadAll(io.LimitReader(file, limit))
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && path != standardInput
}
