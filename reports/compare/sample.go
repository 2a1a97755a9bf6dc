package compare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports"
)

// sample is one run of one side.
type sample struct {
	reports.Entry
	side, scenario string
	config         map[string]string
	given          []history.Given // as they were saved, which tells apart values that the entry masks
	rate           *float64        // writes a second, if the producers went as fast as they could
}

type measure struct {
	name, unit   string
	floor        float64 // a smaller difference is never a regression
	moreIsBetter bool
	of           func(sample) *float64
}

var measures = []measure{
	{"failover", "s", 1, false, func(s sample) *float64 { return s.longest(func(f reports.Fault) *float64 { return f.Failover }) }},
	{"time to a full ISR", "s", 5, false, func(s sample) *float64 { return s.longest(func(f reports.Fault) *float64 { return f.FullISR }) }},
	// A client notices a failover a time-out or a metadata refresh sooner or later, by chance.
	{"client outage", "s", 5, false, func(s sample) *float64 { return s.longest(func(f reports.Fault) *float64 { return f.Outage }) }},
	{"throughput", "writes/s", 0, true, func(s sample) *float64 { return s.rate }},
	// Under a fault, latency only repeats the outage.
	{"median latency", "ms", 20, false, func(s sample) *float64 { return s.calmLatency(func(l *reports.Latency) *float64 { return &l.P50 }) }},
	{"p99 latency", "ms", 250, false, func(s sample) *float64 { return s.calmLatency(func(l *reports.Latency) *float64 { return &l.P99 }) }},
}

func (s sample) longest(of func(reports.Fault) *float64) (longest *float64) {
	for _, fault := range s.Faults {
		if value := of(fault); value != nil && (longest == nil || *value > *longest) {
			longest = value
		}
	}
	return longest
}

func (s sample) calmLatency(of func(*reports.Latency) *float64) *float64 {
	if s.Latency == nil || len(s.Faults) > 0 {
		return nil
	}
	return of(s.Latency)
}

func (s sample) blame(reason string) string {
	if s.Cause == nil {
		return reason
	}
	return reason + " " + s.Cause.Text
}

func samplesOf(result reports.Result) (samples []sample, err error) {
	jobs := map[string]string{} // a run of each
	for _, entry := range result.Scenarios {
		if entry.Dir == "" {
			continue
		}
		run, err := history.ReadRun(entry.Dir)
		if err != nil {
			return nil, err
		}
		if run.Plan == nil || run.Plan.Side != "before" && run.Plan.Side != "after" || len(result.Scenarios) == 1 {
			jobs["no comparison"] = entry.Dir
			continue
		}
		jobs[run.Plan.Setup] = entry.Dir
		s := sample{Entry: entry, side: run.Plan.Side, scenario: run.Plan.Compared, given: run.Given}
		if len(run.Topics) > 0 {
			s.config = configOf(run)
		}
		if run.Workload.Settings["rate"] == "0" {
			if s.rate, err = rateOf(entry.Dir); err != nil {
				return nil, err
			}
		}
		samples = append(samples, s)
	}
	if len(samples) > 0 && len(jobs) > 1 { // the decision would stand in for the other runs' verdicts
		return nil, &history.InputError{File: text.Listed(slices.Sorted(maps.Values(jobs))), Problem: "are not runs of one comparison", Fix: "report on a comparison by itself"}
	}
	return samples, nil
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
		if acked++; acked == 1 {
			first = send.End
		}
		first, last = min(first, send.End), max(last, send.End)
	}})
	if err = errors.Join(err, h.Close()); err != nil || last <= first {
		return nil, err
	}
	return new(acked / (last - first).Seconds()), nil
}
