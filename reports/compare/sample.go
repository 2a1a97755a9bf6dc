package compare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/judge/decision"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports"
)

// sample is one run of one side.
type sample struct {
	reports.Entry
	side, scenario string
	config         map[string]string
	// settings are as they were saved, which tells apart values that the entry masks.
	settings []history.Setting
	// rate is in writes a second. It is nil unless the producers went as fast as they could.
	rate *float64
}

func (s sample) decisionRun() decision.Run {
	r := decision.Run{
		Name: s.Name, Side: s.side, Scenario: s.scenario, Verdict: s.Verdict, Reasons: s.Reasons, Cause: s.Cause,
		Config: s.config, Settings: s.settings, Throughput: s.rate,
	}
	for _, c := range s.Checkpoints {
		r.Checkpoints = append(r.Checkpoints, checkpoint.Checkpoint(c))
	}
	for _, f := range s.Faults {
		r.Failover = judge.Longest(r.Failover, f.Failover)
		r.FullISR = judge.Longest(r.FullISR, f.FullISR)
		r.Outage = judge.Longest(r.Outage, f.Outage)
	}
	// Under a fault, latency only repeats the outage.
	if s.Latency != nil && len(s.Faults) == 0 {
		r.P50, r.P99 = &s.Latency.P50, &s.Latency.P99
	}
	return r
}

// samplesOf returns no samples for a result that is not a comparison's.
func samplesOf(result reports.Result) ([]sample, error) {
	var samples []sample
	// dirByJob has one run directory of each job that the result holds.
	dirByJob := map[string]string{}
	for _, entry := range result.Scenarios {
		if entry.Dir == "" {
			continue
		}
		run, err := history.ReadRun(entry.Dir)
		if err != nil {
			return nil, err
		}
		compared := run.Plan != nil && (run.Plan.Side == decision.Before || run.Plan.Side == decision.After)
		if !compared || len(result.Scenarios) == 1 {
			dirByJob["no comparison"] = entry.Dir
			continue
		}
		dirByJob[run.Plan.Setup] = entry.Dir
		s, err := newSample(entry, run)
		if err != nil {
			return nil, err
		}
		samples = append(samples, s)
	}
	// The decision replaces the job's verdict, so it would hide the verdicts of any other runs.
	if len(samples) > 0 && len(dirByJob) > 1 {
		return nil, &history.InputError{
			File:    text.Listed(slices.Sorted(maps.Values(dirByJob))),
			Problem: "are not runs of one comparison",
			Fix:     "report on a comparison by itself",
		}
	}
	return samples, nil
}

func newSample(entry reports.Entry, run *history.Run) (s sample, err error) {
	s = sample{Entry: entry, side: run.Plan.Side, scenario: run.Plan.Compared, settings: run.Given}
	if len(run.Topics) > 0 {
		s.config = configOf(run)
	}
	if run.Workload.Settings["rate"] == "0" {
		s.rate, err = rateOf(entry.Dir)
	}
	return s, err
}

// configOf returns what was in force in a run: the cluster's settings and shape, and the producer's settings.
func configOf(run *history.Run) map[string]string {
	config := run.Effective()
	config["producer acks"] = run.Workload.Acks
	config["producer idempotence"] = fmt.Sprint(run.Workload.Idempotence)
	for key, value := range run.Workload.Settings {
		config["producer "+key] = value
	}
	var brokers, controllers int
	for _, node := range run.Nodes {
		if node.Broker {
			brokers++
		}
		if node.Controller || node.ZooKeeper {
			controllers++
		}
	}
	config["brokers"] = fmt.Sprint(brokers)
	config["controllers"] = fmt.Sprint(controllers)
	if replicas := run.Topics[0].Replicas; len(replicas) > 0 {
		config["topic partitions"] = fmt.Sprint(len(replicas))
		config["topic replicas"] = fmt.Sprint(len(replicas[0]))
	}
	return config
}

// rateOf counts from the first acknowledgement to the last.
func rateOf(dir string) (*float64, error) {
	h, err := history.Open(dir)
	if err != nil {
		return nil, err
	}
	var acked float64
	var first, last time.Duration
	err = h.Scan(context.Background(), history.Visitor{Send: func(send history.Send) {
		if send.Outcome != history.Acked || send.Sentinel {
			return
		}
		acked++
		if acked == 1 {
			first = send.End
		}
		first, last = min(first, send.End), max(last, send.End)
	}})
	err = errors.Join(err, h.Close())
	if err != nil || last <= first {
		return nil, err
	}
	return new(acked / (last - first).Seconds()), nil
}
