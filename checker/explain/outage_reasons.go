package explain

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/history"
)

// reasons returns a sentence for each thing that is seen to have kept the partition from acknowledging.
func (o *outage) reasons() []string {
	first := o.stateAt(o.From)
	if first.PartitionState == nil {
		return nil
	}
	elected := o.elections(o.From, o.To+observerLag)
	reasons := []string{o.leaderless(), o.belowMinISR(), o.noController()}
	if len(elected) > 0 {
		reasons = slices.Insert(reasons, 0, o.failover(first.Leader, elected[0]))
		reasons = append(reasons, o.slowClients(elected[len(elected)-1]))
	} else {
		reasons = slices.Insert(reasons, 0, o.leaderKept(first.Leader))
	}
	reasons = slices.DeleteFunc(reasons, func(reason string) bool { return reason == "" })
	if len(reasons) == 0 {
		if waiting := o.awaitedFollower(first); waiting != "" {
			return []string{waiting}
		}
	}
	return reasons
}

func (o *outage) under(node int32, effects ...history.Effect) bool {
	return o.struck(node, o.From, o.To, effects...)
}

// timer returns " (name=value)", or "" if the run did not record the setting.
func (o *outage) timer(node int32, key string) string {
	if value := o.node(node).Config[key]; value != "" {
		return " (" + key + "=" + value + ")"
	}
	return ""
}

// plight says what a fault did to a node, as it would follow the node's name.
func (o *outage) plight(node int32) string {
	switch {
	case o.under(node, history.FailsDisk):
		return "had a failed disk"
	case o.under(node, history.StopsProcess):
		return "went down"
	case o.under(node, history.PausesProcess):
		return "was paused"
	case o.under(node, history.CutsReplication, history.CutsController):
		return "was cut off"
	case o.under(node, history.StallsDisk):
		return "had a stalled disk"
	case o.under(node, history.SlowsNetwork):
		return "had a slow network"
	}
	return ""
}

func (o *outage) failover(old int32, next term) string {
	took := lasting(max(next.at-o.From, 0))
	plight := o.plight(old)
	switch {
	case plight == "":
		return fmt.Sprintf("%s took over as leader after %s.", o.name(next.node), took)
	case next.node == old:
		return fmt.Sprintf("The leader, %s, %s, and led again after %s.", o.name(old), plight, took)
	case o.fenced(old, next.at-time.Second, next.at+observerLag):
		return fmt.Sprintf("The leader, %s, %s. %s took over after %s, once the old leader's session had timed out%s.",
			o.name(old), plight, o.name(next.node), took, o.timer(old, "broker.session.timeout.ms"))
	}
	return fmt.Sprintf("The leader, %s, %s, and %s took over after %s.", o.name(old), plight, o.name(next.node), took)
}

func (o *outage) slowClients(last term) string {
	if rest := o.To - last.at; rest >= time.Second && !o.Open && o.belowMinISR() == "" {
		return fmt.Sprintf("The next acknowledgement came %s after that election.", lasting(rest))
	}
	return ""
}

// leaderKept explains a leader that could not serve and was not replaced.
func (o *outage) leaderKept(leader int32) string {
	name := o.name(leader)
	heartbeats := !o.under(leader, history.CutsController, history.StopsProcess, history.PausesProcess) && !o.fenced(leader, o.From, o.To) && o.noController() == ""
	switch plight := o.plight(leader); {
	case heartbeats && o.under(leader, history.CutsClients):
		return "Clients were cut off from the leader, " + name + ", but it kept its heartbeat. The controller goes by heartbeats alone, so it elected no other."
	case heartbeats && o.under(leader, history.StallsDisk):
		return "The disk of the leader, " + name + ", was frozen, but it kept its heartbeat. The controller goes by heartbeats alone, so it elected no other."
	case plight != "":
		return "The leader, " + name + ", " + plight + ", and no other was elected in that time."
	case o.under(leader, history.CutsClients):
		return "Clients were cut off from the leader, " + name + ", and no other was elected in that time."
	}
	return ""
}

// timeIn returns how long the partition was seen in some state within the gap.
func (o *outage) timeIn(match func(state) bool) (total time.Duration) {
	for i, st := range o.states {
		end := o.To
		if i+1 < len(o.states) {
			end = min(end, o.states[i+1].at)
		}
		if match(st) {
			total += max(end-max(st.at, o.From), 0)
		}
	}
	return total
}

func (o *outage) leaderless() string {
	offline := o.timeIn(func(st state) bool { return st.Leader == history.None })
	if offline <= observerLag {
		return ""
	}
	text := "The partition was seen without a leader for " + lasting(offline)
	if o.topicSetting("unclean.leader.election.enable") == "false" {
		text += ": with unclean election off, Kafka waits for a replica that was in sync"
	}
	return text + "."
}

func (o *outage) belowMinISR() string {
	minISR, _ := strconv.Atoi(o.topicSetting("min.insync.replicas")) // zero, if unknown, matches no ISR
	below := o.timeIn(func(st state) bool { return st.Leader != history.None && len(st.ISR) < minISR })
	if o.Workload.Acks != "all" || below <= observerLag {
		return ""
	}
	return fmt.Sprintf("For %s the ISR was smaller than min.insync.replicas=%d, and then Kafka refuses acks=all writes.", lasting(below), minISR)
}

func (o *outage) noController() string {
	since, total := time.Duration(history.None), time.Duration(0)
	for _, e := range o.Events {
		switch {
		case e.Controller == nil || e.Time > o.To:
		case e.Controller.ID == history.None && since == history.None:
			since = max(e.Time, o.From)
		case e.Controller.ID != history.None && since != history.None:
			since, total = history.None, total+max(e.Time-since, 0)
		}
	}
	if since != history.None {
		total += o.To - since
	}
	if total < o.Length()/2 {
		return ""
	}
	return "For " + lasting(total) + " no controller was seen to be active, and without one neither the leader nor the ISR can change."
}

// awaitedFollower explains a healthy leader that waited for an in-sync follower.
func (o *outage) awaitedFollower(first state) string {
	if o.Workload.Acks != "all" {
		return ""
	}
	for _, follower := range first.ISR {
		plight := o.plight(follower)
		if follower == first.Leader || plight == "" {
			continue
		}
		text := fmt.Sprintf("With acks=all the leader waits for every in-sync replica, and %s %s.", o.name(follower), plight)
		switch evicted := !slices.Contains(o.stateAt(o.To+observerLag).ISR, follower); {
		case evicted && o.fenced(follower, o.From, o.To+observerLag):
			return text + " It left the ISR when its session timed out" + o.timer(follower, "broker.session.timeout.ms") + "."
		case evicted:
			return text + " The wait ended when it left the ISR" + o.timer(first.Leader, "replica.lag.time.max.ms") + "."
		}
		return text
	}
	return ""
}
