package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
)

// reasons returns a sentence for each thing that is seen to have kept the partition from acknowledging.
func (o *outage) reasons() []string {
	first := o.stateAt(o.From)
	if first.PartitionState == nil {
		return []string{o.applicationStopped()}
	}
	leader := o.leaderKept(first.Leader)
	var clients string
	if elected := o.elections(o.From, o.To+observerLag); len(elected) > 0 {
		leader = o.failover(first.Leader, elected[0])
		clients = o.afterFailover(elected)
	}
	reasons := []string{
		o.applicationStopped(), o.awaitedFollower(first), leader, o.leaderless(), o.belowMinISR(), o.noController(),
		clients,
	}
	reasons = slices.DeleteFunc(reasons, func(reason string) bool { return reason == "" })
	if len(reasons) == 0 {
		return []string{o.clientsHeld()}
	}
	return reasons
}

// clientsHeld explains a partition that was healthy while its clients waited for something else.
func (o *outage) clientsHeld() string {
	for _, f := range o.faultsDuring(o.From, o.To) {
		if f.Proven && f.Has(history.DelaysRequest, history.DropsReply) {
			return "A fault was holding back a client's request or its reply."
		}
	}
	for _, n := range o.Run.Nodes {
		effect := o.faultEffect(n.ID, o.To)
		if effect != "" && n.Broker && transactional(o.History) {
			return "A transaction also waits for its coordinator and its other partitions, and " +
				n.Name + " " + effect + "."
		}
	}
	return ""
}

// minor says that a time is too small a part of the outage to count as a reason for it.
func (o *outage) minor(d time.Duration) bool { return d <= max(observerLag, o.Length()/10) }

// firstFaultAt returns when a node first came under a fault in the gap, or else the gap's end.
func (o *outage) firstFaultAt(node int32) time.Duration {
	at := o.To
	for _, f := range o.faultsDuring(o.From, o.To) {
		if f.Proven && slices.Contains(f.Nodes, o.name(node)) {
			at = min(at, max(f.Start, o.From))
		}
	}
	return at
}

// hadFaultInGap says that a node was under a proven fault with one of the effects, at some time in the gap.
func (o *outage) hadFaultInGap(node int32, effects ...history.Effect) bool {
	return o.hadFault(node, o.From, o.To, effects...)
}

// settingInBrackets returns " (name=value)", or "" if the run did not record the setting.
func (o *outage) settingInBrackets(node int32, key string) string {
	if value := o.node(node).Config[key]; value != "" {
		return " (" + key + "=" + value + ")"
	}
	return ""
}

// faultEffect says what a fault did to a node by a time, in words that follow the node's name.
func (o *outage) faultEffect(node int32, until time.Duration) string {
	switch {
	case o.hadFault(node, o.From, until, history.FailsDisk):
		return "had a failed disk"
	case o.hadFault(node, o.From, until, history.StopsProcess):
		return "went down"
	case o.hadFault(node, o.From, until, history.PausesProcess):
		return "was paused"
	case o.hadFault(node, o.From, until, history.CutsReplication, history.CutsController):
		return "was cut off"
	case o.hadFault(node, o.From, until, history.StallsDisk):
		return "had a stalled disk"
	case o.hadFault(node, o.From, until, history.SlowsNetwork):
		return "had a slow network"
	}
	return ""
}

func (o *outage) failover(old int32, next term) string {
	effect := o.faultEffect(old, next.at)
	took := formatDuration(next.at - o.firstFaultAt(old))
	switch {
	case effect == "":
		return fmt.Sprintf("%s took over as leader %s into the outage.",
			o.name(next.node), formatDuration(next.at-o.From))
	case next.node == old:
		return fmt.Sprintf("The leader, %s, %s, and led again after %s.", o.name(old), effect, took)
	case o.fenced(old, next.at-time.Second, next.at+observerLag):
		return fmt.Sprintf("The leader, %s, %s. %s took over after %s, once the old leader's session had timed out%s.",
			o.name(old), effect, o.name(next.node), took, o.settingInBrackets(old, kraftSession))
	}
	return fmt.Sprintf("The leader, %s, %s, and %s took over after %s.", o.name(old), effect, o.name(next.node), took)
}

// afterFailover accounts for an outage that went on after its first election.
func (o *outage) afterFailover(elected []term) string {
	last := elected[len(elected)-1]
	rest := o.To - last.at
	switch {
	case len(elected) > 1:
		return fmt.Sprintf("After %s, %s led from %s into the outage.",
			counted(int64(len(elected)-1), "more election"), o.name(last.node), formatDuration(last.at-o.From))
	case rest >= time.Second && !o.Open && o.belowMinISR() == "":
		return fmt.Sprintf("The next %s came %s after that election.", o.words().next, formatDuration(rest))
	}
	return ""
}

