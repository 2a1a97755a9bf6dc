package checker

import (
	"math"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
)

// damage is a set of replicas that had lost data at one time.
type damage struct {
	nodes []int32
	// wiped says that one of them lost more than its unsynced data.
	wiped bool
	// led says that one of them led before it had copied the log again.
	led bool
	at  time.Duration
}

// wound is the time for which one replica lacked data that it once had.
type wound struct {
	node       int32
	from, to   time.Duration
	wiped, led bool
}

// worstDamage returns the largest damage. Replicas that were damaged in turn, each after the last had recovered, do not add up.
func (r *replication) worstDamage() damage {
	wounds := r.wounds()
	var worst damage
	for _, latest := range wounds {
		d := damage{at: latest.from}
		for _, w := range wounds {
			if w.from <= d.at && d.at < w.to {
				if !slices.Contains(d.nodes, w.node) {
					d.nodes = append(d.nodes, w.node)
				}
				d.wiped, d.led = d.wiped || w.wiped, d.led || w.led
			}
		}
		if d.led && !worst.led || d.led == worst.led && len(d.nodes) > len(worst.nodes) {
			worst = d
		}
	}
	return worst
}

func (r *replication) wounds() []wound {
	var wounds []wound
	for _, f := range r.faults {
		wiped := f.Has(history.LosesDisk)
		if !wiped && (r.flushesEach || !f.Has(history.LosesUnsynced)) || f.End != 0 && f.End < r.since {
			continue
		}
		for _, id := range r.replicas {
			if slices.Contains(f.Nodes, r.node(id).Name) {
				w := wound{node: id, from: f.Start, wiped: wiped}
				w.to, w.led = r.recovery(id, f.Start)
				wounds = append(wounds, w)
			}
		}
	}
	return wounds
}

// recovery returns when a node that lost data at a time had rejoined the ISR as a follower, and whether it led before that.
func (r *replication) recovery(node int32, lostAt time.Duration) (at time.Duration, led bool) {
	leader, left := node, false // with no states, it may have led
	for _, s := range r.states {
		if s.at > lostAt {
			inSync := slices.Contains(s.ISR, node)
			if led = led || s.Leader == node; left && inSync && s.Leader != node && s.Leader != history.None {
				return s.at, led
			}
			left = left || !inSync
		}
		leader = s.Leader
	}
	return math.MaxInt64, led || leader == node
}
