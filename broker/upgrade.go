package broker

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/wire"
)

// AddNext installs the version that nodes can be upgraded to. It runs on the first version's Java.
func (l *Lab) AddNext(ctx context.Context, version string, say func(string)) error {
	if err := l.checkJava(version); err != nil {
		return err
	}
	next, err := dist.ForJava(ctx, version, l.kafka.Java, say)
	if err != nil {
		return err
	}
	l.next = installed{Kafka: next}
	l.next.Jars = slices.Clone(next.Jars)
	for i := 0; i < len(next.Jars) && err == nil; i++ {
		l.next.Jars[i], err = l.runtime.Share(ctx, next.Jars[i])
	}
	// An archive fits only the paths that it was recorded with. Without one, nodes only start more slowly.
	cache, _ := host.CacheDir()
	if archive := filepath.Join(cache, archiveName(next), archiveFile); slices.Equal(l.next.Jars, next.Jars) && isFile(archive) {
		l.next.archive = archive
	}
	return err
}

func (n *Node) installed() installed {
	if n.upgraded {
		return n.cluster.lab.next
	}
	return n.cluster.lab.kafka
}

// Upgraded says whether the node is on the lab's next version.
func (n *Node) Upgraded() bool { return n.upgraded }

// SetUpgraded chooses the version and the settings that the node starts with next. Kafka must be down.
func (n *Node) SetUpgraded(ctx context.Context, upgraded bool) error {
	n.upgraded = upgraded
	_, err := wire.Write.Call(ctx, n.Agent, []wire.File{n.cluster.serverFile(n)})
	return err
}

func (n *Node) noteVersion(line string) {
	if _, rest, found := strings.Cut(line, "INFO Kafka version: "); found {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.announced, _, _ = strings.Cut(rest, " ")
	}
}

// Version is the version that the node should run. It is an error if its process last logged another.
func (n *Node) Version() (string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	wanted := n.installed().Version
	if n.announced != wanted {
		return wanted, fmt.Errorf("it logged version %s, not %s", n.announced, wanted)
	}
	return wanted, nil
}

// release is a version's first two numbers.
func release(version string) string { return strings.Join(strings.SplitN(version, ".", 3)[:2], ".") }

// Finalize ends an upgrade, after which there is no way back, and says what it did. With ZooKeeper it only
// changes the protocol version in the files: each broker must then be given them by SetUpgraded, and restarted.
func (c *Cluster) Finalize(ctx context.Context) (string, error) {
	if slices.ContainsFunc(c.nodes, func(n *Node) bool { return !n.upgraded && !n.ZooKeeper }) {
		return "", errors.New("not every node has been upgraded")
	}
	target := release(c.lab.next.Version)
	if c.finalized = true; c.spec.ZooKeeper {
		return protocolKey + "=" + target, nil
	}
	flag := "--release-version"
	if !dist.AtLeast(target, "4.0") {
		flag = "--metadata"
	}
	tool := "org.apache.kafka.tools.FeatureCommand"
	if !dist.AtLeast(target, "3.6") {
		tool = "kafka.admin.FeatureCommand"
	}
	var said []string
	err := c.nodes[0].RunTool(ctx, func(line string) {
		if strings.Contains(line, "was upgraded") {
			said = append(said, strings.TrimSuffix(line, "."))
		}
	}, tool, "--bootstrap-server", strings.Join(c.Seeds(), ","), "upgrade", flag, target)
	return strings.Join(said, "; "), err
}
