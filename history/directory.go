package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ackproof/ackproof/internal/atomicfile"
)

// The contents of a run directory.
const (
	runFile    = "run.json"
	opsFile    = "ops.bin"
	eventsFile = "events.jsonl"
	logsDir    = "logs"
	// ScenarioFile is the scenario that was run.
	ScenarioFile = "scenario.yaml"
)

// IsRunDir is also true of a directory that may not be read, so that opening it says so and no run is passed over.
func IsRunDir(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, runFile))
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// SaveRun replaces dir's run.json atomically.
func SaveRun(dir string, run Run) error {
	run.Version = formatVersion
	text, err := json.MarshalIndent(run, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, runFile), append(text, '\n'))
}

// removeHistory removes what an earlier run left and the next one may not overwrite.
func removeHistory(dir string) error {
	if err := os.Remove(filepath.Join(dir, runFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	logs, err := os.ReadDir(filepath.Join(dir, logsDir))
	for _, log := range logs {
		if strings.HasSuffix(log.Name(), ".log") {
			err = errors.Join(err, os.Remove(filepath.Join(dir, logsDir, log.Name())))
		}
	}
	return err
}

// Open opens a run directory and verifies its checksums. One whose recorder was not closed is Partial.
func Open(dir string) (*History, error) {
	run, err := ReadRun(dir)
	if err != nil {
		return nil, err
	}
	h := &History{Name: dir, Run: run, Workload: run.Workload, Topics: run.Topics, Given: run.Given}
	if run.Skipped != "" {
		return h, nil
	}
	if h.ops, err = os.Open(filepath.Join(dir, opsFile)); err != nil {
		return nil, unreadable(filepath.Join(dir, opsFile), err, "copy the whole run directory")
	}
	if err := h.load(); err != nil {
		closeRead(h.ops)
		return nil, err
	}
	return h, nil
}

// ReadRun reads only the description of a run directory.
func ReadRun(dir string) (*Run, error) {
	path := filepath.Join(dir, runFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, unreadable(path, err, "name a run directory, which is the one that holds run.json")
	}
	// Another version may give the other fields other types.
	var head struct{ Version int }
	if err := json.Unmarshal(text, &head); err == nil && head.Version != formatVersion {
		return nil, wrongVersion(path, head.Version)
	}
	var run Run
	if err := json.Unmarshal(text, &run); err != nil {
		return nil, damaged(path, err.Error())
	}
	return &run, nil
}

func (h *History) load() error {
	closed, eventsChecksum, err := h.verifyOps()
	if err != nil {
		return err
	}
	path := filepath.Join(h.Name, eventsFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return unreadable(path, err, "copy the whole run directory")
	}
	if closed && crc32.Checksum(text, castagnoli) != eventsChecksum {
		return damaged(path, "it fails the checksum that was taken when the run ended")
	}
	h.Partial = !closed
	for line := range bytes.Lines(text) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // cut by a kill
		}
		var e Event
		if err := json.Unmarshal(line, &e); err != nil {
			bad := damaged(path, err.Error())
			bad.Line = len(h.Events) + 1
			return bad
		}
		h.addEvent(e)
	}
	return nil
}

// verifyOps reads every block, and sets opsBytes to where the last whole block of operations ends.
func (h *History) verifyOps() (closed bool, eventsChecksum uint32, err error) {
	info, err := h.ops.Stat()
	if err != nil {
		return false, 0, err
	}
	file := io.NewSectionReader(h.ops, 0, info.Size())
	blocks, err := newBlockReader(h.ops.Name(), file)
	if err != nil {
		return false, 0, err
	}
	for {
		h.opsBytes, _ = file.Seek(0, io.SeekCurrent)
		payload, err := blocks.next()
		if errors.Is(err, io.EOF) || errors.Is(err, errCut) {
			return false, 0, h.verifyCut(info.Size())
		} else if err != nil {
			return false, 0, err
		}
		if eventsChecksum, closed = parseClosing(payload); closed {
			if _, err := blocks.next(); !errors.Is(err, io.EOF) {
				return false, 0, damaged(h.ops.Name(), "it goes on after its closing block")
			}
			return true, eventsChecksum, nil
		}
	}
}

// verifyCut tells a file that stops early from a closed one that lost bytes near its end:
// the second still ends in a closing block.
func (h *History) verifyCut(size int64) error {
	tail := closingBlock(0)
	if size-h.opsBytes < int64(len(tail)) {
		return nil
	}
	if _, err := h.ops.ReadAt(tail, size-int64(len(tail))); err != nil {
		return err
	}
	if isClosingBlock(tail) {
		return damaged(h.ops.Name(), "bytes are missing before its closing block")
	}
	return nil
}

func unreadable(path string, err error, fix string) *InputError {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &InputError{File: path, Problem: fmt.Sprintf("cannot be read: %v", err), Fix: fix}
}

// closeRead closes a file that was only read, which can lose nothing.
func closeRead(c io.Closer) { _ = c.Close() }
