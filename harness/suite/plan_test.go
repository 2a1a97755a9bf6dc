package suite

import (
	"slices"
	"testing"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
)

func mustLoad(t *testing.T, name string, overrides scenario.Overrides) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Load(name, overrides)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestShardsCoverEachRunOnce(t *testing.T) {
	for _, suite := range Names() {
		members, err := Members(suite)
		if err != nil {
			t.Fatal(err)
		}
		job := Job{Shard: 1, Shards: 1, Repeat: 2}
		for _, name := range members {
			job.Scenarios = append(job.Scenarios, mustLoad(t, name, scenario.Overrides{}))
		}
		whole, _ := namesAndDirs(job.plan())
		var sharded []string
		job.Shards = 3
		for job.Shard = 1; job.Shard <= job.Shards; job.Shard++ {
			runs := job.plan()
			names, _ := namesAndDirs(runs)
			sharded = append(sharded, names...)
			if !slices.Equal(runs[0].slots[0].Plan.Entries, whole) {
				t.Errorf("%s: shard %d has another plan", suite, job.Shard)
			}
		}
		slices.Sort(sharded)
		slices.Sort(whole)
		if !slices.Equal(sharded, whole) {
			t.Errorf("%s: the shards run %v, want %v", suite, sharded, whole)
		}
	}
}

func TestNamesStayInsideTheOutputDirectory(t *testing.T) {
	job := newJob(t, "../../etc", "A b", "a.b", "a.b", "日本", "earlier")
	job.Out = "out"
	names, dirs := namesAndDirs(job.plan())
	want := []string{"out/etc", "out/a-b", "out/a-b-2", "out/a-b-3", "out/scenario", "out/earlier-2"}
	if !slices.Equal(dirs, want) {
		t.Errorf("got %v, want %v", dirs, want)
	}
	if names[0] != "../../etc" || names[3] != "a.b-2" {
		t.Errorf("got %v", names)
	}
}

func TestOnlyShardsOfOneJobShareASetup(t *testing.T) {
	setup := func(shard int, overrides scenario.Overrides) string {
		job := Job{Repeat: 2, Shard: shard, Shards: 2, Seed: int64(shard)}
		job.Scenarios = append(job.Scenarios, mustLoad(t, "retry-duplicates", overrides))
		return job.plan()[0].slots[0].Plan.Setup
	}
	first := setup(1, scenario.Overrides{})
	if setup(2, scenario.Overrides{}) != first {
		t.Error("two shards of one job differ")
	}
	others := []scenario.Overrides{{Kafka: dist.Source{Version: "3.9.2"}}, {Acks: "1"}, {MinISR: 1}, {Timed: true}}
	for _, other := range others {
		if setup(2, other) == first {
			t.Errorf("%+v is taken for the same job", other)
		}
	}
}

func TestNoShardOfAComparisonSharesAClusterBetweenSidesOrRepeats(t *testing.T) {
	job := newJob(t, "one", "two")
	job.After, job.Repeat = job.Scenarios, 3
	for job.Shards = 1; job.Shards <= 3; job.Shards++ {
		for job.Shard = 1; job.Shard <= job.Shards; job.Shard++ {
			runs := job.plan()
			for i, run := range runs[1:] {
				if (run.side != runs[i].side || run.repeat != runs[i].repeat) && !run.needsNewCluster {
					t.Errorf("shard %d/%d: %s may reuse a cluster", job.Shard, job.Shards, run.slots[0].Name)
				}
			}
		}
	}
}
