package reports

import (
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/judge/trend"
	"github.com/ackproof/ackproof/internal/text"
	render "github.com/ackproof/ackproof/reports/internal/trend"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// trendFile takes from a result file what the trend needs to judge it.
func trendFile(f render.File) trend.File {
	file := trend.File{Name: f.Name, Runs: convert(f.Runs, trendRun)}
	if f.Search != nil {
		summary := f.Tally() + ", " + text.Counted(f.States, "state")
		file.Search = &trend.Night{Tool: f.Tools(), Summary: summary, Started: f.Started().UTC(), Verdict: f.Verdict}
	}
	return file
}

func trendRun(r view.Run) trend.Run {
	return trend.Run{
		Name: r.Name, RepeatOf: r.RepeatOf, Tool: r.Tool, Summary: r.Gist(), Started: r.Started, Verdict: r.Verdict,
		Ran: r.Ran, Outage: r.Outage, OutageUntilHealed: r.OutageUntilHealed(),
		Faults: convert(r.Faults, func(f view.Fault) trend.Recovery { return trend.Recovery(f.Recovery) }),
		Drill:  r.Drill, Checkpoints: r.Checkpoints,
		Versions: r.Versions(), Runtime: r.Runtime, Fingerprint: r.Fingerprint,
		LabSettings: r.LabSettings, Effective: r.Effective, UserSettings: r.UserSettings,
	}
}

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
	return Night{n.File, n.Started, n.Tool, n.Verdict, n.Runs, n.Summary, Recovery(n.Recovery), n.Search}
}

func (n Night) internal() trend.Night {
	return trend.Night{
		File: n.File, Started: n.Started, Tool: n.Tool, Verdict: n.Verdict, Runs: n.Runs, Summary: n.Summary,
		Recovery: trend.Recovery(n.Recovery), Search: n.search,
	}
}

func publicChange(c history.Change) Change { return Change{c.Key, c.Before, c.After} }

func (c Change) internal() history.Change {
	return history.Change{Key: c.What, Before: c.From, After: c.To}
}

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
		convert(d.Changes, publicChange), convert(d.Checkpoints, publicCheckpointTrend), d.Months,
	}
}

func (d DrillTrend) internal() trend.Drill {
	return trend.Drill{
		Mode: d.Mode, ClusterID: d.ClusterID,
		Previous:    convertOptional(d.Previous, Night.internal),
		Latest:      d.Latest.internal(),
		Changes:     convert(d.Changes, Change.internal),
		Checkpoints: convert(d.Checkpoints, CheckpointTrend.internal),
		Months:      d.Months,
	}
}

func publicCheckpointTrend(c trend.Checkpoint) CheckpointTrend {
	return CheckpointTrend{c.Name, c.Step, (*Checkpoint)(c.Previous), (*Checkpoint)(c.Latest), c.Change, c.Unlike}
}

func (c CheckpointTrend) internal() trend.Checkpoint {
	return trend.Checkpoint{
		Name: c.Name, Step: c.Step, Change: c.Change, Unlike: c.Unlike,
		Previous: (*checkpoint.Checkpoint)(c.Previous), Latest: (*checkpoint.Checkpoint)(c.Latest),
	}
}
