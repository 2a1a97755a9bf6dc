// Command mkblank writes the empty file system that a lab node starts from. Nodes have no mkfs,
// so the blocks that are not zero are saved. The output is the gzip of the size, and then of each offset and block.
package main

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
)

const size, blockSize = 4 << 30, 4096

func main() {
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(path string) (err error) {
	image, err := os.CreateTemp("", "blank")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, image.Close(), os.Remove(image.Name())) }()
	if err := image.Truncate(size); err != nil {
		return err
	}
	// The features are spelled out so that a newer mkfs adds none that an older kernel refuses.
	mkfs := exec.Command("mkfs.ext4", "-qF", "-b", "4096", "-m", "0", "-N", "32768", "-J", "size=32",
		"-O", "none,has_journal,extent,filetype,dir_index,sparse_super,large_file,flex_bg,uninit_bg",
		"-E", "lazy_itable_init=0,lazy_journal_init=0", image.Name())
	if output, err := mkfs.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	saved := binary.BigEndian.AppendUint64(nil, size)
	block, zero := make([]byte, blockSize), make([]byte, blockSize)
	for offset := int64(0); offset < size; offset += blockSize {
		if _, err := image.ReadAt(block, offset); err != nil {
			return err
		}
		if !bytes.Equal(block, zero) {
			saved = append(binary.BigEndian.AppendUint64(saved, uint64(offset)), block...)
		}
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(saved)
	return errors.Join(err, packer.Close(), os.WriteFile(path, packed.Bytes(), 0o644))
}
