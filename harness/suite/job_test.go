package suite

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
)

type silent struct{}

func (silent) Doing(string, func() string) {}
func (silent) Note(string)                 {}

func named(t *testing.T, names ...string) (scenarios []*scenario.Scenario) {
	t.Helper()
	for _, name := range names {
		s, err := scenario.Parse("x.yaml", []byte("name: '"+name+"'\nsteps: [{sleep: 1s}]"), scenario.Overrides{})
		if err != nil {
			t.Fatal(err)
		}
		scenarios = append(scenarios, s)
	}
	return scenarios
}

func slotsOf(job Job) (names, dirs []string) {
	for _, u := range job.plan() {
		for _, slot := range u.slots {
			names, dirs = append(names, slot.Name), append(dirs, slot.Dir)
		}
	}
	return names, dirs
}

func TestShardsCoverEachRunOnce(t *testing.T) {
	for _, suite := range Names() {
		members, _ := Members(suite)
		job := Job{Shard: 1, Shards: 1, Repeat: 2}
		for _, name := range members {
			s, err := scenario.Load(name, scenario.Overrides{})
			if err != nil {
				t.Fatal(err)
			}
			job.Scenarios = append(job.Scenarios, s)
		}
		whole, _ := slotsOf(job)
		var sharded []string
		for job.Shard, job.Shards = 1, 3; job.Shard <= 3; job.Shard++ {
			names, _ := slotsOf(job)
			if sharded = append(sharded, names...); !slices.Equal(job.plan()[0].slots[0].Plan.Entries, whole) {
				t.Errorf("%s: shard %d has another plan", suite, job.Shard)
			}
		}
		if !slices.Equal(slices.Sorted(slices.Values(sharded)), slices.Sorted(slices.Values(whole))) {
			t.Errorf("%s: the shards run %v, want %v", suite, sharded, whole)
		}
	}
}

func TestNamesStayInsideTheOutputDirectory(t *testing.T) {
	names, dirs := slotsOf(Job{Scenarios: named(t, "../../etc", "A b", "a.b", "a.b", "日本", "earlier"), Shard: 1, Shards: 1, Repeat: 1, Out: "out"})
	if want := []string{"out/etc", "out/a-b", "out/a-b-2", "out/a-b-3", "out/scenario", "out/earlier-2"}; !slices.Equal(dirs, want) {
		t.Errorf("got %v, want %v", dirs, want)
	}
	if names[0] != "../../etc" || names[3] != "a.b-2" {
		t.Errorf("got %v", names)
	}
}

func TestEarlierResultsAreKept(t *testing.T) {
	out := t.TempDir()
	put := func(path string) {
		if path = filepath.Join(out, path); os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, nil, 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	job := Job{Scenarios: named(t, "mine"), Shard: 1, Shards: 1, Repeat: 1, Out: out}
	for _, path := range []string{"result.json", "other/run.json", "notes.txt", "mine/thesis.tex"} {
		put(path)
	}
	if MakeRoom(out, nil, dirsOf(job.plan()), silent{}) == nil || !exists(filepath.Join(out, "result.json")) {
		t.Fatal("a folder that is not a run did not stop the job before anything moved")
	}
	put("mine/run.json")
	if err := MakeRoom(out, nil, dirsOf(job.plan()), silent{}); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{"notes.txt": true, "earlier/1/result.json": true, "earlier/1/mine/thesis.tex": true, "earlier/1/other": true, "mine": false} {
		if exists(filepath.Join(out, path)) != want {
			t.Errorf("%s exists: %t", path, !want)
		}
	}
}

func TestOnlyShardsOfOneJobShareASetup(t *testing.T) {
	setup := func(shard int, overrides scenario.Overrides) string {
		s, err := scenario.Load("retry-duplicates", overrides)
		if err != nil {
			t.Fatal(err)
		}
		return Job{Scenarios: []*scenario.Scenario{s}, Repeat: 2, Shard: shard, Shards: 2, Seed: int64(shard)}.plan()[0].slots[0].Plan.Setup
	}
	first := setup(1, scenario.Overrides{})
	if setup(2, scenario.Overrides{}) != first {
		t.Error("two shards of one job differ")
	}
	for _, other := range []scenario.Overrides{{Kafka: dist.Source{Version: "3.9.2"}}, {Acks: "1"}, {MinISR: 1}, {Timed: true}} {
		if setup(2, other) == first {
			t.Errorf("%+v is taken for the same job", other)
		}
	}
}

func TestWhatWasFoundStandsWhenAJobCannotGoOn(t *testing.T) {
	job := Job{Scenarios: named(t, "a", "b"), Repeat: 1, Shard: 1, Shards: 1, Out: t.TempDir()}
	job.Unfit = map[*scenario.Scenario]string{job.Scenarios[0]: "it needs no cluster", job.Scenarios[1]: "nor does this"}
	result, err := job.Run(t.Context(), blocking{filepath.Join(job.Out, "b")})
	if err != nil || len(result.Scenarios) != 2 || result.Scenarios[0].Missing || !result.Scenarios[1].Missing {
		t.Errorf("got %+v, %v", result, err)
	}
}

// blocking puts a file where a run's directory is to be, once the job has begun.
type blocking struct{ dir string }

func (blocking) Doing(string, func() string) {}
func (b blocking) Note(string)               { _ = os.WriteFile(b.dir, nil, 0o600) }
