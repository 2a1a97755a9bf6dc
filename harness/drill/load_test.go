package drill

import "testing"

func TestAHeavyDrillNeedsItsFlag(t *testing.T) {
	const short = "\nsteps: [{fault: stop, for: 5s}]"
	for content, limit := range map[string]string{
		"topic: {partitions: 51}" + short:                                    "50 partitions",
		"workload: {producers: 9, consumers: 8}" + short:                     "16 clients",
		"workload: {rate: 600, size: 2000}" + short:                          "MB written a second",
		"workload: {rate: 1000, size: 1100}" + short:                         "MB written a second",
		"workload: {rate: 500, size: 1000, consumers: 5}" + short:            "MB read a second",
		"steps: [{fault: stop, for: 90m}, {sleep: 31m}]":                     "2 hours",
		"workload: {rate: 500, size: 1000}\nsteps: [{fault: stop, for: 1h}]": "B over all replicas;",
	} {
		d := Drill{Scenario: drillFile(t, content)}
		_, _, err := d.loadScenario(threeNodes())
		wantError(t, err, limit)

		allowed := threeNodes()
		allowed.AllowHeavyLoad = true
		for _, existing := range []*existingCluster{allowed, nil} {
			if _, _, err := d.loadScenario(existing); err != nil {
				t.Errorf("%s: refused with the flag, or in a lab: %v", content, err)
			}
		}
	}
}

func TestThePlanStatesTheWholeLoad(t *testing.T) {
	file := drillFile(t, "topic: {partitions: 7}\nworkload: {rate: 200, size: 500, producers: 4, consumers: 3}\n"+
		"steps: [{fault: stop, for: 30s}, {sleep: 1m}, {wait: {acked: 2000}}]")
	plan, err := Drill{Scenario: file}.Plan(t.Context())
	must(t, err)
	want := Load{
		Partitions: 7, Replicas: 3, Producers: 4, Consumers: 3,
		WritesPerSecond: 200, MaxWritesPerSecond: 1000, RecordBytes: 500,
		BytesPerSecond: 100_000, ConsumedPerSecond: 300_000,
		Seconds: 100, TotalBytes: 10_000_000, StoredBytes: 30_000_000,
	}
	if plan.Load != want {
		t.Errorf("got %+v, want %+v", plan.Load, want)
	}
	wantText(t, plan.Setting, "7 partitions of 3 replicas", "4 producers", "3 consumers", "1m40s", "10 MB", "30 MB")
}

func TestThePlanStatesTheRateThatIsSent(t *testing.T) {
	for asked, want := range map[string]struct {
		rate   int
		phrase string
	}{
		"800":  {800, "Write 800 records"},
		"1000": {800, "The scenario's rate of 1,000 is lowered"},
		// Only a lab takes these two, and it has no limit for them.
		"5000": {5000, "Write 5,000 records"},
		"0":    {0, "as fast as"},
	} {
		file := drillFile(t, "workload: {size: 100, rate: "+asked+"}\nsteps: [{fault: stop, for: 10s}]")
		plan, err := Drill{Scenario: file}.Plan(t.Context())
		must(t, err)
		wantText(t, plan.Setting, want.phrase)
		if plan.Load.WritesPerSecond != want.rate || plan.Load.TotalBytes != int64(want.rate)*100*10 {
			t.Errorf("at a rate of %s it plans %+v", asked, plan.Load)
		}
	}
}
