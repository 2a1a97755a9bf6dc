package broker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/wire"
)

const closeTimeout = 25 * time.Second

// environment is one private network and all that runs on it: clusters, and side processes such as Kafka's tools.
// Everything that it makes carries its ID, so that whatever is left can be found.
type environment struct {
	runtime Runtime
	id      string
	network Network
	janitor *janitor

	// sharesFolder asks for a folder that all machines see. Its path is sharedFolder once the environment has started.
	sharesFolder bool
	sharedFolder string

	clusters []*labCluster
	machines []*machine // There is one for each node of the clusters.

	// client runs the side processes. Where the network is out of reach, viaClient is set and clients dial through it.
	client     *machine
	clientOnce sync.Once
	clientErr  error
	viaClient  bool

	open       context.Context // It ends when the environment is closed.
	markClosed context.CancelFunc
	leases     sync.WaitGroup
	failed     context.Context // It ends when an agent is lost.
	fail       context.CancelCauseFunc
}

// newEnvironment returns an environment in which nothing exists until start. Close it even if start fails.
func newEnvironment(runtime Runtime) *environment {
	e := &environment{runtime: runtime, id: host.NewLabID()}
	e.open, e.markClosed = context.WithCancel(context.Background())
	e.failed, e.fail = context.WithCancelCause(context.Background())
	return e
}

// addMachine declares a machine that start is to create.
func (e *environment) addMachine(name string, ownDisk bool) *machine {
	m := &machine{name: name, ownDisk: ownDisk}
	e.machines = append(e.machines, m)
	return m
}

// start creates the network and the machines. The janitor comes first, so that nothing exists without it.
// It does nothing if that has been done for another of the environment's clusters.
func (e *environment) start(ctx context.Context) error {
	if e.janitor != nil {
		return nil
	}
	var err error
	if e.janitor, err = startJanitor(ctx, e.runtime.Name(), e.id); err != nil {
		return err
	}
	if e.network, err = e.runtime.NewNetwork(ctx, e.id); err != nil {
		return err
	}
	if e.sharesFolder {
		sharer, can := e.network.(folderSharer)
		if !can {
			return fmt.Errorf("the %s runtime cannot give the nodes a folder in common", e.runtime.Name())
		}
		if e.sharedFolder, err = sharer.ShareFolder(ctx); err != nil {
			return err
		}
	}
	group, creating := errgroup.WithContext(ctx)
	for _, m := range e.machines {
		group.Go(func() error { return onNode(m.name, e.create(creating, m)) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if e.network.Direct(ctx, e.machines[0].address) {
		return nil
	}
	e.viaClient = true
	_, err = e.clientMachine(ctx)
	return err
}

// onNode puts a node's name in front of an error. It returns nil for nil.
func onNode(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// clientMachine creates the machine for side processes the first time that one is needed.
func (e *environment) clientMachine(ctx context.Context) (*machine, error) {
	e.clientOnce.Do(func() {
		e.client = &machine{name: "client"}
		e.clientErr = e.create(ctx, e.client)
	})
	return e.client, e.clientErr
}

// writeFiles gives a machine the files that every JVM needs, and the others that are named.
func (e *environment) writeFiles(ctx context.Context, m *machine, files ...wire.File) error {
	hosts := fmt.Appendf(nil, "127.0.0.1 localhost\n%s %s\n", m.address, m.name)
	for _, other := range e.machines {
		if other != m {
			hosts = fmt.Appendf(hosts, "%s %s\n", other.address, other.name)
		}
	}
	return m.write(ctx, append(files,
		wire.File{Path: wire.HostsFile, Data: hosts},
		wire.File{Path: "log4j.properties", Data: []byte(log4j1Config)},
		wire.File{Path: "log4j2.properties", Data: []byte(log4j2Config)},
	)...)
}

// dial connects to a machine of this environment by its name, and to nothing else.
func (e *environment) dial(ctx context.Context, _, address string) (net.Conn, error) {
	name, portText, _ := net.SplitHostPort(address)
	port, err := strconv.ParseUint(portText, 10, 16)
	i := slices.IndexFunc(e.machines, func(m *machine) bool { return m.name == name })
	if err != nil || i < 0 {
		return nil, fmt.Errorf("%s is not a node of this lab", address)
	}
	if e.open.Err() != nil {
		return nil, net.ErrClosed
	}
	to := netip.AddrPortFrom(e.machines[i].address, uint16(port))
	if !e.viaClient {
		return e.network.Dial(ctx, to)
	}
	_, stream, err := wire.Dial.Open(ctx, e.client.agent, to)
	if err != nil {
		// Clients retry only what looks like a failed dial.
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: net.TCPAddrFromAddrPort(to), Err: err}
	}
	return wire.AsSocket(stream), nil
}

// close removes everything, and then looks for anything that is left.
func (e *environment) close() error {
	e.markClosed()
	if e.janitor == nil { // Nothing was made, or it has been removed already.
		return nil
	}
	janitor := e.janitor
	e.janitor = nil
	e.tearDown()
	left, err := Sweep(e.runtime, e.id)
	if err != nil || len(left) > 0 {
		janitor.trigger()
		return errors.Join(fmt.Errorf("%w: lab %s left [%s]; run `ackproof clean` as the same user",
			ErrLeftovers, e.id, strings.Join(left, ", ")), err)
	}
	janitor.dismiss()
	return nil
}

func (e *environment) tearDown() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	e.clientOnce.Do(func() { e.clientErr = errors.New("the lab is closed") })
	var closing sync.WaitGroup
	for _, c := range e.clusters {
		closing.Go(c.closeLoopback)
		closing.Go(c.closeClients)
	}
	for _, m := range e.machines {
		closing.Go(func() { m.release(ctx) })
	}
	if e.client != nil {
		closing.Go(func() { e.client.release(ctx) })
	}
	closing.Wait()
	e.leases.Wait()
	if e.network != nil {
		_ = e.network.Close(ctx) // Sweep finds whatever this leaves.
	}
}