// keptHeartbeat says that a controller went on hearing from a broker.
func (o *outage) keptHeartbeat(broker int32) bool {
	return !o.lostHeartbeat(broker) && !o.fenced(broker, o.From, o.To) && o.noController() == ""
}

// leaderKept explains a leader that could not serve and was not replaced.
func (o *outage) leaderKept(leader int32) string {
	const noElection = ", but it kept its heartbeat. The controller goes by heartbeats alone, so it elected no other."
	name := o.name(leader)
	effect := o.faultEffect(leader, o.To)
	switch {
	case o.keptHeartbeat(leader) && o.hadFaultInGap(leader, history.CutsClients):
		return "Clients were cut off from the leader, " + name + noElection
	case o.keptHeartbeat(leader) && o.hadFaultInGap(leader, history.StallsDisk):
		return "The disk of the leader, " + name + ", was frozen" + noElection
	case effect != "":
		return "The leader, " + name + ", " + effect + ", and no other was elected in that time."
	case o.hadFaultInGap(leader, history.CutsClients):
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
	if o.minor(offline) {
		return ""
	}
	text := "The partition was seen without a leader for " + formatDuration(offline)
	if o.topicSetting("unclean.leader.election.enable") == "false" {
		text += ": with unclean election off, Kafka waits for a replica that was in sync"
	}
	return text + "."
}

func (o *outage) belowMinISR() string {
	minISR := o.minISR()
	below := o.timeIn(func(st state) bool { return st.Leader != history.None && len(st.ISR) < minISR })
	if !o.waitsForISR() || o.minor(below) {
		return ""
	}
	return fmt.Sprintf("For %s the ISR was smaller than min.insync.replicas=%d, "+
		"and then Kafka refuses acks=all writes.",
		formatDuration(below), minISR)
}

// controllerAt returns the last controller that was seen to lead by a time, or None.
func (tl *timeline) controllerAt(at time.Duration) int32 {
	last := int32(history.None)
	for _, e := range tl.Events {
		if e.Controller != nil && e.Controller.ID != history.None && e.Time <= at {
			last = e.Controller.ID
		}
	}
	return last
}

func (o *outage) noController() string {
	// The observer is a client, so it loses sight of a controller that only clients are cut off from.
	last := o.controllerAt(o.To)
	if o.hadFaultInGap(last, history.CutsClients) && !o.lostHeartbeat(last) {
		return ""
	}
	var total time.Duration
	since := time.Duration(history.None)
	for _, e := range o.Events {
		switch {
		case e.Controller == nil || e.Time > o.To:
		case e.Controller.ID == history.None && since == history.None:
			since = max(e.Time, o.From)
		case e.Controller.ID != history.None && since != history.None:
			total += max(e.Time-since, 0)
			since = history.None
		}
	}
	if since != history.None {
		total += o.To - since
	}
	if total < o.Length()/2 {
		return ""
	}
	return "For " + formatDuration(total) + " no controller was seen to be active, " +
		"and without one neither the leader nor the ISR can change."
}

// noticeable is the shortest wait that counts as a cause. A follower that stops gracefully leaves the ISR sooner.
const noticeable = 500 * time.Millisecond

// awaited returns the in-sync follower that a healthy leader was waiting for when the outage began.
func (o *outage) awaited(first state) (follower int32, found bool) {
	leaderHealthyFor := o.firstFaultAt(first.Leader) - o.From
	if !o.waitsForISR() || first.Leader == history.None || leaderHealthyFor < noticeable {
		return history.None, false
	}
	soon := o.From + noticeable
	for _, follower := range first.ISR {
		stillInSync := slices.Contains(o.stateAt(soon).ISR, follower)
		if follower != first.Leader && stillInSync && o.faultEffect(follower, soon) != "" {
			return follower, true
		}
	}
	return history.None, false
}

func (o *outage) awaitedFollower(first state) string {
	follower, found := o.awaited(first)
	if !found {
		return ""
	}
	waits := "With acks=all the leader waits for every in-sync replica"
	if fed(o.History) {
		waits = "A consumer gets a record only once every in-sync replica has it"
	}
	text := fmt.Sprintf("%s, and %s %s.", waits, o.name(follower), o.faultEffect(follower, o.From+noticeable))
	evicted := !slices.Contains(o.stateAt(o.To+observerLag).ISR, follower)
	switch {
	case evicted && o.fenced(follower, o.From, o.To+observerLag):
		return text + " It left the ISR when its session timed out" + o.settingInBrackets(follower, kraftSession) + "."
	case evicted && o.lostHeartbeat(follower) && o.Run.Drill != nil:
		return text + " It then left the ISR." // A drill may have no log that shows the session ending.
	case evicted:
		return text + " It then left the ISR" + o.settingInBrackets(first.Leader, "replica.lag.time.max.ms") + "."
	}
	return text
}
