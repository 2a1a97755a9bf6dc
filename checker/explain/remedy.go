package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/history"
)

// Remedy says why a recovery took as long as it did, and what would keep it within a budget.
type Remedy struct{ Why, Fix string }

const (
	noRemedy = "The recorded evidence does not show what would meet the budget."
	tradeOff = " Shorter time-outs also turn a long pause, such as a garbage collection, into a failover, " +
		"so rehearse the change."
	// shortestSession is the least that is ever advised. Below it, healthy brokers would be fenced.
	shortestSession = 2 * time.Second
)

// Diagnose explains the first of the gaps in which writes failed or were kept waiting.
// The index is -1 if the clients were idle in all of them.
func Diagnose(
	ctx context.Context, h *history.History, gaps []Gap, budget time.Duration,
) (index int, r Remedy, err error) {
	outages, err := readOutages(ctx, h, gaps)
	if err != nil {
		return -1, r, err
	}
	index = slices.IndexFunc(outages, func(o *outage) bool { return !o.idle(h) })
	if index < 0 {
		return index, r, nil
	}
	o := outages[index]
	o.timeline, err = newTimeline(h, o.Partition)
	if err != nil {
		return -1, r, err
	}
	story := o.story()
	r = o.mainPart().remedy(budget)
	r.Why = strings.TrimSpace(story.Title + ". " + story.Why + " " + r.Why)
	return index, r, nil
}

// remedy picks the advice that fits the outage. Its Why has only what the outage's story leaves out.
func (o *outage) remedy(budget time.Duration) Remedy {
	if o.mostlyPaused() {
		return Remedy{Fix: "Run it again on a machine that has CPU to spare and does not sleep."}
	}
	first := o.stateAt(o.From)
	if first.PartitionState == nil {
		return Remedy{Fix: noRemedy}
	}
	elected := o.elections(o.From, o.To+observerLag)
	follower, awaited := o.awaited(first)
	leaderCannotServe := o.hadFaultInGap(first.Leader, history.CutsClients, history.StallsDisk)
	switch {
	case len(elected) == 0 && o.keptHeartbeat(first.Leader) && leaderCannotServe:
		return Remedy{
			Why: "Nothing failed over, so the outage lasts as long as the fault does.",
			Fix: "Nothing in Kafka's settings meets this budget. It takes a health check from outside, " +
				"which writes to each broker as a client does, and stops or fences one that does not answer. " +
				"The check and the failover that follows must together take under " + formatDuration(budget) + ".",
		}
	case withZooKeeper(o.Run) && o.lostHeartbeat(o.controllerAt(o.From)): // Nothing can change until its session ends.
		return o.sessionRemedy(first.Leader, budget)
	case o.noController() != "":
		return Remedy{Fix: "Keep a controller available: " +
			"a majority of the quorum, or of ZooKeeper, must outlive the loss of this node."}
	case o.leaderless() != "" || o.belowMinISR() != "":
		return Remedy{Fix: "Keep enough replicas in sync to lose one: " +
			"the replication factor must be above min.insync.replicas, and every replica caught up."}
	case o.timedOut(first.Leader, elected):
		return o.sessionRemedy(first.Leader, budget)
	case awaited && o.lostHeartbeat(follower):
		return o.sessionRemedy(follower, budget)
	case awaited:
		lag := timerOf(o.Run, "replica.lag.time.max.ms", 30*time.Second)
		return Remedy{
			Why: "A follower that keeps its heartbeat leaves the ISR only after up to one and a half times " +
				lag.String() + ".",
			Fix: advise(lag.value > budget/2,
				"Set "+lag.setTo(budget/2)+" on the brokers. Slow followers then leave the ISR sooner, too."),
		}
	case len(elected) > 0 && o.To-elected[len(elected)-1].at > o.Length()/2:
		fit := budget / 5
		advice := "The client was slow to find the new leader. Set " + o.requestTimeoutOf(fit) + " in it."
		return Remedy{Fix: advise(requestTimeout(o.Workload) > fit, advice)}
	}
	return Remedy{Fix: noRemedy}
}

func advise(helps bool, advice string) string {
	if !helps {
		return noRemedy
	}
	return advice
}

