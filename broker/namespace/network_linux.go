package namespace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime"
	"sync"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/wire"
)

// Every lab can use the same addresses, because no two share a namespace. The clients have the first.
var subnet = netip.MustParsePrefix("10.77.0.1/24")

// network is a bridge in a namespace that only this process holds, so it cannot outlive the process.
type network struct {
	lab    string
	bridge *netlink.Bridge
	exits  sync.WaitGroup

	mu    sync.RWMutex
	hub   netns.NsHandle
	links *netlink.Handle
	last  netip.Addr
}

// onOwnThread runs fn on a thread that then goes back to this process's network namespace, or else ends.
func onOwnThread(fn func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		home, err := netns.Get()
		if err == nil {
			if err = fn(); netns.Set(home) == nil {
				runtime.UnlockOSThread()
			}
			_ = home.Close()
		}
		result <- err
	}()
	return <-result
}

func newNamespace() (handle netns.NsHandle, err error) {
	err = onOwnThread(func() (err error) {
		handle, err = netns.New()
		return err
	})
	return handle, err
}

func (namespaces) NewNetwork(_ context.Context, lab string) (broker.Network, error) {
	hub, err := newNamespace()
	if err != nil {
		return nil, err
	}
	n := &network{lab: lab, hub: hub, last: subnet.Addr(), bridge: &netlink.Bridge{LinkAttrs: netlink.LinkAttrs{Name: "lab", TxQLen: -1}}}
	if n.links, err = netlink.NewHandleAt(hub, unix.NETLINK_ROUTE); err != nil {
		return nil, errors.Join(err, hub.Close())
	}
	// A bridge with no address of its own takes its lowest port's, which changes as nodes join.
	n.bridge.HardwareAddr = net.HardwareAddr{2, 0, 0, 0, 0, 1}
	address, err := netlink.ParseAddr(subnet.String())
	if err = errors.Join(err, n.links.LinkAdd(n.bridge)); err == nil {
		err = errors.Join(n.links.AddrAdd(n.bridge, address), n.links.LinkSetUp(n.bridge))
	}
	if err != nil {
		n.links.Close()
		return nil, errors.Join(fmt.Errorf("make the lab's bridge: %w", err), hub.Close())
	}
	return n, nil
}

type line struct {
	wire.Pipes
	*wire.Stderr
}

func (l line) Write(p []byte) (int, error) { return l.Pipes.Write(p) }

func (n *network) AddNode(ctx context.Context, name string, _ bool) (io.ReadWriteCloser, netip.Prefix, error) {
	agent, pid, err := n.startAgent(ctx, name)
	if err != nil {
		return nil, netip.Prefix{}, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.last = n.last.Next()
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.MasterIndex = name, n.bridge.Index
	veth := netlink.NewVeth(attrs)
	veth.PeerName, veth.PeerNamespace = "eth0", netlink.NsPid(pid)
	if err = n.links.LinkAdd(veth); err == nil {
		err = n.links.LinkSetUp(veth)
	}
	if err != nil {
		return nil, netip.Prefix{}, errors.Join(fmt.Errorf("join the node to the bridge: %w", err), agent.Close())
	}
	return agent, netip.PrefixFrom(n.last, subnet.Bits()), nil
}

func (n *network) startAgent(ctx context.Context, name string) (agent line, pid int, err error) {
	cmd, err := agentCommand(ctx, n.lab, name)
	if err != nil {
		return agent, 0, err
	}
	agent.Stderr = new(wire.Stderr)
	cmd.Stderr = agent.Stderr
	if agent.WriteCloser, err = cmd.StdinPipe(); err != nil {
		return agent, 0, err
	}
	if agent.ReadCloser, err = cmd.StdoutPipe(); err != nil {
		return agent, 0, err
	}
	if err := cmd.Start(); err != nil {
		return agent, 0, fmt.Errorf("start the agent: %w", err)
	}
	n.exits.Go(func() { _ = cmd.Wait() })
	return agent, cmd.Process.Pid, nil
}

func (*network) Direct(context.Context, netip.Addr) bool { return true }

// Dial makes its socket inside the lab's namespace, which has no route to anywhere else.
func (n *network) Dial(ctx context.Context, to netip.AddrPort) (conn net.Conn, err error) {
	err = onOwnThread(func() (err error) {
		n.mu.RLock()
		err = netns.Set(n.hub) // fails once Close has closed the handle
		n.mu.RUnlock()
		if err == nil {
			conn, err = new(net.Dialer).DialContext(ctx, "tcp4", to.String())
		}
		return err
	})
	return conn, err
}

func (n *network) Close(ctx context.Context) error {
	exited := make(chan struct{})
	go func() {
		n.exits.Wait()
		close(exited)
	}()
	select {
	case <-exited:
	case <-ctx.Done():
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.links.Close()
	return errors.Join(n.hub.Close(), os.Remove(labFolder(n.lab)))
}
