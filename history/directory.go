package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ackproof/ackproof/internal/atomicfile"
)

// These are the contents of a run directory.
const (
	runFile    = "run.json"
	opsFile    = "ops.bin"
	eventsFile = "events.jsonl"
	logsDir    = "logs"
	// ScenarioFile is the scenario that was run.
	ScenarioFile = "scenario.yaml"
)

// IsRunDir says whether dir holds a run. It is also true if permission to look is denied,
// so that opening the run reports the error and no run is silently left out.
func IsRunDir(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, runFile))
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// SaveRun replaces dir's run.json atomically.
func SaveRun(dir string, run Run) error {
	run.Version = latestVersion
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
	err := os.Remove(filepath.Join(dir, runFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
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
	h.ops, err = os.Open(filepath.Join(dir, opsFile))
	if err != nil {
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
	var head struct{ Version int64 }
	if json.Unmarshal(text, &head) == nil {
		if err := checkVersion(path, head.Version); err != nil {
			return nil, err
		}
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
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // The recorder was killed while it wrote this line.
		}
		var parsed eventLine
		if err := json.Unmarshal(line, &parsed); err != nil {
			bad := damaged(path, err.Error())
			bad.Line = number
			return bad
		}
		if parsed.Client != nil {
			h.setClient(*parsed.Client)
		} else {
			h.addEvent(parsed.Event)
		}
	}
	return nil
}

// verifyOps reads every block, and sets opsBytes to where the last whole block of operations ends.
func (h *History) verifyOps() (closed bool, eventsChecksum uint32, err error) {
	info, err := h.ops.Stat()
	if err != nil {
		return false, 0, err
	}
	blocks, err := newBlockReader(h.ops.Name(), io.NewSectionReader(h.ops, 0, info.Size()))
	if err != nil {
		return false, 0, err
	}
	for {
		h.opsBytes = blocks.position()
		payload, err := blocks.next()
		if errors.Is(err, io.EOF) || errors.Is(err, errCut) {
			return false, 0, h.verifyCut(info.Size())
		}
		if err != nil {
			return false, 0, err
		}
		if checksum, closing := parseClosing(payload); closing {
			if _, err := blocks.next(); !errors.Is(err, io.EOF) {
				return false, 0, damaged(h.ops.Name(), "it goes on after its closing block")
			}
			return true, checksum, nil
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

// closeRead closes a file that was only read, which can lose nothing.
func closeRead(c io.Closer) { _ = c.Close() }
