package measure

import (
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// Lane is one role of one node over time. A node that is both broker and controller has two.
type Lane struct {
	Name     string    `json:"name"`
	Segments []Segment `json:"segments"`
}

// Segment lasts until the next one starts.
type Segment struct {
	From float64 `json:"from"`
	Role string  `json:"role"`
	// Epoch is a leader's, if it leads one partition, or the active controller's. Otherwise it is history.None.
	Epoch int32 `json:"epoch"`
}

// lanes needs a run's nodes, so a run that died in start-up has none.
func (o *observed) lanes() []Lane {
	var brokers, controllers []Lane
	for _, n := range o.nodes {
		if n.Broker {
			brokers = append(brokers, o.lane(n.ID, n.Name, (*nodeView).asBroker))
		}
		// With ZooKeeper, no broker is set up as a controller, but any may become it.
		controlled := slices.ContainsFunc(o.events, func(e history.Event) bool {
			return e.Controller != nil && e.Controller.ID == n.ID
		})
		if n.Broker && (n.Controller || controlled) {
			controllers = append(controllers, o.lane(n.ID, n.Name+" (controller)", (*nodeView).asController))
		} else if !n.Broker {
			controllers = append(controllers, o.lane(n.ID, n.Name, (*nodeView).asController))
		}
	}
	lanes := slices.Concat(brokers, controllers)
	for i := range lanes {
		lanes[i].thin(maxSegments/len(lanes)+1, text.InSeconds(o.end))
	}
	return lanes
}

// maxSegments bounds the size of a report on a long run in which the cluster never came to rest.
const maxSegments = 20_000

// thin cuts the run into slots, and keeps the first change and the last in each.
func (l *Lane) thin(limit int, end float64) {
	if len(l.Segments) <= limit {
		return
	}
	slot := func(i int) int { return int(l.Segments[i].From / end * float64(limit/2)) }
	var kept []Segment
	for i, s := range l.Segments {
		if i == 0 || i == len(l.Segments)-1 || slot(i) != slot(i-1) || slot(i) != slot(i+1) {
			kept = append(kept, s)
		}
	}
	l.Segments = kept
}

func (o *observed) lane(id int32, name string, role func(*nodeView) (string, int32)) Lane {
	lane := Lane{Name: name, Segments: []Segment{}}
	view := nodeView{
		id:     id,
		states: map[history.Partition]*history.PartitionState{},
		claims: map[history.Partition]int32{},
	}
	for _, e := range o.events {
		if view.apply(e) {
			next := Segment{From: text.InSeconds(e.Time)}
			next.Role, next.Epoch = role(&view)
			lane.add(next)
		}
	}
	return lane
}

// add appends a segment if it changes the role or the epoch.
func (l *Lane) add(next Segment) {
	// The observer asks the brokers in turn, so a leader can seem deposed for a round or two when it is not.
	const round = 50 * time.Millisecond
	if n := len(l.Segments); n > 0 {
		last := l.Segments[n-1]
		if last.Role == "deposed" && next.Role != "deposed" && next.From-last.From < 2*round.Seconds() {
			next.From = last.From
			l.Segments = l.Segments[:n-1]
		}
	}
	n := len(l.Segments)
	if n == 0 || l.Segments[n-1].Role != next.Role || l.Segments[n-1].Epoch != next.Epoch {
		l.Segments = append(l.Segments, next)
	}
}

// nodeView is what is known of one node at a moment.
type nodeView struct {
	id                   int32
	down, paused, silent bool
	controller           *history.Controller
	// states has the partitions of which the node is a replica.
	states map[history.Partition]*history.PartitionState
	// claims has the epochs in which the node believes that it leads.
	claims map[history.Partition]int32
}

// apply says whether the event may have changed the node's role.
func (v *nodeView) apply(e history.Event) bool {
	switch {
	case e.Controller != nil:
		v.controller = e.Controller
	case e.State != nil:
		delete(v.states, e.State.Partition)
		if slices.Contains(e.State.Replicas, v.id) {
			v.states[e.State.Partition] = e.State
		}
	case e.View != nil && e.View.Node == v.id:
		delete(v.claims, e.View.Partition)
		if e.View.Leader == v.id {
			v.claims[e.View.Partition] = e.View.Epoch
		}
	case e.Node != nil && e.Node.ID == v.id:
		v.change(e.Node.Status)
	default:
		return false
	}
	return true
}

func (v *nodeView) change(status history.NodeStatus) {
	switch status {
	case history.Exited:
		v.down, v.paused = true, false
		clear(v.claims)
	case history.Started:
		v.down = false
	case history.Paused, history.Resumed:
		v.paused = status == history.Paused
	case history.Unreachable, history.Reachable:
		v.silent = status == history.Unreachable
	}
}

func (v *nodeView) halted() string {
	if v.down {
		return "down"
	} else if v.paused {
		return "paused"
	}
	return ""
}

func (v *nodeView) asController() (string, int32) {
	if role := v.halted(); role != "" {
		return role, history.None
	}
	if v.silent {
		return "silent", history.None
	}
	if v.controller != nil && v.controller.ID == v.id {
		return "active", v.controller.Epoch
	}
	return "idle", history.None
}

// asBroker returns the most important of the node's roles among its partitions.
func (v *nodeView) asBroker() (string, int32) {
	if role := v.halted(); role != "" {
		return role, history.None
	}
	var led, deposed []int32
	role := "idle"
	for p, s := range v.states {
		epoch, claims := v.claims[p]
		switch {
		case s.Leader == v.id:
			led = append(led, s.Epoch)
		case claims && epoch < s.Epoch:
			deposed = append(deposed, epoch)
		case !slices.Contains(s.ISR, v.id):
			role = "out"
		case role == "idle":
			role = "follower"
		}
	}
	switch {
	case v.silent && len(led) > 0:
		return "silent-leader", soleEpoch(led)
	case v.silent: // Its last view is no evidence of what it believes now.
		return "silent", history.None
	case len(deposed) > 0:
		return "deposed", soleEpoch(deposed)
	case len(led) > 0:
		return "leader", soleEpoch(led)
	}
	return role, history.None
}

func soleEpoch(epochs []int32) int32 {
	if len(epochs) == 1 {
		return epochs[0]
	}
	return history.None
}
