package nemesis

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// diskStall makes every write to the disk wait until it heals.
type diskStall struct {
	aim `yaml:",inline"`
}

func (f *diskStall) inject(ctx context.Context, env *Env) (injected, error) {
	return env.stall(ctx, f.Target, wire.Stall{}, "freeze the disk of", 100*time.Millisecond)
}

// diskSlow stalls the disk again and again.
type diskSlow struct {
	aim   `yaml:",inline"`
	Stall time.Duration `yaml:"stall" range:"10ms 1m"`
	Every time.Duration `yaml:"every" range:"20ms 10m"`
}

func (f *diskSlow) conflict(broker.Spec) (string, error) {
	if f.Every <= f.Stall {
		return "every", fmt.Errorf("every (%s) must be longer than stall (%s); for one long stall use disk-stall", f.Every, f.Stall)
	}
	return "", nil
}

func (f *diskSlow) inject(ctx context.Context, env *Env) (injected, error) {
	what := fmt.Sprintf("freeze for %s in every %s the disk of", f.Stall, f.Every)
	return env.stall(ctx, f.Target, wire.Stall{For: f.Stall, Every: f.Every}, what, f.Stall/2)
}

func (e *Env) stall(ctx context.Context, targets Targets, stall wire.Stall, what string, proofNeeds time.Duration) (injected, error) {
	nodes, err := e.resolve(ctx, targets)
	if err != nil {
		return injected{}, err
	}
	frozen, err := e.lease(ctx, sameOn(nodes, wire.Fault{Stall: &stall}))
	blocked := blockedThreads{most: map[int32]int{}}
	return injected{
		nodes: nodes, summary: what + " " + list(nodes), effects: []history.Effect{history.StallsDisk},
		undo: frozen.undo, healed: writable(nodes),
		prove: frozen.eachShows(func(ctx context.Context, n *broker.Node, measured wire.Evidence) (string, error) {
			if measured.Held < proofNeeds {
				return "", errors.New("a trial write did not wait")
			}
			text := fmt.Sprintf("kept a trial write waiting for %s", measured.Held.Round(time.Millisecond))
			if measured.Stalls > 1 {
				return fmt.Sprintf("%s, in %d stalls", text, measured.Stalls), nil
			}
			threads, _ := n.Threads(ctx) // a process that is down adds nothing to the count
			return text + blocked.describe(n.ID, threads.Blocked), nil
		}),
	}, err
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

func writable(nodes []*broker.Node) evidence {
	return func(ctx context.Context) (string, error) {
		return onEach(nodes, func(n *broker.Node) (string, error) {
			report, err := n.Disk(ctx, wire.Try)
			if err == nil && report.WriteError != "" {
				err = errors.New("a trial write fails: " + report.WriteError)
			}
			return "takes writes again", err
		})
	}
}
