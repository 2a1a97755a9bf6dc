package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
	"github.com/ackproof/ackproof/nemesis/kernel"
)

const (
	journalVersion = 1
	stopTimeout    = 5 * time.Minute
	startTimeout   = 3 * time.Minute
	// anyOwner makes a replay undo the fault of whichever agent wrote the journal.
	anyOwner = ""
)

var errStillStopping = errors.New("the old process is still shutting down; a watchdog starts Kafka when it has gone")

// journal is the file on a host that says how to undo the fault on one node.
type journal struct {
	dir     string
	service wire.Service
}

// journalEntry is the content of a journal. To undo its fault is to start Kafka if Stopped is set, and otherwise
// to remove the node's firewall table. Other versions of ackproof read it, so its field names must stay.
type journalEntry struct {
	Version int
	Owner   string
	Service wire.Service
	Stopped process
	// GoneBy is how long the undo waits for Stopped, which may still be shutting down, to exit.
	GoneBy time.Time
	// NotBefore is the earliest time at which Kafka may be started again.
	NotBefore time.Time
}

func (j *journal) path() string            { return filepath.Join(j.dir, j.service.Label()+".json") }
func (j *journal) table() kernel.HostTable { return kernel.HostTable(j.service.Label()) }

// exists is also true if the folder may not be read, since a journal could be in it.
func (j *journal) exists() bool {
	_, err := os.Stat(j.path())
	return !errors.Is(err, fs.ErrNotExist)
}

// locked keeps the agent, its watchdog and a heal from elsewhere from acting at once.
// The folder holds commands that will be run, so nobody else may be able to write to it.
func (j *journal) locked(fn func() error) error {
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return err
	}
	dir, err := os.Open(j.dir)
	if err != nil {
		return err
	}
	defer dir.Close() //nolint:errcheck // It was opened only to be locked.
	var stat unix.Stat_t
	err = unix.Fstat(int(dir.Fd()), &stat)
	if err != nil || int(stat.Uid) != os.Geteuid() || stat.Mode&(unix.S_IWGRP|unix.S_IWOTH) != 0 {
		return fmt.Errorf("others can write to %s; name a folder of the agent's own as `dir` in the inventory", j.dir)
	}
	if err := lockExclusive(dir); err != nil {
		return err
	}
	return fn()
}

func lockExclusive(file *os.File) error {
	for {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX)
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (j *journal) create(entry journalEntry) error {
	return j.locked(func() error {
		if j.exists() {
			return errors.New("an earlier fault has not been undone; run `ackproof drill --heal`")
		}
		return j.write(entry)
	})
}

func (j *journal) write(entry journalEntry) error {
	entry.Version = journalVersion
	entry.Service = j.service
	temp, err := os.CreateTemp(j.dir, "draft-*")
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(temp).Encode(entry), temp.Sync(), temp.Close()); err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return os.Rename(temp.Name(), j.path())
}

func readEntry(path string) (entry journalEntry, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return entry, err
	}
	if err := json.Unmarshal(data, &entry); err != nil {
		return entry, fmt.Errorf("the journal %s is damaged; see that Kafka runs, then delete it and heal again: %w",
			path, err)
	}
	if entry.Version != journalVersion {
		return entry, fmt.Errorf("%s is from a newer ackproof; heal with that one", path)
	}
	return entry, nil
}

// replay undoes the owner's fault, and lists what it did. A second replay does nothing.
func (j *journal) replay(owner string) (actions []string, err error) {
	// A heal also removes a table whose journal somebody has deleted.
	hasTable, _ := j.table().Exists() // A firewall that cannot be read is reported by describeHost.
	if !j.exists() && (owner != anyOwner || !hasTable) {
		return nil, nil
	}
	err = j.locked(func() error {
		entry, err := readEntry(j.path())
		hasJournal := !errors.Is(err, fs.ErrNotExist)
		if hasJournal && err != nil {
			return err
		}
		if owner != anyOwner && entry.Owner != owner {
			return nil
		}
		if entry.Stopped.PID == 0 {
			actions, err = j.removeTable()
		} else {
			actions, err = j.restartKafka(entry)
		}
		if err != nil || !hasJournal {
			return err
		}
		return os.Remove(j.path())
	})
	return actions, err
}

func (j *journal) removeTable() (actions []string, err error) {
	removed, err := j.table().Remove()
	if err != nil || !removed {
		return nil, err
	}
	return []string{"removed the firewall table " + j.service.Label()}, nil
}

// restartKafka uses the inventory's current start command, since the one in the journal may be what was wrong.
func (j *journal) restartKafka(entry journalEntry) (actions []string, err error) {
	running := func() bool {
		_, found := findKafka(j.service)
		return found
	}
	waitUntil(entry.GoneBy, entry.Stopped.gone)
	if entry.Stopped.shuttingDown() {
		return nil, errStillStopping
	}
	waitUntil(entry.NotBefore, running)
	// An init system, or an agent that was killed, may be starting it already.
	waitUntil(time.Now().Add(time.Minute), func() bool {
		return !slices.ContainsFunc(kafkaProcesses(), kafkaProcess.unidentified)
	})
	if running() {
		return nil, nil
	}
	deadline := time.Now().Add(startTimeout)
	if err := runCommand(j.dir, j.service.Start, deadline, running); err != nil {
		return nil, fmt.Errorf("the start command failed: %w", err)
	}
	if !waitUntil(deadline, running) {
		return nil, fmt.Errorf("no Kafka process was running %s after the start command", startTimeout)
	}
	return []string{"started Kafka"}, nil
}
