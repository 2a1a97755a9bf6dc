package reports

import "github.com/ackproof/ackproof/reports/internal/trend"

// The trend's public types were released in this package, so they are converted to and from those of package trend.

func publicScenario(s trend.Scenario) ScenarioTrend {
	series := func(s trend.Series) Series { return Series{s.Setup, convert(s.Nights, publicNight)} }
	return ScenarioTrend{
		s.Name, convert(s.Series, series), convert(s.Setbacks, publicSetback), convert(s.Drills, publicDrillTrend),
	}
}

func (s ScenarioTrend) internal() trend.Scenario {
	series := func(s Series) trend.Series {
		return trend.Series{Setup: s.Setup, Nights: convert(s.Nights, Night.internal)}
	}
	return trend.Scenario{
		Name:     s.Name,
		Series:   convert(s.Series, series),
		Setbacks: convert(s.Setbacks, Setback.internal),
		Drills:   convert(s.Drills, DrillTrend.internal),
	}
}

func publicNight(n trend.Night) Night {
	return Night{n.File, n.Started, n.Tool, n.Verdict, n.Runs, n.Summary, n.Recovery, n.Search}
}

func (n Night) internal() trend.Night {
	return trend.Night{
		File: n.File, Started: n.Started, Tool: n.Tool, Verdict: n.Verdict, Runs: n.Runs, Summary: n.Summary,
		Recovery: n.Recovery, Search: n.search,
	}
}

func publicChange(c trend.Change) Change { return Change(c) }

func (c Change) internal() trend.Change { return trend.Change(c) }

func publicSetback(s trend.Setback) Setback {
	lastGood := convertOptional(s.LastGood, publicNight)
	return Setback{publicNight(s.FirstBad), lastGood, convert(s.Changes, publicChange), s.PassedAgain}
}

func (s Setback) internal() trend.Setback {
	return trend.Setback{
		FirstBad:    s.FirstBad.internal(),
		LastGood:    convertOptional(s.LastGood, Night.internal),
		Changes:     convert(s.Changes, Change.internal),
		PassedAgain: s.PassedAgain,
	}
}

func publicDrillTrend(d trend.Drill) DrillTrend {
	return DrillTrend{
		d.Mode, d.ClusterID, convertOptional(d.Previous, publicNight), publicNight(d.Latest),
		convert(d.Changes, publicChange), convert(d.Checkpoints, publicCheckpointTrend),
	}
}

func (d DrillTrend) internal() trend.Drill {
	return trend.Drill{
		Mode: d.Mode, ClusterID: d.ClusterID,
		Previous:    convertOptional(d.Previous, Night.internal),
		Latest:      d.Latest.internal(),
		Changes:     convert(d.Changes, Change.internal),
		Checkpoints: convert(d.Checkpoints, CheckpointTrend.internal),
	}
}

func publicCheckpointTrend(c trend.Checkpoint) CheckpointTrend {
	previous, latest := convertOptional(c.Previous, publicCheckpoint), convertOptional(c.Latest, publicCheckpoint)
	return CheckpointTrend{c.Name, c.Step, previous, latest, c.Change, c.Unlike}
}

func (c CheckpointTrend) internal() trend.Checkpoint {
	return trend.Checkpoint{
		Name: c.Name, Step: c.Step, Change: c.Change, Unlike: c.Unlike,
		Previous: convertOptional(c.Previous, Checkpoint.internal),
		Latest:   convertOptional(c.Latest, Checkpoint.internal),
	}
}