// lostHeartbeat says that a fault ended a node's heartbeats.
func (o *outage) lostHeartbeat(node int32) bool {
	return o.hadFaultInGap(node, history.StopsProcess, history.PausesProcess, history.CutsController)
}

// timedOut says that the leader's session ran out, as opposed to a handover. It works without the controller's log.
func (o *outage) timedOut(leader int32, elected []term) bool {
	if !o.lostHeartbeat(leader) {
		return false
	}
	if len(elected) == 0 || o.fenced(leader, o.From, o.To+observerLag) {
		return true
	}
	return elected[0].at-o.From >= sessionOf(o.Run).value/3
}

// sessionRemedy gives the session and the client's request together four fifths of the budget.
// The rest is for the election.
func (o *outage) sessionRemedy(node int32, budget time.Duration) Remedy {
	session := sessionOf(o.Run)
	request := requestTimeout(o.Workload)
	client := "its request time-out"
	if request > 0 {
		client += " (" + formatDuration(request) + ")"
	}
	why := fmt.Sprintf("A silent broker is given up only when its session times out (%s), "+
		"and a client may then wait out %s before it tries another.", session, client)
	if o.controllerAt(o.From) == node && !withZooKeeper(o.Run) {
		why += " It was the active controller too, and a new controller starts every session's clock again."
	}
	fitRequest := min(cmp.Or(request, budget), budget/5)
	fit := (budget*4/5 - fitRequest).Truncate(500 * time.Millisecond)
	if fit < shortestSession {
		return Remedy{why, fmt.Sprintf("No safe value of %s fits a budget of %s.", session.key, formatDuration(budget))}
	}
	var changes []string
	if session.value > fit && session.key == zooKeeperSession {
		changes = append(changes, session.setTo(fit)+" on the brokers")
	} else if session.value > fit {
		changes = append(changes, session.setTo(fit)+" on the controllers")
		heartbeat := timerOf(o.Run, "broker.heartbeat.interval.ms", 2*time.Second)
		if heartbeat.value > fit/3 {
			changes = append(changes, heartbeat.setTo((fit/4).Truncate(100*time.Millisecond))+" on the brokers")
		}
	}
	if request != fitRequest {
		changes = append(changes, o.requestTimeoutOf(fitRequest)+" in the client")
	}
	if len(changes) == 0 {
		return Remedy{why, "The session and request time-outs already fit the budget. " + noRemedy}
	}
	return Remedy{why, "Set " + listed(changes) + "." + ifZooKeeper(o.Run) + tradeOff}
}

// ControllerRemedy names the timers that decide how soon a controller is replaced.
func ControllerRemedy(run *history.Run, budget time.Duration) Remedy {
	if withZooKeeper(run) {
		return zooKeeperControllerRemedy(sessionOf(run), budget)
	}
	fetch := timerOf(run, "controller.quorum.fetch.timeout.ms", 2*time.Second)
	election := timerOf(run, "controller.quorum.election.timeout.ms", time.Second)
	fit := (budget / 3).Truncate(10 * time.Millisecond)
	changes := fetch.setTo(min(fit, fetch.value)) + " and " + election.setTo(min(fit/2, election.value))
	return Remedy{
		Why: fmt.Sprintf("Unless the controller resigns, the others miss it only after their fetch time-out (%s), "+
			"and a split vote costs up to twice the election time-out (%s).", fetch, election),
		Fix: advise(fetch.value > fit || election.value > fit/2,
			"Set "+changes+" on the controllers."+ifZooKeeper(run)+tradeOff),
	}
}

func zooKeeperControllerRemedy(session timer, budget time.Duration) Remedy {
	// ZooKeeper grants no session shorter than two ticks, and a tick is 2 s by default.
	const shortestGranted = 4 * time.Second
	why := "Unless the controller closes its ZooKeeper session, " +
		"no other broker can take over before that times out (" + session.String() + ")."
	fit := (budget * 2 / 3).Truncate(500 * time.Millisecond)
	if fit < shortestGranted {
		return Remedy{why, "It would take " + session.setTo(budget*2/3) + " on the brokers, " +
			"which is less than ZooKeeper grants with its usual tickTime. Allow a longer budget, or move to KRaft."}
	}
	return Remedy{why, advise(session.value > fit, "Set "+session.setTo(fit)+" on the brokers."+tradeOff)}
}
