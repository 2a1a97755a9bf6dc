package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
	"github.com/ackproof/ackproof/nemesis/kernel"
)

const (
	journalVersion = 1
	stopPatience   = 5 * time.Minute
	startPatience  = 3 * time.Minute
	anyOwner       = ""
)

// journal is the file on a host that says how to undo the fault on one node.
type journal struct {
	dir     string
	service wire.Service
}

// entry is the undo: remove the node's firewall table and, if Kafka was stopped, start it.
type entry struct {
	Version int
	Owner   string
	Service wire.Service
	// Stopped may still be shutting down, so the undo waits for it to go, until GoneBy.
	Stopped           process
	GoneBy, NotBefore time.Time
}

func (j *journal) path() string            { return filepath.Join(j.dir, j.service.Label()+".json") }
func (j *journal) table() kernel.HostTable { return kernel.HostTable(j.service.Label()) }

// exists is also true of a journal that may not be looked for.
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
	defer dir.Close() //nolint:errcheck // only locked
	var stat unix.Stat_t
	if err := unix.Fstat(int(dir.Fd()), &stat); err != nil || int(stat.Uid) != os.Geteuid() || stat.Mode&0o022 != 0 {
		return fmt.Errorf("others can write to %s; name a folder of the agent's own as `dir` in the inventory", j.dir)
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(dir.Fd()), unix.LOCK_EX)
	}
	if err != nil {
		return err
	}
	return fn()
}

func (j *journal) create(undo entry) error {
	return j.locked(func() error {
		if j.exists() {
			return errors.New("an earlier fault has not been undone; run `ackproof drill --heal`")
		}
		return j.write(undo)
	})
}

func (j *journal) write(undo entry) error {
	undo.Version, undo.Service = journalVersion, j.service
	draft, err := os.CreateTemp(j.dir, "draft-*")
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(draft).Encode(undo), draft.Sync(), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return os.Rename(draft.Name(), j.path())
}

func readEntry(path string) (undo entry, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &undo)
	}
	if err == nil && undo.Version != journalVersion {
		err = fmt.Errorf("%s is from a newer ackproof; heal with that one", path)
	}
	return undo, err
}

// replay undoes the owner's fault, and says what it did. Run again, it does nothing.
func (j *journal) replay(owner string) (done []string, err error) {
	// A heal also takes a table whose journal somebody has deleted. Look reports a firewall that cannot be read.
	if filtered, _ := j.table().Exists(); !j.exists() && (owner != anyOwner || !filtered) {
		return nil, nil
	}
	err = j.locked(func() error {
		undo, err := readEntry(j.path())
		journalled := !errors.Is(err, fs.ErrNotExist)
		if journalled && err != nil {
			return err
		}
		if owner != anyOwner && undo.Owner != owner {
			return nil
		}
		if undo.Stopped.PID == 0 {
			removed, err := j.table().Remove()
			if err != nil {
				return err
			} else if removed {
				done = append(done, "removed the firewall table "+j.service.Label())
			}
		} else if started, err := j.restart(undo); err != nil {
			return err
		} else if started {
			done = append(done, "started Kafka")
		}
		if !journalled {
			return nil
		}
		return os.Remove(j.path())
	})
	return done, err
}

var errStillStopping = errors.New("the old process is still shutting down; a watchdog starts Kafka when it has gone")

// restart uses the inventory's start command of now, since the one in the journal may be what was wrong.
func (j *journal) restart(undo entry) (started bool, err error) {
	running := func() bool {
		_, found := find(j.service)
		return found
	}
	if until(undo.GoneBy, undo.Stopped.gone); undo.Stopped.shuttingDown() {
		return false, errStillStopping
	}
	until(undo.NotBefore, running)
	// An init system, or an agent that was killed, may be starting it already.
	until(time.Now().Add(time.Minute), func() bool { return !slices.ContainsFunc(servers(), func(s server) bool { return s.NodeID < 0 }) })
	if running() {
		return false, nil
	}
	deadline := time.Now().Add(startPatience)
	if err := j.shell(j.service.Start, deadline, running); err != nil {
		return false, fmt.Errorf("the start command failed: %w", err)
	}
	if !until(deadline, running) {
		return false, fmt.Errorf("no Kafka process was running %s after the start command", startPatience)
	}
	return true, nil
}

var errOverdue = errors.New("it did not return in time, and was killed; if it handed the stop to a supervisor, see that Kafka stays up")

// shell runs a command in a session of its own, so that what it starts outlives the agent.
// A command that has done its work need not return: it may have become Kafka. With no way to tell that, it must
// return in time or is killed, since it could otherwise stop Kafka after the undo is gone.
func (j *journal) shell(command string, deadline time.Time, worked func() bool) error {
	complaints, err := os.CreateTemp(j.dir, "output-*")
	if err != nil {
		return err
	}
	defer complaints.Close() //nolint:errcheck // only read from
	cmd := exec.Command("sh", "-c", command)
	cmd.Stderr, cmd.SysProcAttr = complaints, &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(os.Remove(complaints.Name()), cmd.Start()); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	if !until(deadline, func() bool { return len(exited) > 0 || worked != nil && worked() }) {
		if worked == nil {
			return errors.Join(errOverdue, unix.Kill(-cmd.Process.Pid, unix.SIGKILL))
		}
		return errors.New("it did not return in time")
	}
	if len(exited) == 0 {
		return nil
	}
	if err := <-exited; err != nil {
		said, _ := io.ReadAll(io.NewSectionReader(complaints, 0, 500))
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(said)))
	}
	return nil
}

func until(deadline time.Time, holds func() bool) bool {
	for !holds() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(100 * time.Millisecond)
	}
	return true
}

func (j *journal) look() wire.HostView {
	view := wire.HostView{Network: networkOf("self")}
	for _, server := range servers() {
		view.Servers = append(view.Servers, server.Process)
	}
	if exists, err := j.table().Exists(); err != nil {
		view.NoFirewall = err.Error()
	} else if exists {
		view.Left = append(view.Left, "the firewall table "+j.service.Label())
	}
	if j.exists() {
		view.Left = append(view.Left, "a journal, or a folder that the agent may not read, at "+j.path())
	}
	return view
}
