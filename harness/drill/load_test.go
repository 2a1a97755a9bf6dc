package drill

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func drillFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mine.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAHeavyDrillNeedsItsFlag(t *testing.T) {
	const short = "\nsteps: [{fault: stop, for: 5s}]"
	for content, limit := range map[string]string{
		"topic: {partitions: 51}" + short:                                    "50 partitions",
		"workload: {producers: 9, consumers: 8}" + short:                     "16 clients",
		"workload: {rate: 600, size: 2000}" + short:                          "MB written a second",
		"workload: {rate: 500, size: 1000, consumers: 5}" + short:            "MB read a second",
		"steps: [{fault: stop, for: 90m}, {sleep: 31m}]":                     "2 hours",
		"workload: {rate: 500, size: 1000}\nsteps: [{fault: stop, for: 1h}]": "B over all replicas;",
	} {
		d := Drill{Scenario: drillFile(t, content)}
		if _, _, err := d.load(existingSite()); err == nil || !strings.Contains(err.Error(), limit) {
			t.Errorf("%s: got %v, want %q", content, err, limit)
		}
		allowed := existingSite()
		allowed.AllowHeavyLoad = true
		for _, at := range []*site{allowed, nil} {
			if _, _, err := d.load(at); err != nil {
				t.Errorf("%s: refused with the flag, or in a lab: %v", content, err)
			}
		}
	}
}

func TestThePlanStatesTheWholeLoad(t *testing.T) {
	file := drillFile(t, "topic: {partitions: 7}\nworkload: {rate: 200, size: 500, producers: 4, consumers: 3}\n"+
		"steps: [{fault: stop, for: 30s}, {sleep: 1m}, {wait: {acked: 2000}}]")
	plan, err := Drill{Scenario: file}.Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	want := Load{
		Partitions: 7, Replicas: 3, Producers: 4, Consumers: 3, WritesPerSecond: 200, MaxWritesPerSecond: 1000, RecordBytes: 500,
		BytesPerSecond: 100_000, ConsumedPerSecond: 300_000, Seconds: 100, TotalBytes: 10_000_000, StoredBytes: 30_000_000,
	}
	if plan.Load != want {
		t.Errorf("got %+v, want %+v", plan.Load, want)
	}
	for _, phrase := range []string{"7 partitions of 3 replicas", "4 producers", "3 consumers", "1m40s", "10 MB", "30 MB"} {
		if !strings.Contains(strings.Join(plan.Setting, " "), phrase) {
			t.Errorf("no %q in %q", phrase, plan.Setting)
		}
	}
}
