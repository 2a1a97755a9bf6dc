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

// runsIn returns no runs for a result that is not a comparison's.
func runsIn(result reports.Result) ([]decision.Run, error) {
	var runs []decision.Run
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
		r, err := newRun(entry, run)
		if err != nil {
			return nil, err
		}
		runs = append(runs, r)
	}
	// The decision replaces the job's verdict, so it would hide the verdicts of any other runs.
	if len(runs) > 0 && len(dirByJob) > 1 {
		return nil, &history.InputError{
			File:    text.Listed(slices.Sorted(maps.Values(dirByJob))),
			Problem: "are not runs of one comparison",
			Fix:     "report on a comparison by itself",
		}
	}
	return runs, nil
}

func newRun(entry reports.Entry, saved *history.Run) (r decision.Run, err error) {
	r = decision.Run{
		Name: entry.Name, Side: saved.Plan.Side, Scenario: saved.Plan.Compared, Kafka: entry.Kafka,
		Started: entry.Started, Verdict: entry.Verdict, Anomalies: entry.Anomalies, Reasons: entry.Reasons,
		Cause: entry.Cause, Settings: saved.Given,
	}
	for _, c := range entry.Checkpoints {
		r.Checkpoints = append(r.Checkpoints, checkpoint.Checkpoint(c))
	}
	for _, f := range entry.Faults {
		r.Failover = judge.Longest(r.Failover, f.Failover)
		r.FullISR = judge.Longest(r.FullISR, f.FullISR)
		r.Outage = judge.Longest(r.Outage, f.Outage)
	}
	// Under a fault, latency only repeats the outage.
	if entry.Latency != nil && len(entry.Faults) == 0 {
		r.P50, r.P99 = &entry.Latency.P50, &entry.Latency.P99
	}
	if len(saved.Topics) > 0 {
		r.Config = configOf(saved)
	}
	// Throughput says something only if the producers went as fast as they could.
	if saved.Workload.Settings["rate"] == "0" {
		r.Throughput, err = rateOf(entry.Dir)
	}
	return r, err
}

// configOf returns what was in force in a run: the cluster's settings and shape, and the producer's settings.
func configOf(run *history.Run) map[string]string {
	config := run.Effective()
	if run.Workload.Acks != "" { // An application that only consumes has no producer.
		config["producer acks"] = run.Workload.Acks
		config["producer idempotence"] = fmt.Sprint(run.Workload.Idempotence)
	}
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

// rateOf counts from the first acknowledgement to the last. The records that ackproof feeds to an application
// are left out, since their rate is not the application's.
func rateOf(dir string) (*float64, error) {
	h, err := history.Open(dir)
	if err != nil {
		return nil, err
	}
	var acked float64
	var first, last time.Duration
	err = h.Scan(context.Background(), history.Visitor{Send: func(send history.Send) {
		if send.Outcome != history.Acked || send.Sentinel || h.Clients[send.Client].Harness {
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
