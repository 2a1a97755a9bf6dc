package drill

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness/internal/failover"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports"
)

const quickSiteDrill = `version: 1
workload: {rate: 100}
site:
  move-after: 1s
  steps: [{step: simulated-loss}, {step: sudden-loss}, {step: cut-link}, {step: failback}]
`

// fakeSite is a kfake cluster, with a client of the test's own.
type fakeSite struct {
	Target
	client *kgo.Client
	admin  *kadm.Client
}

func newFakeSite(t *testing.T, id string, options ...kgo.Opt) *fakeSite {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.ClusterID(id))
	must(t, err)
	t.Cleanup(cluster.Close)
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(cluster.ListenAddrs()...),
		kgo.MetadataMinAge(10*time.Millisecond), kgo.MetadataMaxAge(100*time.Millisecond))...)
	must(t, err)
	t.Cleanup(client.Close)
	return &fakeSite{Target{Bootstrap: cluster.ListenAddrs()}, client, kadm.NewClient(client)}
}

func (s *fakeSite) names(t *testing.T) []string {
	time.Sleep(20 * time.Millisecond) // The client caches the list of topics for half of that.
	topics, err := s.admin.ListTopics(t.Context())
	must(t, err)
	groups, err := s.admin.ListGroups(t.Context())
	must(t, err)
	return slices.Concat(topics.Names(), groups.Groups())
}

type sitesFixture struct {
	primary, standby *fakeSite
	drill            Drill
}

func newSites(t *testing.T) sitesFixture {
	f := sitesFixture{
		primary: newFakeSite(t, "east", kgo.ConsumeRegex(), kgo.ConsumeTopics(failover.Pattern)),
		standby: newFakeSite(t, "west"),
	}
	f.drill = Drill{
		Scenario: drillFile(t, quickSiteDrill), Out: t.TempDir(), Target: &f.primary.Target, Standby: &f.standby.Target,
	}
	return f
}

// mirror copies the records of a topic with one partition, except the one at an offset, and syncs its group to the
// first record. It leaves out the sentinel, which has a key, so that it is idle while the drill cleans up.
func (f sitesFixture) mirror(t *testing.T, passOver int64) {
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { // MirrorMaker creates a topic's copy before any record is written.
		for clock.Sleep(ctx, 20*time.Millisecond) {
			if topics, _ := f.primary.admin.ListTopics(ctx); len(topics) > 0 {
				_, _ = f.standby.admin.CreateTopic(ctx, 1, 1, nil, "east."+topics.Names()[0])
				return
			}
		}
	})
	running.Go(func() {
		for ctx.Err() == nil {
			f.primary.client.PollFetches(ctx).EachRecord(func(record *kgo.Record) {
				name := "east." + record.Topic
				if record.Offset == 0 {
					var offsets kadm.Offsets
					offsets.AddOffset(name, 0, 1, -1)
					_ = f.standby.admin.CommitAllOffsets(ctx, record.Topic, offsets)
				}
				if record.Offset != passOver && record.Key == nil {
					f.standby.client.Produce(ctx, &kgo.Record{Topic: name, Value: record.Value}, nil)
				}
			})
		}
	})
	t.Cleanup(func() {
		stop()
		running.Wait()
	})
}

