package kafkaconf

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ackproof/ackproof/internal/text"
)

// maxFileSize is about a hundred times a stock server.properties with all its comments.
const maxFileSize = 1 << 20

const byteOrderMark = "\ufeff"

func readText(path string) (content string, marked bool, err error) {
	data, err := readLimited(path)
	switch {
	case err != nil:
		return "", false, errorAt(path, 0, "cannot be read: %s", text.FileProblem(err))
	case len(data) > maxFileSize:
		return "", false, errorAt(path, 0, "is larger than 1 MiB, the limit for a configuration file")
	case bytes.IndexByte(data, 0) >= 0:
		return "", false, errorAt(path, 0, "is binary or UTF-16, which Kafka cannot read; save it as UTF-8 text")
	}
	data, marked = bytes.CutPrefix(data, []byte(byteOrderMark))
	return strings.ToValidUTF8(string(data), string(utf8.RuneError)), marked, nil
}

// StandardInput is the path that stands for standard input.
const StandardInput = "-"

// readStandardInput keeps what it read, because a command may read its configuration more than once.
var readStandardInput = sync.OnceValues(func() ([]byte, error) {
	return io.ReadAll(io.LimitReader(os.Stdin, maxFileSize+1))
})

func readLimited(path string) ([]byte, error) {
	if path == StandardInput {
		return readStandardInput()
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read from
	return io.ReadAll(io.LimitReader(file, maxFileSize+1))
}
