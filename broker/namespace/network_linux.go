package namespace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/wire"
)

// subnet can be the same for every lab, because no two share a namespace. The clients have its first address.
var subnet = netip.MustParsePrefix("10.77.0.1/24")

// network is a bridge in a namespace that only this process holds, so it cannot outlive the process.
type network struct {
	lab    string
	bridge *netlink.Bridge
	// agents counts the agent processes that have not exited.
	agents sync.WaitGroup

	mu          sync.RWMutex
	namespace   netns.NsHandle
	links       *netlink.Handle
	lastAddress netip.Addr
}

// onOwnThread runs fn on a thread that then goes back to this process's network namespace, or else ends.
func onOwnThread(fn func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		original, err := netns.Get()
		if err != nil {
			result <- err
			return
		}
		err = fn()
		if netns.Set(original) == nil {
			runtime.UnlockOSThread()
		}
		_ = original.Close()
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
	namespace, err := newNamespace()
	if err != nil {
		return nil, err
	}
	links, err := netlink.NewHandleAt(namespace, unix.NETLINK_ROUTE)
	if err != nil {
		return nil, errors.Join(err, namespace.Close())
	}
	bridge, err := addBridge(links)
	if err != nil {
		links.Close()
		return nil, errors.Join(fmt.Errorf("make the lab's bridge: %w", err), namespace.Close())
	}
	return &network{lab: lab, bridge: bridge, namespace: namespace, links: links, lastAddress: subnet.Addr()}, nil
}

func addBridge(links *netlink.Handle) (*netlink.Bridge, error) {
	bridge := &netlink.Bridge{LinkAttrs: netlink.LinkAttrs{Name: "lab", TxQLen: -1}}
	// A bridge with no MAC address of its own takes its lowest port's, which changes as nodes join.
	bridge.HardwareAddr = net.HardwareAddr{2, 0, 0, 0, 0, 1}
	address, err := netlink.ParseAddr(subnet.String())
	if err != nil {
		return nil, err
	}
	if err := links.LinkAdd(bridge); err != nil {
		return nil, err
	}
	return bridge, errors.Join(links.AddrAdd(bridge, address), links.LinkSetUp(bridge))
}

func (n *network) AddNode(ctx context.Context, name string, _ bool) (io.ReadWriteCloser, netip.Prefix, error) {
	agent, pid, err := n.startAgent(ctx, name)
	if err != nil {
		return nil, netip.Prefix{}, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lastAddress = n.lastAddress.Next()
	if err := n.addVeth(pid); err != nil {
		return nil, netip.Prefix{}, errors.Join(fmt.Errorf("join the node to the bridge: %w", err), agent.Close())
	}
	return agent, netip.PrefixFrom(n.lastAddress, subnet.Bits()), nil
}

// addVeth joins the bridge to the network namespace of a process.
func (n *network) addVeth(pid int) error {
	attrs := netlink.NewLinkAttrs()
	attrs.Name = fmt.Sprint("node", pid) // A node's own name may be too long for a link.
	attrs.MasterIndex = n.bridge.Index
	veth := netlink.NewVeth(attrs)
	veth.PeerName = "eth0"
	veth.PeerNamespace = netlink.NsPid(pid)
	if err := n.links.LinkAdd(veth); err != nil {
		return err
	}
	return n.links.LinkSetUp(veth)
}

func (n *network) startAgent(ctx context.Context, name string) (agent *wire.Stdio, pid int, err error) {
	cmd, err := agentCommand(ctx, n.lab, name)
	if err != nil {
		return nil, 0, err
	}
	agent = &wire.Stdio{}
	cmd.Stderr = &agent.Stderr
	agent.WriteCloser, err = cmd.StdinPipe()
	if err != nil {
		return nil, 0, err
	}
	agent.ReadCloser, err = cmd.StdoutPipe()
	if err != nil {
		return nil, 0, err
	}
	if err := cmd.Start(); err != nil {
		return nil, 0, fmt.Errorf("start the agent: %w", err)
	}
	n.agents.Go(func() { _ = cmd.Wait() })
	return agent, cmd.Process.Pid, nil
}

func (n *network) sharedFolder() string { return filepath.Join(labFolder(n.lab), "shared") }

func (n *network) ShareFolder(context.Context) (string, error) {
	return n.sharedFolder(), os.MkdirAll(n.sharedFolder(), 0o700)
}

func (*network) Direct(context.Context, netip.Addr) bool { return true }

// Dial makes its socket inside the lab's namespace, which has no route to anywhere else.
func (n *network) Dial(ctx context.Context, to netip.AddrPort) (conn net.Conn, err error) {
	err = onOwnThread(func() (err error) {
		n.mu.RLock()
		err = netns.Set(n.namespace) // It fails once Close has closed the handle.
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
		n.agents.Wait()
		close(exited)
	}()
	select {
	case <-exited:
	case <-ctx.Done():
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.links.Close()
	return errors.Join(n.namespace.Close(), os.RemoveAll(n.sharedFolder()), os.Remove(labFolder(n.lab)))
}