func (f sitesFixture) run(t *testing.T) reports.Entry {
	t.Helper()
	result, err := f.drill.Run(t.Context(), progressFunc(func(string) {}))
	must(t, err)
	if left := slices.Concat(f.primary.names(t), f.standby.names(t)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	return result.Scenarios[0]
}

func TestSiteDrillOnExistingClusters(t *testing.T) {
	t.Setenv("ACKPROOF_CACHE", t.TempDir())
	t.Run("by default it only moves its own clients", func(t *testing.T) {
		t.Parallel()
		f := newSites(t)
		f.mirror(t, -1)
		got := f.run(t)
		// A busy machine may keep this process from running, which the drill rightly doubts.
		if got.Verdict != checker.Pass && !reason.Has(got.Why, reason.Starved) {
			t.Errorf("got %s: %v", got.Verdict, got.Reasons)
		}
		if len(got.Faults) > 0 || got.Drill.Steps[0].Action == "" || got.Drill.Steps[1].Skipped == "" {
			t.Errorf("got the faults %v and the steps %+v", got.Faults, got.Drill.Steps)
		}
	})
	t.Run("a hole in the copy fails it", func(t *testing.T) {
		t.Parallel()
		f := newSites(t)
		f.mirror(t, 20)
		if got := f.run(t); got.Verdict != checker.Fail || got.Anomalies[checker.MirrorGap] != 1 {
			t.Errorf("got %s with %v", got.Verdict, got.Anomalies)
		}
	})
	t.Run("with no mirror it names the pattern", func(t *testing.T) {
		t.Parallel()
		f := newSites(t)
		f.drill.MirrorTimeout = time.Millisecond
		got := f.run(t)
		if got.Verdict != checker.Inconclusive || !reason.Has(got.Why, reason.NotMirrored) {
			t.Errorf("got %s: %v", got.Verdict, got.Why)
		}
		wantText(t, got.Reasons, "add the pattern ackproof-site-.* to the mirror's `topics`")
	})
}

func TestWhatASiteDrillRefuses(t *testing.T) {
	for phrase, change := range map[string]func(*Drill){
		"lead to the same cluster": func(d *Drill) { d.Standby = d.Target },
		"does not have the ID":     func(d *Drill) { d.Target.Confirm = "west" },
		"needs --allow-blackout": func(d *Drill) {
			d.Steps, d.Target.Confirm, d.Target.Manual = []string{"sudden-loss"}, "east", true
		},
	} {
		f := newSites(t)
		_, err := f.primary.admin.CreateTopic(t.Context(), 1, 1, nil, "orders")
		must(t, err)
		change(&f.drill)
		result, err := f.drill.Run(t.Context(), progressFunc(func(string) {}))
		must(t, err)
		wantText(t, result.Scenarios[0].Drill.Refused, phrase)
		if names := f.primary.names(t); result.ExitCode() != 5 || len(names) != 1 {
			t.Errorf("%s: it exited %d, and the primary has %v", phrase, result.ExitCode(), names)
		}
	}
}

func TestBadChoicesForASiteDrill(t *testing.T) {
	f := newSites(t)
	for phrase, choices := range map[string]Choices{
		"needs --confirm-cluster-id":  {Steps: []string{"sudden-loss"}},
		"only a lab":                  {Steps: []string{"cut-link"}},
		`did you mean "sudden-loss"`:  {Steps: []string{"suden-loss"}},
		"cannot be held":              {Holds: []string{"sudden-loss=5s"}},
		"with recovery-point":         {Budgets: []string{"controller-switch=5s"}},
		`the drill has no step "nil"`: {Budgets: []string{"nil:recovery-time=5s"}},
	} {
		f.drill.Choices = choices
		_, err := f.drill.Run(t.Context(), progressFunc(func(string) {}))
		wantError(t, err, phrase)
	}

	inLab := Drill{Scenario: "site-failover", Choices: Choices{Steps: []string{"failback"}}}
	wantError(t, inLab.Check(), "returns from the step before it")
}

func TestABudgetForAStepGoesOverOneForAll(t *testing.T) {
	choices := Choices{Budgets: []string{"cut-link:recovery-point=1m", "recovery-point=2s"}, Holds: []string{"9s"}}
	_, record, err := Drill{Scenario: "site-failover", Choices: choices}.loadSiteScenario(nil)
	must(t, err)
	var got []string
	for _, step := range record.Steps[4:] {
		got = append(got, fmt.Sprint(step.Hold, " ", step.Failover.RecoveryPoint, " ", step.Failover.RecoveryTime))
	}
	if want := []string{"9s 2s 30s", "9s 1m0s 30s", "0s 2s 30s"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestCleanRemovesWhatADeadSiteDrillMade(t *testing.T) {
	t.Setenv("ACKPROOF_CACHE", t.TempDir())
	f := newSites(t)
	sites, err := f.drill.connectSites(t.Context())
	must(t, err)
	defer sites.close()
	id := failover.NewID()
	note, err := leaveNote(id, sites)
	must(t, err)
	_, err = f.standby.admin.CreateTopics(t.Context(), 1, 1, nil, "east."+id+"-1-switchover", failover.NewID())
	must(t, err)
	wantLeft := func(count int) {
		t.Helper()
		if names := f.standby.names(t); len(names) != count {
			t.Fatalf("the standby has %v", names)
		}
	}

	must(t, CleanSites(t.Context(), func(string) {}))
	wantLeft(2)

	// This is a note of version 1, whose owner started at another time than this process did.
	const saved = `{"version":1,"owner":%q,"id":%q,"primary":{"cluster_id":"east","bootstrap":[%q]},
		"standby":{"cluster_id":%q,"bootstrap":[%q]}}`
	owner := strings.Split(note.Owner, "-")
	owner[2] = "1"
	rewrite := func(id, standbyID string) {
		content := fmt.Sprintf(saved, strings.Join(owner, "-"), id,
			f.primary.Bootstrap[0], standbyID, f.standby.Bootstrap[0])
		must(t, os.WriteFile(note.path, []byte(content), 0o600))
	}
	rewrite(id, "another")
	wantError(t, CleanSites(t.Context(), func(string) {}), "now leads to another cluster")
	rewrite(failover.Prefix, "west")
	wantError(t, CleanSites(t.Context(), func(string) {}), "is damaged")
	wantLeft(2)

	rewrite(id, "west")
	must(t, CleanSites(t.Context(), func(string) {}))
	wantLeft(1)
	if notes, _ := os.ReadDir(filepath.Dir(note.path)); len(notes) > 0 {
		t.Errorf("the note is still there")
	}
}
