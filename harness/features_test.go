package harness

import (
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

const everyFeature = "cluster: {security: sasl-ssl, log-dirs: 2, tiered: true}" + killLeader

func TestARunRecordsAProofOfEachFeature(t *testing.T) {
	onFake(t, func(f *fixture) {
		got := f.run(everyFeature)
		f.wantVerdict(got, checker.Pass)
		for _, wanted := range []string{"without a login", "2 log directories", "only the remote store"} {
			proves := func(e history.Event) bool { return strings.Contains(e.Proof, wanted) }
			if !slices.ContainsFunc(got.events, proves) {
				f.Errorf("no proof says %q", wanted)
			}
		}
	})
}

func TestAFeatureThatWasNotAtWorkDoesNotPass(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.bed.NothingOffloaded = true
		f.wantVerdict(f.run(everyFeature), checker.Inconclusive, reason.FeatureNotProven)
	})
	onFake(t, func(f *fixture) {
		f.bed.Errors = map[string]error{"prove-security": errScripted}
		f.wantVerdict(f.run(everyFeature), checker.Inconclusive, reason.FeatureNotProven)
	})
}

func TestAReplicaAlwaysMoves(t *testing.T) {
	onFake(t, func(f *fixture) {
		got := f.run("cluster: {log-dirs: 2}\nsteps: [{fault: move-replica, target: broker-1, log-dir: 1}]")
		f.wantVerdict(got, checker.Pass)
		f.wantActions("move-replica broker-1 2", "move-replica broker-1 1")
	})
}

func TestAnExpiredCertificateIsRenewedBeforeItsBrokerStartsAgain(t *testing.T) {
	onFake(t, func(f *fixture) {
		got := f.run("cluster: {security: ssl}\nsteps: [{fault: expire-certificate, target: broker-2, for: 1s}]")
		f.wantVerdict(got, checker.Pass)
		f.wantActions("expire-certificate broker-2", "stop broker-2", "renew-certificates broker-2", "up broker-2")
	})
}

func TestAMigrationThatLosesAnACLFails(t *testing.T) {
	const migration = "cluster: {zookeeper: true}\nsteps: [{fault: migrate, to: dual-write}]"
	onFake(t, func(f *fixture) { f.wantVerdict(f.run(migration), checker.Pass) })
	onFake(t, func(f *fixture) {
		f.bed.MigrationLosesMetadata = true
		f.wantVerdict(f.run(migration), checker.Fail, reason.AssertionFailed)
	})
}

func TestEachMigrationStartsOnANewCluster(t *testing.T) {
	onFake(t, func(f *fixture) {
		const migration = "cluster: {zookeeper: true}\nsteps: [{fault: migrate}]"
		f.start(migration)
		f.wantVerdict(f.run(migration), checker.Pass)
		f.wantActions("start", "start")
	})
}
