package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/nemesis"
)

// Diagnosis is whether one runtime works on this machine, and which of its faults do.
type Diagnosis struct {
	Runtime string       `json:"runtime"`
	Works   bool         `json:"works"`
	Detail  string       `json:"detail"`
	Fix     string       `json:"fix,omitempty"`
	Faults  []FaultTrial `json:"faults,omitempty"`
}

// FaultTrial is the result of testing one kernel facility, with the kinds of fault that need it.
type FaultTrial struct {
	Needs   string   `json:"needs"`
	Kinds   []string `json:"kinds"`
	Works   bool     `json:"works"`
	Problem string   `json:"problem,omitempty"`
	Fix     string   `json:"fix,omitempty"`
}

// Fixes say how to get each runtime.
var Fixes = map[string]string{
	"docker": "start Docker (Engine or Desktop), " +
		"or point DOCKER_HOST or a Docker context at an engine that you may use",
	"namespace": "on Linux, install Java 17 or later and Maven, and run ackproof with sudo",
}

// Diagnose starts Kafka on the runtime, and tries each kernel facility that faults use.
func (r *Runner) Diagnose(ctx context.Context, kafka dist.Source) Diagnosis {
	failed := func(err error) Diagnosis {
		detail := strings.TrimPrefix(withoutCannotRun(err), r.Runtime+" runtime: ")
		return Diagnosis{Runtime: r.Runtime, Detail: detail, Fix: Fixes[r.Runtime]}
	}
	lab, err := r.testbed().OpenLab(ctx, r.Runtime, kafka, "")
	if err != nil {
		return failed(err)
	}
	spec := broker.DefaultSpec()
	spec.Brokers = 1
	spec.Combined = dist.AtLeast(lab.Version(), dist.FirstKRaft)
	spec.ZooKeeper = !spec.Combined
	cluster := lab.NewCluster(spec, broker.Discard{})
	if err := startLabCluster(ctx, lab, cluster, r.Progress); err != nil {
		return failed(errors.Join(err, cluster.Close()))
	}
	diagnosis := Diagnosis{Runtime: r.Runtime, Works: true, Detail: fmt.Sprintf("Kafka %s starts", lab.Version())}
	if cluster.Connection().ViaAgent {
		diagnosis.Detail += "; clients dial through an agent"
	}
	r.Progress.Doing("trying the faults", nil)
	diagnosis.Faults = tryFacilities(ctx, lab, cluster.Nodes()[0])
	if err := cluster.Close(); err != nil {
		return failed(err)
	}
	return diagnosis
}

// tryFacilities tries each facility once, and lists the kinds of fault that need it.
func tryFacilities(ctx context.Context, lab testbed.Lab, node *broker.Node) []FaultTrial {
	var results []FaultTrial
	var tried []*nemesis.Facility
	for _, kind := range nemesis.Kinds() {
		if kind.Needs == nemesis.Byteman { // Only a run with failpoints fetches it.
			continue
		}
		if !slices.Contains(tried, kind.Needs) {
			tried = append(tried, kind.Needs)
			results = append(results, tryFacility(ctx, lab, node, kind.Needs))
		}
		result := &results[slices.Index(tried, kind.Needs)]
		result.Kinds = append(result.Kinds, kind.Name)
	}
	return results
}

// tryFacility takes nil for the faults that need nothing of the kernel.
func tryFacility(ctx context.Context, lab testbed.Lab, node *broker.Node, facility *nemesis.Facility) FaultTrial {
	var err error
	switch facility {
	case nil:
		facility = &nemesis.Facility{Name: "signals and requests", Fix: "report this as a bug"}
		err = pauseAndResume(ctx, node)
	case nemesis.Disks:
		err = lab.WithBareNodes(ctx, broker.Spec{Brokers: 1, Disks: true}, func(nodes []*broker.Node) error {
			return errors.Join(facility.Try(ctx, nodes[0]), nemesis.TryPowerLoss(ctx, nodes[0]))
		})
	default:
		err = facility.Try(ctx, node)
	}
	if err != nil {
		return FaultTrial{Needs: facility.Name, Problem: err.Error(), Fix: facility.Fix}
	}
	return FaultTrial{Needs: facility.Name, Works: true}
}

func pauseAndResume(ctx context.Context, node *broker.Node) error {
	resume, err := node.Pause(ctx)
	if err != nil {
		return err
	}
	return resume(ctx)
}
