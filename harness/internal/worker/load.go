package worker

import (
	"fmt"
	"runtime"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/text"
)

// docs/performance.md has the measurements behind these limits.
const (
	nodesPerCore  = 7
	memoryPerNode = 400 << 20
)

// machine is what the labs have to share.
type machine struct {
	cores int
	// freeMemory is in bytes, and zero if it is unknown.
	freeMemory uint64
}

func thisMachine() machine {
	m := machine{cores: runtime.GOMAXPROCS(0)} // Unlike NumCPU, this heeds a container's limit.
	if memory, err := mem.VirtualMemory(); err == nil {
		m.freeMemory = memory.Available
	}
	return m
}

// carries returns how many labs of that many nodes can run at once. It is at least one.
func (m machine) carries(nodes int) int {
	labs := min(m.cores, m.cores*nodesPerCore/nodes)
	if m.freeMemory > 0 {
		labs = min(labs, int(m.freeMemory/memoryPerNode)/nodes)
	}
	return max(labs, 1)
}

// WarnIfOverloaded says, once, if this machine cannot carry a cluster of that shape for each worker.
func (p *Pool) WarnIfOverloaded(spec broker.Spec) {
	if p.warned || len(p.workers) == 1 {
		return
	}
	m, nodes := thisMachine(), len(spec.Nodes())
	if len(p.workers) <= m.carries(nodes) {
		return
	}
	p.warned = true
	p.progress.Note(fmt.Sprintf(
		"warning: %s and %.0f GiB of free memory cannot carry %d labs of %s, so runs may be inconclusive; "+
			"use --parallel %d",
		text.Counted(m.cores, "core"), float64(m.freeMemory)/(1<<30), len(p.workers), text.Counted(nodes, "node"),
		m.carries(nodes)))
}
