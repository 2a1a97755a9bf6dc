package broker

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/wire"
)

const identityFile = wire.DataDir + "/meta.properties"

// format prepares a node's storage. Kafka's tool takes a JVM and seconds, and all that it writes besides the
// node's identity depends only on the version, its flags and a few settings, so that part is cached.
func (c *Cluster) format(ctx context.Context, n *Node) (err error) {
	args := []string{"format", "--config", "server.properties", "--cluster-id", c.clusterID}
	flags := c.spec.formatFlags(c.lab.kafka.Version)
	runTool := func() error {
		return n.RunTool(ctx, func(string) {}, "kafka.tools.StorageTool", append(args, flags...)...)
	}
	var files []wire.File
	switch {
	case n.ZooKeeper:
		_, err = wire.Write.Call(ctx, n.Agent, []wire.File{{Path: wire.DataDir + "/myid", Data: []byte(strconv.Itoa(serverID(n)))}})
		return err
	case c.spec.ZooKeeper:
		return nil
	case c.spec.JVM == "stock":
		if err := runTool(); err != nil {
			return err
		}
		_, err = wire.Write.Call(ctx, n.Agent, nil) // only syncs
		return err
	case n.Controller:
		key := host.Key(slices.Concat(flags, c.spec.formatSettings(), []string{c.lab.kafka.Key})...)
		files, err = cachedJSON(ctx, "formatted-"+key, func() ([]wire.File, error) {
			if err := runTool(); err != nil {
				return nil, err
			}
			written, err := wire.Read.Call(ctx, n.Agent, wire.DataDir)
			return slices.DeleteFunc(written, func(f wire.File) bool { return path.Clean(f.Path) == identityFile }), err
		})
		if err != nil {
			return err
		}
	}
	_, err = wire.Write.Call(ctx, n.Agent, append(files, n.newIdentity()))
	return err
}

// formatFlags choose the metadata version and the feature levels of a new cluster on that version of Kafka.
func (s Spec) formatFlags(kafka string) []string {
	var flags []string
	version := s.MetadataVersion
	if version == "" && !dist.AtLeast(kafka, "4.0") {
		// Before 4.0 the tool takes this setting for the metadata version. Without a controller's file,
		// the controllers are taken to have been formatted as the brokers were.
		brokers := s.Files.Broker[protocolKey]
		if !s.Combined && s.Files.Controller != nil {
			brokers = ""
		}
		version = cmp.Or(brokers, s.Files.Controller[protocolKey], s.Config[protocolKey])
	}
	if version != "" {
		flags = append(flags, "--release-version", version)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Features)) {
		flags = append(flags, "--feature", fmt.Sprintf("%s=%d", name, s.Features[name]))
	}
	return flags
}

// formatSettings lists the other settings that change what the tool writes, wherever they are set.
func (s Spec) formatSettings() []string {
	var settings []string
	for i, source := range []map[string]string{s.Config, s.Files.Broker, s.Files.Controller} {
		for _, key := range []string{"unstable.feature.versions.enable", "unstable.metadata.versions.enable"} {
			if source[key] != "" {
				settings = append(settings, fmt.Sprintf("%d %s=%s", i, key, source[key]))
			}
		}
	}
	return settings
}

func (n *Node) newIdentity() wire.File {
	return wire.File{Path: identityFile, Data: properties(map[string]string{
		"version": "1", "cluster.id": n.cluster.clusterID, "node.id": strconv.Itoa(int(n.ID)), "directory.id": randomUUID(),
	})}
}

// ReplaceDisk makes the node's storage look newly formatted, as after swapping the disk. Kafka must be down.
func (n *Node) ReplaceDisk(ctx context.Context) error {
	if n.cluster.spec.ZooKeeper { // there a log directory has no ID that the controller knows
		return nil
	}
	_, err := wire.Write.Call(ctx, n.Agent, []wire.File{n.newIdentity()})
	return err
}

// randomUUID is in Kafka's form, and never starts with a dash, which a tool would take for a flag.
func randomUUID() string {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // it never fails
	id[0] &= 0x7f
	return base64.RawURLEncoding.EncodeToString(id)
}
