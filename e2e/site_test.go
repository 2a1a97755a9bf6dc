//go:build linux

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/ackproof/ackproof/broker/dist"
)

// existingSites are two existing clusters, and a MirrorMaker between them that ackproof did not start either.
type existingSites struct{ primary, standby *existingCluster }

// The mirror does not sync the groups' offsets, which is the default, so the drill has to read its checkpoints.
const existingMirrorConfig = `clusters=east,west
east.bootstrap.servers=%s
west.bootstrap.servers=%s
east->west.enabled=true
east->west.topics=orders,ackproof-site-.*
refresh.topics.interval.seconds=1
refresh.groups.interval.seconds=1
emit.checkpoints.interval.seconds=1
emit.heartbeats.enabled=false
sync.topic.acls.enabled=false
plugin.discovery=service_load
west.plugin.discovery=service_load
replication.factor=1
checkpoints.topic.replication.factor=1
heartbeats.topic.replication.factor=1
offset-syncs.topic.replication.factor=1
offset.storage.replication.factor=1
status.storage.replication.factor=1
config.storage.replication.factor=1
`

func newExistingSites(t *testing.T) existingSites {
	primary := newExistingCluster(t, "", "broker,controller")
	s := existingSites{primary, primary.addCluster(t, "", "broker,controller")}

	// These are the rights that docs/site-drill.md lists.
	allow := func() *kadm.ACLBuilder {
		return kadm.NewACLs().Allow("User:drill").ResourcePatternType(kadm.ACLPatternPrefixed)
	}
	for _, e := range []*existingCluster{s.primary, s.standby} {
		for _, acls := range []*kadm.ACLBuilder{
			allow().Topics("ackproof-site-", "east.ackproof-site-").
				Operations(kadm.OpCreate, kadm.OpWrite, kadm.OpRead, kadm.OpDescribeConfigs, kadm.OpDelete),
			allow().Groups("ackproof-site-").Operations(kadm.OpRead, kadm.OpDelete),
			allow().Topics("east.checkpoints.internal").Operations(kadm.OpRead),
		} {
			_, err := e.admin.CreateACLs(t.Context(), acls)
			must(t, err)
		}
	}

	jars, err := dist.MirrorMakerJars(t.Context(), dist.MirrorMakerFor(dist.DefaultVersion))
	must(t, err)
	config := primary.write(t, "mm2.properties", existingMirrorConfig,
		primary.addresses(9193)[0], s.standby.addresses(9193)[0])
	start(t, primary.command(localKafka(t, "").Java, "-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
		"-Djdk.net.hosts.file="+primary.dir+"/hosts", "-cp", strings.Join(jars, ":"),
		"org.apache.kafka.connect.mirror.MirrorMaker", config))
	return s
}

func (s existingSites) drill(t testing.TB, args ...string) *process {
	return s.primary.drill(t, append(args, "site-failover", "--json", "--out", t.TempDir(),
		"--standby", s.standby.addresses(9192)[0], "--standby-command-config", s.standby.dir+"/client.properties")...)
}

// ours lists what a super user sees of site drills on both clusters.
func (s existingSites) ours(t testing.TB) (names []string) {
	for _, e := range []*existingCluster{s.primary, s.standby} {
		topics, err := e.admin.ListTopics(t.Context())
		must(t, err)
		groups, err := e.admin.ListGroups(t.Context())
		must(t, err)
		names = slices.Concat(names, topics.Names(), groups.Groups())
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, "ackproof") })
}

func (s existingSites) wantMeasured(t testing.TB, p *process, step string) {
	t.Helper()
	r := p.wantExit(0).result()
	for _, name := range []string{"recovery-point", "recovery-time", "consumer-resume"} {
		t.Logf("%+v", wantCheckpoint(t, r, step, name, "pass"))
	}
	if left := s.ours(t); len(left) > 0 || r.Cleanup != "verified" {
		t.Errorf("the clean-up is %q, and left %v", r.Cleanup, left)
	}
	wantNoSecret(t, "the output", []byte(p.output()))
}

func TestSiteDrillOnExistingClusters(t *testing.T) {
	s := newExistingSites(t)
	s.wantMeasured(t, s.drill(t, "--steps", "simulated-loss"), "simulated-loss")
}
