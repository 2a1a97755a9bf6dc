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

// format prepares a node's storage.
func (n *labNode) format(ctx context.Context) error {
	n.formatted = true
	switch {
	case n.mode() == zooKeeperServer:
		return n.machine.write(ctx, wire.File{Path: wire.DataDir + "/myid", Data: []byte(strconv.Itoa(n.serverID()))})
	case n.mode() == zooKeeperBroker:
		return nil
	case n.owner.spec.JVM == "stock":
		if err := n.runStorageTool(ctx); err != nil {
			return err
		}
		return n.machine.write(ctx) // Writing no file still syncs the disk.
	case n.Controller:
		files, err := n.bootstrapFiles(ctx)
		if err != nil {
			return err
		}
		return n.machine.write(ctx, append(files, n.newIdentities(0)...)...)
	default:
		return n.machine.write(ctx, n.newIdentities(0)...)
	}
}

func (n *labNode) runStorageTool(ctx context.Context) error {
	c := n.owner
	args := []string{"format", "--config", "server.properties", "--cluster-id", c.clusterID}
	args = append(args, c.spec.formatFlags(c.lab.kafka.Version)...)
	return n.runTool(ctx, func(string) {}, "kafka.tools.StorageTool", args...)
}

// bootstrapFiles are all that Kafka's storage tool writes besides the node's identity. The tool takes seconds, and
// these files depend only on the version, its flags and a few settings, so they are cached.
func (n *labNode) bootstrapFiles(ctx context.Context) ([]wire.File, error) {
	spec, kafka := n.owner.spec, n.owner.lab.kafka
	key := host.Key(slices.Concat(spec.formatFlags(kafka.Version), spec.formatSettings(), []string{kafka.Key})...)
	return cachedJSON(ctx, "formatted-"+key, func() ([]wire.File, error) {
		if err := n.runStorageTool(ctx); err != nil {
			return nil, err
		}
		written, err := wire.Read.Call(ctx, n.agent, wire.DataDir)
		return slices.DeleteFunc(written, func(f wire.File) bool { return path.Clean(f.Path) == identityFile }), err
	})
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

// newIdentities returns a new meta.properties for one log directory or, with zero, for each.
func (n *labNode) newIdentities(logDir int) []wire.File {
	var files []wire.File
	for number := 1; number <= n.machine.logDirs; number++ {
		if logDir != 0 && logDir != number {
			continue
		}
		identity := properties(map[string]string{
			"version":      "1",
			"cluster.id":   n.owner.clusterID,
			"node.id":      strconv.Itoa(int(n.ID)),
			"directory.id": randomUUID(),
		})
		files = append(files, wire.File{Path: path.Join(wire.LogDirFolder(number), identityFile), Data: identity})
	}
	return files
}

func (n *labNode) ReplaceLogDir(ctx context.Context, logDir int) error {
	if n.mode() != kraft { // With ZooKeeper, a log directory has no ID that the controller knows.
		return nil
	}
	return n.machine.write(ctx, n.newIdentities(logDir)...)
}

// randomUUID is in Kafka's form, and never starts with a dash, which a tool would take for a flag.
func randomUUID() string {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // It never fails.
	id[0] &= 0x7f
	return base64.RawURLEncoding.EncodeToString(id)
}
