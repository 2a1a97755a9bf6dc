package measure

import (
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// Cluster is what the observer saw of the workload's partitions.
type Cluster struct {
	Elections     int `json:"elections"`
	ISRShrinks    int `json:"isr_shrinks"`
	ISRExpansions int `json:"isr_expansions"`
	// UnderReplicated and Offline are the seconds in which at least one partition had a replica out of its ISR,
	// or had no leader.
	UnderReplicated float64   `json:"under_replicated_seconds"`
	Offline         float64   `json:"offline_seconds"`
	Leaders         []Leaders `json:"leaders"`
}

// Leaders is how many partitions a broker led when first and last seen, and for how many it is preferred.
type Leaders struct {
	Node      string `json:"node"`
	AtStart   int    `json:"at_start"`
	AtEnd     int    `json:"at_end"`
	Preferred int    `json:"preferred"`
}

// observed is a run's events, without those of topics that the workload did not use.
type observed struct {
	nodes    []history.Node
	events   []history.Event
	faults   []history.Fault
	end      time.Duration
	states   map[history.Partition][]state
	degraded []period
}

type state struct {
	at time.Duration
	*history.PartitionState
}

func (s state) offline() bool { return s.Leader == history.None }

func (s state) underReplicated() bool { return len(s.ISR) < len(s.Replicas) }

// period is a time in which something held. An open one still held when the run ended.
type period struct {
	from, to time.Duration
	open     bool
}

func observe(h *history.History, end time.Duration) *observed {
	o := &observed{nodes: h.Run.Nodes, faults: h.Faults(), end: end, states: map[history.Partition][]state{}}
	own := func(p history.Partition) bool {
		return slices.ContainsFunc(h.Run.Topics, func(t history.Topic) bool { return t.Name == p.Topic })
	}
	for _, e := range h.Events {
		if e.View != nil && !own(e.View.Partition) {
			continue
		}
		if s := e.State; s != nil {
			// A partition that has had no leader yet is still being created.
			if !own(s.Partition) || s.Leader == history.None && o.states[s.Partition] == nil {
				continue
			}
			o.states[s.Partition] = append(o.states[s.Partition], state{e.Time, s})
		}
		o.events = append(o.events, e)
	}
	o.degraded = o.periods(func(s state) bool { return s.offline() || s.underReplicated() })
	return o
}

func (o *observed) name(id int32) string {
	if i := slices.IndexFunc(o.nodes, func(n history.Node) bool { return n.ID == id }); i >= 0 {
		return o.nodes[i].Name
	}
	return "node " + strconv.Itoa(int(id))
}

// periods returns the times in which a condition held for at least one partition.
func (o *observed) periods(holds func(state) bool) []period {
	var periods []period
	holding := map[history.Partition]bool{}
	for _, e := range o.events {
		if e.State == nil {
			continue
		}
		before := len(holding)
		delete(holding, e.State.Partition)
		if holds(state{e.Time, e.State}) {
			holding[e.State.Partition] = true
		}
		if before == 0 && len(holding) > 0 {
			periods = append(periods, period{from: e.Time, to: o.end, open: true})
		} else if before > 0 && len(holding) == 0 {
			last := &periods[len(periods)-1]
			last.to, last.open = e.Time, false
		}
	}
	return periods
}

func total(periods []period) float64 {
	var sum time.Duration
	for _, s := range periods {
		sum += s.to - s.from
	}
	return text.InSeconds(sum)
}

func (o *observed) figures() *Cluster {
	if len(o.states) == 0 {
		return nil
	}
	c := &Cluster{UnderReplicated: total(o.periods(state.underReplicated)), Offline: total(o.periods(state.offline))}
	for _, states := range o.states {
		for i, s := range states[1:] {
			before := states[i]
			c.Elections += oneIf(!s.offline() && (s.Leader != before.Leader || o.reelected(before, s)))
			c.ISRShrinks += oneIf(lacksAny(s.ISR, before.ISR))
			c.ISRExpansions += oneIf(lacksAny(before.ISR, s.ISR))
		}
	}
	for _, n := range o.nodes {
		if n.Broker {
			c.Leaders = append(c.Leaders, o.leaders(n))
		}
	}
	return c
}

// reelected says that a leader went down and led again while no broker was left to show the partition offline.
func (o *observed) reelected(before, now state) bool {
	return now.Epoch > before.Epoch && slices.ContainsFunc(o.events, func(e history.Event) bool {
		exited := e.Node != nil && e.Node.ID == now.Leader && e.Node.Status == history.Exited
		return exited && before.at <= e.Time && e.Time <= now.at
	})
}

func (o *observed) leaders(n history.Node) Leaders {
	l := Leaders{Node: n.Name}
	for _, states := range o.states {
		last := states[len(states)-1]
		l.AtStart += oneIf(states[0].Leader == n.ID)
		l.AtEnd += oneIf(last.Leader == n.ID)
		l.Preferred += oneIf(slices.Index(last.Replicas, n.ID) == 0)
	}
	return l
}

func lacksAny(set, wanted []int32) bool {
	return slices.ContainsFunc(wanted, func(id int32) bool { return !slices.Contains(set, id) })
}

// oneIf counts a condition.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
