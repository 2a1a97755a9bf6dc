package fake

import (
	"context"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/failpoint"
)

// features is the fake's backend.Lab. Each action is logged under the name that its method's comment gives.
type features struct {
	*Cluster
	// These are guarded by the cluster's mutex.
	moved    map[int32]int
	phases   map[int32]backend.Phase
	metadata []string
}

// Lab is nil for a cluster that stands for an attached one.
func (c *Cluster) Lab() backend.Lab {
	if c.spec.Existing != nil {
		return nil
	}
	return c.features
}

// ProveSecurity logs "prove-security", for a cluster that has any.
func (f *features) ProveSecurity(context.Context) (string, error) {
	if f.spec.Security == "" {
		return "", nil
	}
	return "The brokers refused clients without a login.", f.do("prove-security")
}

// RotateCertificates logs "rotate-certificates".
func (f *features) RotateCertificates(_ context.Context, broker int32) (string, error) {
	return "has new certificates", f.do("rotate-certificates", f.node(broker).Name)
}

// ExpireCertificate logs "expire-certificate".
func (f *features) ExpireCertificate(_ context.Context, broker int32) (string, error) {
	return "has an expired certificate", f.do("expire-certificate", f.node(broker).Name)
}

// RenewCertificates logs "renew-certificates".
func (f *features) RenewCertificates(_ context.Context, node int32) error {
	return f.do("renew-certificates", f.node(node).Name)
}

// RotatePassword logs "rotate-password".
func (f *features) RotatePassword(context.Context) (string, error) {
	return "the password is new", f.do("rotate-password")
}

// LogDirs has all of a broker's replicas in the first log directory, or in the one that they were last moved to.
func (f *features) LogDirs(_ context.Context, broker int32) ([]backend.LogDir, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	dirs := make([]backend.LogDir, max(1, f.spec.LogDirs))
	used := &dirs[max(1, f.moved[broker])-1]
	for key, p := range f.partitions {
		if slices.Contains(p.Replicas, broker) {
			used.Replicas = append(used.Replicas, key)
		}
	}
	return dirs, nil
}

// MoveReplica logs "move-replica".
func (f *features) MoveReplica(_ context.Context, broker int32, _ history.Partition, logDir int) error {
	return f.act(func() { f.moved[broker] = logDir }, "move-replica", f.node(broker).Name, fmt.Sprint(logDir))
}

// Offloaded has half of each partition in the remote store, unless NothingOffloaded is set.
func (f *features) Offloaded(_ context.Context, p history.Partition) (start, end int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.NothingOffloaded {
		return 0, 0, nil
	}
	return 0, int64(len(f.partitions[p].records) / 2), nil
}

// Arm logs "arm". The rule fires at once if every write reaches its point, and otherwise never.
func (f *features) Arm(_ context.Context, node int32, rule failpoint.Rule) (backend.Failpoint, error) {
	name := f.node(node).Name
	return armedRule{f.Cluster, name, rule}, f.do("arm", name, rule.Point.Name, string(rule.Action))
}

type armedRule struct {
	cluster *Cluster
	node    string
	rule    failpoint.Rule
}

func (r armedRule) Fired() bool { return r.rule.Point.Cause == failpoint.Writes }

// Disarm logs "disarm".
func (r armedRule) Disarm(context.Context) error { return r.cluster.do("disarm", r.node) }

func (f *features) Phase(node int32) backend.Phase {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.phases[node]
}

// SetPhase logs "set-phase". With MigrationLosesMetadata, it forgets the last line of the metadata.
func (f *features) SetPhase(_ context.Context, node int32, phase backend.Phase) error {
	return f.act(func() {
		f.phases[node] = phase
		if f.MigrationLosesMetadata && len(f.metadata) > 0 {
			f.metadata = f.metadata[:len(f.metadata)-1]
		}
	}, "set-phase", f.node(node).Name, fmt.Sprint(phase))
}

func (f *features) MetadataMigrated() bool { return true }

// ReturnControlToZooKeeper logs "return-control".
func (f *features) ReturnControlToZooKeeper(context.Context) error { return f.do("return-control") }

func (f *features) AddMetadata(_ context.Context, name string) error {
	return f.act(func() { f.metadata = append(f.metadata, "ACL "+name) }, "add-metadata")
}

func (f *features) Metadata(context.Context, int32) ([]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.metadata), nil
}
