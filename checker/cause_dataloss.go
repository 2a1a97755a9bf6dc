package checker

import (
	"math"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
)

// dataLoss is a set of replicas that had lost data at one time.
type dataLoss struct {
	nodes []int32
	// wiped says that one of them lost more than its unsynced data.
	wiped bool
	// led says that one of them led before it had copied the log again.
	led bool
	at  time.Duration
}

// replicaLoss is the time for which one replica lacked data that it once had.
type replicaLoss struct {
	node       int32
	from, to   time.Duration
	wiped, led bool
}

// worstDataLoss returns the largest set of replicas that lacked data together, and prefers a set of which one led.
// Replicas that lost data in turn, each after the last had recovered, do not add up.
func (r *replication) worstDataLoss() dataLoss {
	losses := r.replicaLosses()
	var worst dataLoss
	for _, latest := range losses {
		if d := dataLossAt(latest.from, losses); d.worseThan(worst) {
			worst = d
		}
	}
	return worst
}

func dataLossAt(at time.Duration, losses []replicaLoss) dataLoss {
	d := dataLoss{at: at}
	for _, loss := range losses {
		if at < loss.from || at >= loss.to {
			continue
		}
		if !slices.Contains(d.nodes, loss.node) {
			d.nodes = append(d.nodes, loss.node)
		}
		d.wiped = d.wiped || loss.wiped
		d.led = d.led || loss.led
	}
	return d
}

func (d dataLoss) worseThan(other dataLoss) bool {
	if d.led != other.led {
		return d.led
	}
	return len(d.nodes) > len(other.nodes)
}

func (r *replication) replicaLosses() []replicaLoss {
	var losses []replicaLoss
	for _, f := range r.faults {
		wiped := f.Has(history.LosesDisk)
		lostUnsynced := f.Has(history.LosesUnsynced) && !r.flushesEach
		endedEarlier := f.End != 0 && f.End < r.since
		if endedEarlier || (!wiped && !lostUnsynced) {
			continue
		}
		for _, id := range r.replicas {
			if slices.Contains(f.Nodes, r.node(id).Name) {
				loss := replicaLoss{node: id, from: f.Start, wiped: wiped}
				loss.to, loss.led = r.recovery(id, f.Start)
				losses = append(losses, loss)
			}
		}
	}
	return losses
}

// recovery returns when a node that lost data had rejoined the ISR as a follower, and whether it led before that.
func (r *replication) recovery(node int32, lostAt time.Duration) (at time.Duration, led bool) {
	leader := node // If no state was observed, the node may have led.
	leftISR := false
	for _, s := range r.states {
		if s.at > lostAt {
			inSync := slices.Contains(s.ISR, node)
			led = led || s.Leader == node
			if leftISR && inSync && s.Leader != node && s.Leader != history.None {
				return s.at, led
			}
			leftISR = leftISR || !inSync
		}
		leader = s.Leader
	}
	return math.MaxInt64, led || leader == node
}
