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

// labAgent is the agent on a lab node, where it is the first process and Kafka's parent.
type labAgent struct {
	dir      string
	disk     *kernel.Disk
	faults   *kernel.Faults
	children *children
	lease    *time.Timer
	release  func() error
}

// Run serves calls until the connection ends or the lease runs out, and leaves the node as it found it.
func Run(options Options, conn io.ReadWriteCloser) error {
	if options.Attached {
		return runAttached(options, conn)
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
	a := &labAgent{
		dir:      options.Dir,
		disk:     disk,
		faults:   &kernel.Faults{Disk: disk},
		children: superviseChildren(),
		lease:    time.NewTimer(wire.LeaseTerm),
	}
	a.release = sync.OnceValue(a.undoEverything)
	leaseErr := serve(a.server(), conn, a.lease)
	return errors.Join(leaseErr, a.release())
}

// serve returns when it is time to undo everything. It returns an error only if the lease ran out.
func serve(server wire.Server, conn io.ReadWriteCloser, lease *time.Timer) error {
	// With SIGPIPE caught, a write to a dead harness is an error and not an exit with faults in force.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	ended := make(chan struct{})
	go func() {
		_ = server.Serve(conn) // It fails only when the connection ends.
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
func (a *labAgent) undoEverything() error {
	return errors.Join(a.disk.Thaw(), a.faults.UndoAll(), a.children.killAll(), a.disk.Unmount(), os.RemoveAll(a.dir))
}

// newServer has the methods that every agent serves alike.
func newServer(dir string) wire.Server {
	s := wire.Server{}
	handleQuery(s, wire.Hello, func() (wire.Greeting, error) {
		return wire.Greeting{Protocol: wire.Protocol, Dir: dir}, nil
	})
	return s
}

// handleQuery serves a method that has no request.
func handleQuery[Out any](s wire.Server, method wire.Method[wire.Nothing, Out], fn func() (Out, error)) {
	method.Handle(s, func(wire.Nothing) (Out, error) { return fn() })
}

// handleCommand serves a method that has no reply.
func handleCommand[In any](s wire.Server, method wire.Method[In, wire.Nothing], fn func(In) error) {
	method.Handle(s, func(in In) (wire.Nothing, error) { return wire.Nothing{}, fn(in) })
}

func (a *labAgent) server() wire.Server {
	s := newServer(a.dir)
	handleCommand(s, wire.Renew, func(wire.Nothing) error {
		a.lease.Reset(wire.LeaseTerm)
		return nil
	})
	handleCommand(s, wire.Release, func(wire.Nothing) error { return a.release() })

	wire.Join.Handle(s, join)
	wire.Dial.HandleStream(s, dial)
	wire.Probe.Handle(s, probe)

	handleCommand(s, wire.Write, a.write)
	wire.Read.Handle(s, a.read)
	handleQuery(s, wire.FindKafka, findInstallation)

	wire.Spawn.HandleStream(s, a.spawn)
	handleCommand(s, wire.Signal, a.signal)
	wire.Inspect.Handle(s, countThreads)

	wire.Disk.Handle(s, a.disk.Do)
	handleCommand(s, wire.Apply, a.faults.Apply)
	wire.Measure.Handle(s, a.faults.Measure)
	handleCommand(s, wire.Undo, a.faults.Undo)
	return s
}
