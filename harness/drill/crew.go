package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/broker/attached"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/wire"
)

// healPatience covers a broker that is slow to stop, and then to start.
const healPatience = 10 * time.Minute

// crew is an agent on each host of an inventory.
type crew []*hand

type hand struct {
	scenario.Host
	service wire.Service
	line    *attached.Line
	view    wire.HostView
	stopped bool // by this drill
}

func crewOf(inventory *scenario.Inventory) (c crew) {
	for _, host := range inventory.Hosts {
		c = append(c, &hand{Host: host, service: wire.Service{ClusterID: inventory.ClusterID, NodeID: host.ID, Stop: host.Stop, Start: host.Start}})
	}
	return c
}

func (c crew) of(id int32) *hand {
	return c[slices.IndexFunc(c, func(h *hand) bool { return h.ID == id })]
}

// each returns what fn says of each host, in order. It opens few lines at once, as sshd's MaxStartups wants of a jump host.
func (c crew) each(fn func(*hand) string) []string {
	var group errgroup.Group
	group.SetLimit(8)
	said := make([]string, len(c))
	for i, h := range c {
		group.Go(func() error {
			said[i] = fn(h)
			return nil
		})
	}
	_ = group.Wait()
	if said = slices.DeleteFunc(said, func(line string) bool { return line == "" }); len(said) == 0 {
		return nil
	}
	return said
}

func (c crew) close() {
	c.each(func(h *hand) string {
		if h.line != nil {
			h.line.Close()
		}
		return ""
	})
}

// board returns why some hosts could not be looked at.
func (c *crew) board(ctx context.Context, inventory *scenario.Inventory) []string {
	*c = crewOf(inventory)
	return c.each(func(h *hand) string {
		err := h.connect(ctx)
		if err == nil {
			h.view, err = wire.Look.Call(ctx, h.line.Client, wire.Nothing{})
		}
		if err != nil {
			return fmt.Sprintf("Node %d (%s:%d): %v.", h.ID, inventory.File, h.Line, err)
		}
		return ""
	})
}

// connect keeps a line that is alive.
func (h *hand) connect(ctx context.Context) (err error) {
	if h.line == nil || h.line.Alive.Err() != nil {
		h.line, err = attached.Open(ctx, attached.Route{Prefix: h.Prefix, Agent: h.Agent, Dir: h.Dir}, h.service)
	}
	return err
}

// sweep undoes whatever any drill left on each host, through a new agent where the last is lost, and then looks.
func (c crew) sweep(ctx context.Context) (proof []string, clean bool) {
	ctx, cancel := context.WithTimeout(ctx, healPatience)
	defer cancel()
	var unverified atomic.Bool
	proof = c.each(func(h *hand) string {
		name := cmp.Or(h.Name, fmt.Sprintf("Node %d", h.ID))
		done, err := h.sweep(ctx)
		if err != nil {
			unverified.Store(true)
			return fmt.Sprintf("%s was NOT seen to be clean: %v. Run `ackproof drill --heal` or, on its host, "+
				"`nft delete table inet %s` and, if Kafka is down, `%s`.", name, err, h.service.Label(), h.Start)
		}
		left, state := "no rule and no journal of a drill is left", "Kafka is NOT running, and no journal says that a drill stopped it"
		if h.view.NoFirewall != "" {
			left = "no journal of a drill is left, and the agent may not read the firewall"
		}
		if pid := h.server().PID; pid != 0 {
			state = fmt.Sprintf("Kafka runs as process %d", pid)
		}
		return fmt.Sprintf("%s: %s.", name, strings.Join(append(done, left, state), "; "))
	})
	return proof, !unverified.Load()
}

func (h *hand) sweep(ctx context.Context) (done []string, err error) {
	if err := h.connect(ctx); err != nil {
		return nil, err
	}
	if done, err = wire.Heal.Call(ctx, h.line.Client, wire.Nothing{}); err != nil {
		return nil, err
	}
	if h.view, err = wire.Look.Call(ctx, h.line.Client, wire.Nothing{}); err == nil && h.view.Left != nil {
		err = fmt.Errorf("it still has %s", strings.Join(h.view.Left, " and "))
	} else if err == nil && h.stopped && h.server().PID == 0 {
		err = errors.New("the drill stopped its Kafka, which is not running")
	}
	return done, err
}
