package nemesis

import (
	"context"
	"fmt"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

func (e *Env) degrade(ctx context.Context, targets Targets, fault wire.Fault, what, fate string) (injected, error) {
	nodes, err := e.resolve(ctx, targets)
	if err != nil {
		return injected{}, err
	}
	return e.filter(ctx, sameOn(nodes, fault), injected{nodes: nodes, summary: what + " " + list(nodes), effects: []history.Effect{history.SlowsNetwork}}, fate)
}

// packetLoss drops a share of the packets in each direction.
type packetLoss struct {
	aim     `yaml:",inline"`
	Percent int `yaml:"percent" range:"1 100"`
}

func (f *packetLoss) inject(ctx context.Context, env *Env) (injected, error) {
	rules := bothWays(wire.Rule{Action: wire.Drop, Percent: f.Percent})
	return env.degrade(ctx, f.Target, wire.Fault{Rules: rules}, fmt.Sprintf("lose %d%% of the packets of", f.Percent), "dropped")
}

// delay holds back all that the nodes send, so each round trip grows by By.
type delay struct {
	aim    `yaml:",inline"`
	By     time.Duration `yaml:"by" range:"1ms 1m"`
	Jitter time.Duration `yaml:"jitter" range:"0s 1m"`
}

func (f *delay) inject(ctx context.Context, env *Env) (injected, error) {
	what := "delay by " + f.By.String()
	if f.Jitter > 0 {
		what += " to " + (f.By + f.Jitter).String()
	}
	fault := wire.Fault{Delay: f.By, Jitter: f.Jitter, Rules: []wire.Rule{{Outbound: true, Action: wire.Queue}}}
	delayed, err := env.degrade(ctx, f.Target, fault, what+" the packets of", "held")
	delayed.prove = leased{env.id, sameOn(delayed.nodes, fault)}.eachShows(func(_ context.Context, _ *broker.Node, measured wire.Evidence) (string, error) {
		if measured.Held < f.By {
			return "", fmt.Errorf("no packet was held for %s", f.By)
		}
		return fmt.Sprintf("had %d packets held, the longest for %s", measured.Packets, measured.Held.Round(time.Millisecond)), nil
	})
	return delayed, err
}

// bandwidth caps what the nodes send. A cap that the traffic never reaches is not proven.
type bandwidth struct {
	aim                `yaml:",inline"`
	KilobytesPerSecond int `yaml:"kilobytes-per-second" range:"1 1000000"`
}

func (f *bandwidth) inject(ctx context.Context, env *Env) (injected, error) {
	what := fmt.Sprintf("cap at %d kB/s the traffic from", f.KilobytesPerSecond)
	return env.degrade(ctx, f.Target, wire.Fault{Rate: uint64(f.KilobytesPerSecond) * 1000}, what, "throttled")
}
