package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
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

// FaultTrial is the result of trying what some faults have in common.
type FaultTrial struct {
	Needs   string   `json:"needs"`
	Kinds   []string `json:"kinds"`
	Works   bool     `json:"works"`
	Problem string   `json:"problem,omitempty"`
	Fix     string   `json:"fix,omitempty"`
}

// Fixes say how to get each runtime.
var Fixes = map[string]string{
	"docker":    "start Docker (Engine or Desktop), or point DOCKER_HOST or a Docker context at an engine that you may use",
	"namespace": "on Linux, install Java 17 or later and Maven, and run ackproof with sudo",
}

// Diagnose starts Kafka on the runtime, and tries each kernel facility that faults use.
func Diagnose(ctx context.Context, where Where, progress Progress) Diagnosis {
	failed := func(err error) Diagnosis {
		detail := strings.TrimPrefix(strings.TrimPrefix(err.Error(), ErrCannotRun.Error()+": "), where.Runtime+" runtime: ")
		return Diagnosis{Runtime: where.Runtime, Detail: detail, Fix: Fixes[where.Runtime]}
	}
	lab, err := where.open(ctx, "", progress)
	if err != nil {
		return failed(err)
	}
	spec := broker.DefaultSpec()
	spec.Brokers, spec.Combined = 1, dist.AtLeast(lab.Version(), dist.FirstKRaft)
	spec.ZooKeeper = !spec.Combined
	cluster := lab.NewCluster(spec, broker.Discard{})
	if err := start(ctx, lab, cluster, progress); err != nil {
		return failed(errors.Join(err, cluster.Close()))
	}
	diagnosis := Diagnosis{Runtime: where.Runtime, Works: true, Detail: fmt.Sprintf("Kafka %s starts", lab.Version())}
	if cluster.ViaAgent() {
		diagnosis.Detail += "; clients dial through an agent"
	}
	progress.Doing("trying the faults", nil)
	var tried []*nemesis.Facility
	for _, kind := range nemesis.Kinds() {
		i := slices.Index(tried, kind.Needs)
		if i < 0 {
			i, tried = len(tried), append(tried, kind.Needs)
			diagnosis.Faults = append(diagnosis.Faults, try(ctx, lab, cluster, kind.Needs))
		}
		diagnosis.Faults[i].Kinds = append(diagnosis.Faults[i].Kinds, kind.Name)
	}
	if err := cluster.Close(); err != nil {
		return failed(err)
	}
	return diagnosis
}

func try(ctx context.Context, lab *broker.Lab, cluster *broker.Cluster, facility *nemesis.Facility) FaultTrial {
	var err error
	switch facility {
	case nil:
		facility = &nemesis.Facility{Name: "signals and requests", Fix: "report this as a bug"}
		var resume func(context.Context) error
		if resume, err = cluster.Nodes()[0].Pause(ctx); err == nil {
			err = resume(ctx)
		}
	case nemesis.Disks:
		err = lab.WithBareNodes(ctx, broker.Spec{Brokers: 1, Disks: true}, func(nodes []*broker.Node) error {
			return errors.Join(facility.Try(ctx, nodes[0]), nemesis.TryPowerLoss(ctx, nodes[0]))
		})
	default:
		err = facility.Try(ctx, cluster.Nodes()[0])
	}
	if err != nil {
		return FaultTrial{Needs: facility.Name, Problem: err.Error(), Fix: facility.Fix}
	}
	return FaultTrial{Needs: facility.Name, Works: true}
}
