package agent

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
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
	dir     string
	logDirs *logDirs
	// private says that the node's mounts are the agent's to make. sharedFolder is set when the node joins.
	private      bool
	sharedFolder string
	children     *children
	lease        *time.Timer
	release      func() error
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
	a := &labAgent{
		dir:      options.Dir,
		logDirs:  newLogDirs(options.Dir, options.Lab),
		private:  options.Private,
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
	return errors.Join(
		a.logDirs.eachDisk((*kernel.Disk).Thaw),
		a.logDirs.each(0, (*kernel.Faults).UndoAll),
		a.children.killAll(),
		a.logDirs.eachDisk((*kernel.Disk).Unmount),
		os.RemoveAll(a.dir),
	)
}

// join also prepares the node's folders. The shared one must be a mount of its own, so that a fault can be set on it.
func (a *labAgent) join(in wire.JoinRequest) (netip.Addr, error) {
	a.sharedFolder = in.SharedFolder
	err := a.logDirs.grow(in.LogDirs)
	if err == nil && in.SharedFolder != "" && a.private {
		err = unix.Mount(in.SharedFolder, in.SharedFolder, "", unix.MS_BIND, "")
	}
	if err != nil {
		return netip.Addr{}, err
	}
	return joinNetwork(in)
}

func (a *labAgent) apply(fault wire.Fault) error {
	if fault.RemoteStore != nil {
		fault.RemoteStore.Folder = a.sharedFolder
	}
	return a.logDirs.apply(fault)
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

	wire.Join.Handle(s, a.join)
	wire.Dial.HandleStream(s, dial)
	wire.Probe.Handle(s, probe)

	handleCommand(s, wire.Write, a.write)
	wire.Read.Handle(s, a.read)
	handleQuery(s, wire.FindKafka, findInstallation)

	wire.Spawn.HandleStream(s, a.spawn)
	handleCommand(s, wire.Signal, a.signal)
	wire.Inspect.Handle(s, countThreads)

	wire.Disk.Handle(s, a.logDirs.do)
	handleCommand(s, wire.Apply, a.apply)
	wire.Measure.Handle(s, a.logDirs.measure)
	handleCommand(s, wire.Undo, a.logDirs.undo)
	return s
}
