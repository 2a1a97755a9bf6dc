package nemesis

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
)

var diskStallKind = Kind{
	Name:   "disk-stall",
	New:    func() Fault { return &diskStall{aim: aimAt("leader")} },
	Needs:  Disks,
	Traits: trait.Set{Search: trait.Search{Weight: 2, Choices: onEachDisk(trait.Harmless, newDiskStall)}},
}

// diskStall makes every write to the disk wait until it heals.
type diskStall struct {
	aim     `yaml:",inline"`
	oneDisk `yaml:",inline"`
}

func newDiskStall(disk oneDisk) Fault { return &diskStall{oneDisk: disk} }

func (f *diskStall) inject(ctx context.Context, env *Env) (injected, error) {
	return env.stallDisks(ctx, f.Target, f.oneDisk, wire.Stall{}, "freeze", 100*time.Millisecond)
}

var diskSlowKind = Kind{
	Name: "disk-slow",
	New: func() Fault {
		return &diskSlow{aim: aimAt("leader"), Stall: 300 * time.Millisecond, Every: 500 * time.Millisecond}
	},
	Needs:  Disks,
	Traits: trait.Set{Search: trait.Search{Weight: 1, Choices: onAnyCluster(trait.Harmless)}},
}

// diskSlow stalls the disk again and again.
type diskSlow struct {
	aim     `yaml:",inline"`
	oneDisk `yaml:",inline"`
	Stall   time.Duration `yaml:"stall" range:"10ms 1m"`
	Every   time.Duration `yaml:"every" range:"20ms 10m"`
}

func (f *diskSlow) conflict(cluster broker.Spec) (string, error) {
	if f.Every <= f.Stall {
		const problem = "every (%s) must be longer than stall (%s); for one long stall use disk-stall"
		return "every", fmt.Errorf(problem, f.Every, f.Stall)
	}
	return f.oneDisk.conflict(cluster)
}

func (f *diskSlow) inject(ctx context.Context, env *Env) (injected, error) {
	verb := fmt.Sprintf("freeze for %s in every %s", f.Stall, f.Every)
	return env.stallDisks(ctx, f.Target, f.oneDisk, wire.Stall{For: f.Stall, Every: f.Every}, verb, f.Stall/2)
}

// stallDisks is proven once a test write has waited for minWait.
func (e *Env) stallDisks(
	ctx context.Context, targets Targets, disk oneDisk, stall wire.Stall, verb string, minWait time.Duration,
) (injected, error) {
	nodes, err := e.resolve(ctx, targets)
	if err != nil {
		return injected{}, err
	}
	freeze := newLease(sameOn(nodes, wire.Fault{Stall: &stall, LogDir: disk.LogDir}))
	blocked := blockedThreads{most: map[int32]int{}}
	writeWaited := func(ctx context.Context, n *broker.Node, measured wire.Evidence) (string, error) {
		if measured.Held < minWait {
			return "", errors.New("a trial write did not wait")
		}
		waited := fmt.Sprintf("kept a trial write waiting for %s", measured.Held.Round(time.Millisecond))
		if measured.Stalls > 1 {
			return fmt.Sprintf("%s, in %d stalls", waited, measured.Stalls), nil
		}
		threads, _ := n.Threads(ctx) // A process that is down adds nothing to the count.
		return waited + blocked.describe(n.ID, threads.Blocked), nil
	}
	return injected{
		nodes:   nodes,
		summary: verb + " " + disk.of(nodes),
		effects: []history.Effect{history.StallsDisk},
		prove:   freeze.eachShows(writeWaited),
		undo:    freeze.undo,
		healed:  writable(nodes),
	}, freeze.apply(ctx)
}

// blockedThreads keeps the highest count of each node. The proof is taken again when the fault is healed,
// and by then another fault may have killed the process whose threads were blocked.
type blockedThreads struct {
	mu   sync.Mutex
	most map[int32]int
}

// describe adds a count, and returns the end of the proof's sentence. That is empty if no blocked thread was seen.
func (b *blockedThreads) describe(node int32, count int) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.most[node] = max(b.most[node], count)
	if b.most[node] == 0 {
		return ""
	}
	return fmt.Sprintf(", with %d of Kafka's threads blocked", b.most[node])
}

// writable is evidence that each node's disk takes a test write.
func writable(nodes []*broker.Node) evidence {
	return func(ctx context.Context) (string, error) {
		return onEach(nodes, func(n *broker.Node) (string, error) {
			report, err := n.Disk(ctx, wire.DiskRequest{Op: wire.Try})
			if err == nil && report.WriteError != "" {
				err = errors.New("a trial write fails: " + report.WriteError)
			}
			return "takes writes again", err
		})
	}
}
