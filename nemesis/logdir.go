package nemesis

import (
	"fmt"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
)

// oneDisk gives a disk fault's step the key `log-dir`. Without that key, the fault hits every disk of its nodes.
type oneDisk struct {
	LogDir int `yaml:"log-dir" range:"1 8"`
}

func (d oneDisk) conflict(cluster broker.Spec) (string, error) {
	if count := max(1, cluster.LogDirs); d.LogDir > count {
		return "log-dir", fmt.Errorf("a broker has no log directory %d; raise cluster.log-dirs, which is %d",
			d.LogDir, count)
	}
	return "", nil
}

func (d oneDisk) request(op wire.DiskOp) wire.DiskRequest {
	return wire.DiskRequest{Op: op, LogDir: d.LogDir}
}

// of names the disk in a summary.
func (d oneDisk) of(nodes []*broker.Node) string {
	if d.LogDir == 0 {
		return "the disk of " + joinNames(nodes)
	}
	return fmt.Sprintf("the disk of log directory %d of %s", d.LogDir, joinNames(nodes))
}

// inLogDir ends a summary that names no disk.
func (d oneDisk) inLogDir() string {
	if d.LogDir == 0 {
		return ""
	}
	return fmt.Sprintf(" in log directory %d", d.LogDir)
}

// onEachDisk lets the search draw a fault for all of a broker's disks or, where it has several, for any one.
func onEachDisk(harm trait.Harm, onDisk func(oneDisk) Fault) func(trait.Setup) []trait.Choice {
	return func(setup trait.Setup) []trait.Choice {
		all := choices(harm)
		for number := 1; setup.Cluster.LogDirs > 1 && number <= setup.Cluster.LogDirs; number++ {
			all = append(all, trait.Choice{Settings: onDisk(oneDisk{number}), Harm: harm, BrokersOnly: true})
		}
		return all
	}
}
