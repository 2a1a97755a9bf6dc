package nemesis

import (
	"context"
	"fmt"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
)

var packetLossKind = Kind{
	Name:  "packet-loss",
	New:   func() Fault { return &packetLoss{aim: aimAt("leader"), Percent: 10} },
	Needs: firewall,
	Traits: trait.Set{Search: trait.Search{
		Weight:  1,
		Choices: onAnyCluster(trait.Harmless, &packetLoss{Percent: 10}, &packetLoss{Percent: 40}),
		Targets: trait.BrokersOnly,
	}},
}

// packetLoss drops a share of the packets in each direction.
type packetLoss struct {
	aim     `yaml:",inline"`
	Percent int `yaml:"percent" range:"1 100"`
}

func (f *packetLoss) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	rules := newLease(sameOn(nodes, wire.Fault{Rules: bothWays(wire.Rule{Action: wire.Drop, Percent: f.Percent})}))
	summary := fmt.Sprintf("lose %d%% of the packets of %s", f.Percent, joinNames(nodes))
	return env.applyNetworkFault(ctx, rules, "dropped", slowNetwork(nodes, summary))
}

func slowNetwork(nodes []*broker.Node, summary string) injected {
	return injected{nodes: nodes, summary: summary, effects: []history.Effect{history.SlowsNetwork}}
}

var delayKind = Kind{
	Name:  "delay",
	New:   func() Fault { return &delay{aim: aimAt("leader"), By: 100 * time.Millisecond} },
	Needs: packetQueue,
	Traits: trait.Set{Search: trait.Search{
		Weight: 2,
		Choices: onAnyCluster(trait.Harmless,
			&delay{By: 50 * time.Millisecond, Jitter: 100 * time.Millisecond},
			&delay{By: 400 * time.Millisecond}),
	}},
}

// delay holds back all that the nodes send, so each round trip grows by By.
type delay struct {
	aim    `yaml:",inline"`
	By     time.Duration `yaml:"by" range:"1ms 1m"`
	Jitter time.Duration `yaml:"jitter" range:"0s 1m"`
}

func (f *delay) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	amount := f.By.String()
	if f.Jitter > 0 {
		amount += " to " + (f.By + f.Jitter).String()
	}
	summary := fmt.Sprintf("delay by %s the packets of %s", amount, joinNames(nodes))
	rules := []wire.Rule{{Outbound: true, Action: wire.Queue}}
	queue := newLease(sameOn(nodes, wire.Fault{Delay: f.By, Jitter: f.Jitter, Rules: rules}))
	fault, err := env.applyNetworkFault(ctx, queue, "held", slowNetwork(nodes, summary))
	// A count of packets would not show that any was held for long enough.
	fault.prove = queue.eachShows(func(_ context.Context, _ *broker.Node, measured wire.Evidence) (string, error) {
		if measured.Held < f.By {
			return "", fmt.Errorf("no packet was held for %s", f.By)
		}
		longest := measured.Held.Round(time.Millisecond)
		return fmt.Sprintf("had %d packets held, the longest for %s", measured.Packets, longest), nil
	})
	return fault, err
}

var bandwidthKind = Kind{
	Name:  "bandwidth",
	New:   func() Fault { return &bandwidth{aim: aimAt("leader"), KilobytesPerSecond: 64} },
	Needs: trafficShaper,
	Traits: trait.Set{Search: trait.Search{
		Weight:  1,
		Choices: onAnyCluster(trait.Harmless, &bandwidth{KilobytesPerSecond: 4}),
		Targets: trait.BrokersOnly,
	}},
}

// bandwidth caps what the nodes send. A cap that the traffic never reaches is not proven.
type bandwidth struct {
	aim                `yaml:",inline"`
	KilobytesPerSecond int `yaml:"kilobytes-per-second" range:"1 1000000"`
}

func (f *bandwidth) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	limit := newLease(sameOn(nodes, wire.Fault{Rate: uint64(f.KilobytesPerSecond) * 1000}))
	summary := fmt.Sprintf("cap at %d kB/s the traffic from %s", f.KilobytesPerSecond, joinNames(nodes))
	return env.applyNetworkFault(ctx, limit, "throttled", slowNetwork(nodes, summary))
}
