package agent

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
	"github.com/ackproof/ackproof/nemesis/kernel"
)

type agent struct {
	dir      string
	disk     *kernel.Disk
	faults   *kernel.Faults
	children *children
	lease    *time.Timer
	release  func() error
}

// Run serves the line until it ends or the lease runs out, and leaves the node as it found it.
func Run(options Options, line io.ReadWriteCloser) error {
	if options.Attached {
		return runAttached(options, line)
	}
	// It rewrites routes and mounts, so it must never run on a host by mistake.
	if os.Getpid() != 1 {
		return errors.New("the agent runs only as the first process of a lab node; ackproof starts it by itself")
	}
	if options.Private {
		if err := isolateMounts(); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(options.Dir, 0o755); err != nil {
		return err
	}
	if options.Rescue {
		return errors.Join(kernel.Rescue(options.Lab, options.Dir), os.Remove(options.Dir))
	}

	if err := shareHostsFile(options); err != nil {
		return err
	}
	disk := kernel.NewDisk(options.Dir, options.Lab)
	a := &agent{
		dir: options.Dir, disk: disk, faults: &kernel.Faults{Disk: disk},
		children: superviseChildren(), lease: time.NewTimer(wire.LeaseTerm),
	}
	a.release = sync.OnceValue(a.undoEverything)
	silence := serve(a.server(), line, a.lease)
	return errors.Join(silence, a.release())
}

// serve returns when it is time to undo everything: with an error, if that is because the lease ran out.
func serve(server wire.Server, line io.ReadWriteCloser, lease *time.Timer) error {
	// Caught, SIGPIPE turns a write to a dead harness into an error instead of an exit with faults in force.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	ended := make(chan struct{})
	go func() {
		_ = server.Serve(line) // it only ever ends with the line
		close(ended)
	}()
	select {
	case <-ended:
	case <-stop:
	case <-lease.C:
		return fmt.Errorf("the harness was silent for %s", wire.LeaseTerm)
	}
	return nil
}

func isolateMounts() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make the mounts private: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", 0, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	return nil
}

// undoEverything thaws first: nothing that is blocked on a frozen disk can be killed or unmounted.
func (a *agent) undoEverything() error {
	return errors.Join(a.disk.Thaw(), a.faults.UndoAll(), a.children.killAll(), a.disk.Unmount(), os.RemoveAll(a.dir))
}

func (a *agent) server() wire.Server {
	var none wire.Nothing
	s := wire.Server{}
	wire.Hello.Handle(s, func(wire.Nothing) (wire.Greeting, error) {
		return wire.Greeting{Protocol: wire.Protocol, Dir: a.dir}, nil
	})
	wire.Renew.Handle(s, func(wire.Nothing) (wire.Nothing, error) {
		a.lease.Reset(wire.LeaseTerm)
		return none, nil
	})
	wire.Release.Handle(s, func(wire.Nothing) (wire.Nothing, error) { return none, a.release() })

	wire.Join.Handle(s, join)
	wire.Dial.HandleStream(s, dial)
	wire.Probe.Handle(s, probe)

	wire.Write.Handle(s, func(files []wire.File) (wire.Nothing, error) { return none, a.write(files) })
	wire.Read.Handle(s, a.read)
	wire.Find.Handle(s, func(wire.Nothing) (wire.Installation, error) { return findInstallation() })

	wire.Spawn.HandleStream(s, a.spawn)
	wire.Signal.Handle(s, func(in wire.Signalling) (wire.Nothing, error) { return none, a.signal(in) })
	wire.Inspect.Handle(s, inspect)

	wire.Disk.Handle(s, a.disk.Do)
	wire.Apply.Handle(s, func(fault wire.Fault) (wire.Nothing, error) { return none, a.faults.Apply(fault) })
	wire.Measure.Handle(s, a.faults.Measure)
	wire.Undo.Handle(s, func(id int) (wire.Nothing, error) { return none, a.faults.Undo(id) })
	return s
}
