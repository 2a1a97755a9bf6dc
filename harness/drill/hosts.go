package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/broker/attached"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/wire"
)

// healTimeout covers a broker that is slow to stop, and then slow to start.
const healTimeout = 10 * time.Minute

// host is one entry of the inventory, and the agent that the drill runs there.
type host struct {
	scenario.Host
	service   wire.Service
	connector connector
	// agent is nil until one has been started.
	agent agent
	// view is what the agent saw when it last looked.
	view           wire.HostView
	stoppedByDrill bool
}

// hosts is those of an inventory, in its order.
type hosts []*host

func (t Target) newHosts() hosts {
	clusterID := t.Inventory.ClusterID
	var all hosts
	for _, entry := range t.Inventory.Hosts {
		service := wire.Service{ClusterID: clusterID, NodeID: entry.ID, Stop: entry.Stop, Start: entry.Start}
		all = append(all, &host{Host: entry, service: service, connector: t.connector()})
	}
	return all
}

func (all hosts) withID(id int32) *host {
	return all[slices.IndexFunc(all, func(h *host) bool { return h.ID == id })]
}

func (all hosts) close() {
	inParallel(all, func(_ int, h *host) {
		if h.agent != nil {
			h.agent.Close()
		}
	})
}

// startAgents has an agent look at each host, and returns a sentence on each host where that failed.
func (all hosts) startAgents(ctx context.Context, inventoryFile string) []string {
	failures := make([]string, len(all))
	inParallel(all, func(i int, h *host) {
		err := h.connect(ctx)
		if err == nil {
			h.view, err = h.agent.look(ctx)
		}
		if err != nil {
			failures[i] = fmt.Sprintf("Node %d (%s:%d): %v.", h.ID, inventoryFile, h.Line, err)
		}
	})
	return slices.DeleteFunc(failures, func(failure string) bool { return failure == "" })
}

// heal undoes whatever any drill left on the hosts, and returns a sentence on what was seen on each afterwards.
func (all hosts) heal(ctx context.Context) (proof []string, clean bool) {
	ctx, cancel := context.WithTimeout(ctx, healTimeout)
	defer cancel()
	proof = make([]string, len(all))
	errs := make([]error, len(all))
	inParallel(all, func(i int, h *host) {
		done, err := h.heal(ctx)
		proof[i], errs[i] = h.describeHeal(done, err), err
	})
	return proof, errors.Join(errs...) == nil
}

// connect starts an agent, unless the host has one that is alive.
func (h *host) connect(ctx context.Context) (err error) {
	if h.agent != nil {
		if _, alive := h.agent.client(); alive.Err() == nil {
			return nil
		}
	}
	h.agent, err = h.connector.openAgent(ctx, attached.Route{Prefix: h.Prefix, Agent: h.Agent, Dir: h.Dir}, h.service)
	return err
}

// heal returns what it undid. It is an error unless the host is then seen to be clean.
func (h *host) heal(ctx context.Context) (done []string, err error) {
	if err := h.connect(ctx); err != nil {
		return nil, err
	}
	done, err = h.agent.heal(ctx)
	if err != nil {
		return nil, err
	}
	h.view, err = h.agent.look(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(h.view.Left) > 0:
		return nil, fmt.Errorf("it still has %s", strings.Join(h.view.Left, " and "))
	case h.stoppedByDrill && h.kafkaProcess().PID == 0:
		return nil, errors.New("the drill stopped its Kafka, which is not running")
	default:
		return done, nil
	}
}

func (h *host) describeHeal(done []string, err error) string {
	name := cmp.Or(h.Name, fmt.Sprintf("Node %d", h.ID))
	if err != nil {
		return fmt.Sprintf("%s was NOT seen to be clean: %v. Run `ackproof drill --heal` or, on its host, "+
			"`nft delete table inet %s` and, if Kafka is down, `%s`.", name, err, h.service.Label(), h.Start)
	}
	leftovers := "no rule and no journal of a drill is left"
	if h.view.NoFirewall != "" {
		leftovers = "no journal of a drill is left, and the agent may not read the firewall"
	}
	process := "Kafka is NOT running, and no journal says that a drill stopped it"
	if pid := h.kafkaProcess().PID; pid != 0 {
		process = fmt.Sprintf("Kafka runs as process %d", pid)
	}
	return fmt.Sprintf("%s: %s.", name, strings.Join(append(done, leftovers, process), "; "))
}

// kafkaProcess is the process of the host's own node. It is zero if that is not running.
func (h *host) kafkaProcess() wire.Process {
	for _, process := range h.view.Servers {
		if process.ClusterID == h.service.ClusterID && process.NodeID == h.ID {
			return process
		}
	}
	return wire.Process{}
}
