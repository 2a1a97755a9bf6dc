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
	"github.com/ackproof/ackproof/internal/kafkaversion"
	"github.com/ackproof/ackproof/internal/security"
	"github.com/ackproof/ackproof/internal/wire"
)

// AddNext installs the version that nodes can be upgraded to. It runs on the first version's Java.
func (l *Lab) AddNext(ctx context.Context, version string, progress func(string)) error {
	if err := l.checkJava(version); err != nil {
		return err
	}
	next, err := dist.ForJava(ctx, version, l.kafka.Java, progress)
	if err != nil {
		return err
	}
	l.next = installed{Kafka: next}
	if l.next.Jars, err = l.share(ctx, next.Jars); err != nil {
		return err
	}
	// An archive fits only the paths that it was recorded with. Without one, nodes only start more slowly.
	cache, _ := host.CacheDir()
	archive := filepath.Join(cache, archiveName(next), archiveFile)
	if slices.Equal(l.next.Jars, next.Jars) && isFile(archive) {
		l.next.archive = archive
	}
	return nil
}

// share makes files of this machine available to later nodes, and returns their paths there.
func (l *Lab) share(ctx context.Context, files []string) (paths []string, err error) {
	for _, file := range files {
		path, err := l.runtime.Share(ctx, file)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (n *labNode) installed() installed {
	if n.upgraded {
		return n.owner.lab.next
	}
	return n.owner.lab.kafka
}

func (n *labNode) Upgraded() bool { return n.upgraded }

func (n *labNode) SetUpgraded(ctx context.Context, upgraded bool) error {
	n.upgraded = upgraded
	return n.machine.write(ctx, n.serverFile())
}

func (n *labNode) noteVersion(line string) {
	if _, rest, found := strings.Cut(line, "INFO Kafka version: "); found {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.loggedVersion, _, _ = strings.Cut(rest, " ")
	}
}

func (n *labNode) Version() (string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	wanted := n.installed().Version
	if n.loggedVersion != wanted {
		return wanted, fmt.Errorf("it logged version %s, not %s", n.loggedVersion, wanted)
	}
	return wanted, nil
}

// release is the first two numbers of the Kafka that a version holds.
func release(version string) string {
	numbers := kafkaversion.MajorMinor(version)
	return fmt.Sprintf("%d.%d", numbers[0], numbers[1])
}

func (c *labCluster) Finalize(ctx context.Context) (string, error) {
	if slices.ContainsFunc(c.labNodes, func(n *labNode) bool { return !n.upgraded && n.mode() != zooKeeperServer }) {
		return "", errors.New("not every node has been upgraded")
	}
	c.finalized = true
	first, target := c.labNodes[0], release(c.lab.next.Version)
	if first.mode() == zooKeeperBroker {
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
	var upgrades []string
	noteUpgrade := func(line string) {
		if strings.Contains(line, "was upgraded") {
			upgrades = append(upgrades, strings.TrimSuffix(line, "."))
		}
	}
	// The replication listener takes Admin with the mechanism that the node's own settings use.
	login := wire.File{
		Path: "admin.properties", Data: properties(c.javaLogin(replicationListener, security.Admin, first.machine.dir)),
	}
	if err := first.machine.write(ctx, login); err != nil {
		return "", err
	}
	err := first.runTool(ctx, noteUpgrade, tool,
		"--bootstrap-server", first.addressOf(ReplicationPort), "--command-config", login.Path, "upgrade", flag, target)
	return strings.Join(upgrades, "; "), err
}
