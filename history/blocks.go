package history

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

// The operations file is opsMagic, a version byte, then blocks. A block's header is three little-endian
// uint32s: the payload's length, the payload's checksum, and a checksum of those two that is seeded with the
// block's number. So a damaged length is not mistaken for a cut, and a block cannot go missing unseen.
const (
	opsMagic    = "ackproof-ops"
	headerBytes = 12
	// A block is sealed when it reaches blockBytes.
	blockBytes    = 256 << 10
	maxBlockBytes = 64 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// errCut means that the file ends inside a block, as it may when the writer was killed.
var errCut = errors.New("the file ends inside a block")

type blockWriter struct {
	w      io.Writer
	number uint32
}

func newBlockWriter(w io.Writer) (*blockWriter, error) {
	_, err := w.Write(append([]byte(opsMagic), latestVersion))
	return &blockWriter{w: w}, err
}

// write fills in the header, for which block's first headerBytes are reserved, and writes the block.
func (b *blockWriter) write(block []byte) error {
	payload := block[headerBytes:]
	if len(payload) > maxBlockBytes {
		return fmt.Errorf("an operation of %d bytes is over the limit of %d", len(payload), maxBlockBytes)
	}
	binary.LittleEndian.PutUint32(block, uint32(len(payload)))
	binary.LittleEndian.PutUint32(block[4:], crc32.Checksum(payload, castagnoli))
	binary.LittleEndian.PutUint32(block[8:], crc32.Update(b.number, castagnoli, block[:8]))
	b.number++
	_, err := b.w.Write(block)
	return err
}

type blockReader struct {
	name    string
	r       *io.SectionReader
	number  uint32
	payload []byte
}

func newBlockReader(name string, r *io.SectionReader) (*blockReader, error) {
	start := make([]byte, len(opsMagic)+1)
	if _, err := io.ReadFull(r, start); err != nil || !bytes.HasPrefix(start, []byte(opsMagic)) {
		return nil, damaged(name, "it does not start like an operations file")
	}
	if err := checkVersion(name, int64(start[len(opsMagic)])); err != nil {
		return nil, err
	}
	return &blockReader{name: name, r: r}, nil
}

// next returns a payload that is valid until the next call, or io.EOF, or errCut.
func (b *blockReader) next() ([]byte, error) {
	var header [headerBytes]byte
	_, err := io.ReadFull(b.r, header[:])
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errCut
	}
	if err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(header[:])
	headerChecksum := binary.LittleEndian.Uint32(header[8:])
	if headerChecksum != crc32.Update(b.number, castagnoli, header[:8]) || length > maxBlockBytes {
		return nil, damaged(b.name, fmt.Sprintf("the header of block %d fails its checksum", b.number))
	}
	if int64(length) > b.r.Size()-b.position() {
		return nil, errCut
	}
	b.payload = slices.Grow(b.payload[:0], int(length))[:length]
	if _, err := io.ReadFull(b.r, b.payload); err != nil {
		return nil, fmt.Errorf("read %s: %w", b.name, err)
	}
	if binary.LittleEndian.Uint32(header[4:]) != crc32.Checksum(b.payload, castagnoli) {
		return nil, damaged(b.name, fmt.Sprintf("block %d fails its checksum", b.number))
	}
	b.number++
	return b.payload, nil
}

// position returns how many bytes of the file have been read.
func (b *blockReader) position() int64 {
	position, _ := b.r.Seek(0, io.SeekCurrent) // A section cannot fail to report its position.
	return position
}

// closingBlock is the last block of a closed history. It holds the checksum of the events file.
func closingBlock(eventsChecksum uint32) []byte {
	return binary.LittleEndian.AppendUint32(append(make([]byte, headerBytes), tagClosed), eventsChecksum)
}

func parseClosing(payload []byte) (eventsChecksum uint32, ok bool) {
	if len(payload) != 5 || payload[0] != tagClosed {
		return 0, false
	}
	return binary.LittleEndian.Uint32(payload[1:]), true
}

func isClosingBlock(block []byte) bool {
	_, ok := parseClosing(block[headerBytes:])
	return ok && binary.LittleEndian.Uint32(block[4:]) == crc32.Checksum(block[headerBytes:], castagnoli)
}
