package kafkaconf

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"unicode/utf8"
)

// maxFileSize is about a hundred times a stock server.properties with all its comments.
const maxFileSize = 1 << 20

const byteOrderMark = "\ufeff"

func readText(path string) (text string, marked bool, err error) {
	data, err := readLimited(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err != nil:
		return "", false, errorAt(path, 0, "cannot be read: %v", err)
	case len(data) > maxFileSize:
		return "", false, errorAt(path, 0, "is larger than 1 MiB, the limit for a configuration file")
	}
	data, marked = bytes.CutPrefix(data, []byte(byteOrderMark))
	text, err = decodeText(path, data)
	return text, marked, err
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

// decodeText takes UTF-8 where the bytes allow it, and otherwise ISO-8859-1.
func decodeText(path string, data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		return "", errorAt(path, 0, "is UTF-16, which Kafka cannot read; save it as UTF-8")
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errorAt(path, 0, "is binary or UTF-16; give a text file in UTF-8")
	}
	if utf8.Valid(data) {
		return string(data), nil
	}
	var text strings.Builder
	for _, b := range data {
		text.WriteRune(rune(b))
	}
	return text.String(), nil
}
