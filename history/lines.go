package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	maxLineBytes  = 64 << 20
	maxZstdWindow = 128 << 20
)

var byteOrderMark = []byte("\ufeff")

// line is a line that is not blank, without the space around it. Its text is valid until the next line is read.
type line struct {
	file       string
	number     int
	text       []byte
	terminated bool
}

func (l line) errorf(fix, format string, args ...any) *InputError {
	return &InputError{File: l.file, Line: l.number, Problem: fmt.Sprintf(format, args...), Fix: fix}
}

// scanLines calls fn with each line as soon as it has arrived.
func scanLines(name string, r io.Reader, fn func(line) error) error {
	buffered := bufio.NewReaderSize(r, 256<<10)
	var long []byte
	for number := 1; ; number++ {
		l := line{file: name, number: number}
		text, err := buffered.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long[:0], text...)
			for errors.Is(err, bufio.ErrBufferFull) && len(long) <= maxLineBytes {
				text, err = buffered.ReadSlice('\n')
				long = append(long, text...)
			}
			text = long
		}
		if len(text) > maxLineBytes {
			return l.errorf("spread the records over several lines",
				"the line is longer than the limit of %d MiB", maxLineBytes>>20)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return unreadable(name, err, "check that the file is whole and readable")
		}
		if l.number == 1 && isUTF16(text) {
			return l.errorf("save it as UTF-8", "the text is UTF-16")
		}
		// Any line may start with a byte order mark, since files get joined.
		l.text = bytes.TrimSpace(bytes.TrimPrefix(text, byteOrderMark))
		l.terminated = err == nil
		if bytes.Contains(l.text, []byte("}\r{")) {
			return l.errorf("end each line with LF or CRLF", "the lines end in CR alone")
		}
		if len(l.text) > 0 {
			if err := fn(l); err != nil {
				return err
			}
		}
		if !l.terminated {
			return nil
		}
	}
}

func isUTF16(text []byte) bool {
	return bytes.HasPrefix(text, []byte{0xff, 0xfe}) || bytes.HasPrefix(text, []byte{0xfe, 0xff})
}

// scanCompressedLines is scanLines for input that may be gzip or zstd.
func scanCompressedLines(name string, r io.Reader, fn func(line) error) error {
	buffered := bufio.NewReader(r)
	magic, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return unreadable(name, err, "check that the file is whole and readable")
	}
	switch {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		plain, err := gzip.NewReader(buffered)
		if err != nil {
			return unreadable(name, err, "check the file with gzip -t")
		}
		return scanLines(name, plain, fn)
	case isZstd(magic):
		plain, err := zstd.NewReader(buffered, zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return unreadable(name, err, "check the file with zstd -t")
		}
		defer plain.Close()
		return scanLines(name, plain, fn)
	}
	return scanLines(name, buffered, fn)
}

// isZstd also knows the skippable frame with which pzstd starts.
func isZstd(magic []byte) bool {
	if len(magic) < 4 {
		return false
	}
	skippable := magic[0]&0xf0 == 0x50 && string(magic[1:]) == "\x2a\x4d\x18"
	return skippable || string(magic) == "\x28\xb5\x2f\xfd"
}
