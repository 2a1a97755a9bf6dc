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
	tradeOff = " Shorter time-outs also turn a long pause, such as a garbage collection, into a failover, so rehearse the change."
	// shortestSession is the least that is ever advised. Below it, healthy brokers would be fenced.
	shortestSession = 2 * time.Second
)

// Diagnose explains the first of the gaps in which writes failed or were kept waiting. Its index is -1 if the clients were idle in all.
func Diagnose(ctx context.Context, h *history.History, gaps []Gap, budget time.Duration) (index int, r Remedy, err error) {
	outages, err := meetClients(ctx, h, gaps)
	if err != nil {
		return -1, r, err
	}
	index = slices.IndexFunc(outages, func(o *outage) bool { return !o.idle(h) })
	if index < 0 {
		return index, r, nil
	}
	o := outages[index]
	if o.scene, err = newScene(h, o.Partition); err != nil {
		return -1, r, err
	}
	story, r := o.story(), o.mainPart().remedy(budget)
	r.Why = strings.TrimSpace(story.Title + ". " + story.Why + " " + r.Why)
	return index, r, nil
}

// remedy's Why has only what the outage's story leaves out.
func (o *outage) remedy(budget time.Duration) Remedy {
	first := o.stateAt(o.From)
	if first.PartitionState == nil {
		return Remedy{Fix: noRemedy}
	}
	elected := o.elections(o.From, o.To+observerLag)
	follower, awaited := o.awaited(first)
	switch {
	case len(elected) == 0 && o.heartbeats(first.Leader) && o.under(first.Leader, history.CutsClients, history.StallsDisk):
		return Remedy{
			Why: "Nothing failed over, so the outage lasts as long as the fault does.",
			Fix: fmt.Sprintf("Nothing in Kafka's settings meets this budget. It takes a health check from outside, which writes to each broker as a client does, "+
				"and stops or fences one that does not answer. The check and the failover that follows must together take under %s.", lasting(budget)),
		}
	case withZooKeeper(o.Run) && o.silenced(o.controllerAt(o.From)): // nothing can change until its session ends
		return o.sessionRemedy(first.Leader, budget)
	case o.noController() != "":
		return Remedy{Fix: "Keep a controller available: a majority of the quorum, or of ZooKeeper, must outlive the loss of this node."}
	case o.leaderless() != "" || o.belowMinISR() != "":
		return Remedy{Fix: "Keep enough replicas in sync to lose one: the replication factor must be above min.insync.replicas, and every replica caught up."}
	case o.timedOut(first.Leader, elected):
		return o.sessionRemedy(first.Leader, budget)
	case awaited && o.silenced(follower):
		return o.sessionRemedy(follower, budget)
	case awaited:
		lag := timerOf(o.Run, "replica.lag.time.max.ms", 30*time.Second)
		return Remedy{
			Why: fmt.Sprintf("A follower that keeps its heartbeat leaves the ISR only after up to one and a half times %s.", lag),
			Fix: advise(lag.value > budget/2, "Set "+lag.at(budget/2)+" on the brokers. Slow followers then leave the ISR sooner, too."),
		}
	case len(elected) > 0 && o.To-elected[len(elected)-1].at > o.Length()/2:
		return Remedy{Fix: advise(requestTimeout(o.Workload) > budget/5,
			fmt.Sprintf("The client was slow to find the new leader. Set request.timeout.ms=%d in it.", (budget/5).Milliseconds()))}
	}
	return Remedy{Fix: noRemedy}
}

func advise(helps bool, advice string) string {
	if !helps {
		return noRemedy
	}
	return advice
}

// silenced says that a fault ended a node's heartbeats.
func (o *outage) silenced(node int32) bool {
	return o.under(node, history.StopsProcess, history.PausesProcess, history.CutsController)
}

// timedOut tells a leader that was missed from one that handed over, without needing the controller's log.
func (o *outage) timedOut(leader int32, elected []term) bool {
	return o.silenced(leader) && (len(elected) == 0 || o.fenced(leader, o.From, o.To+observerLag) || elected[0].at-o.From >= sessionOf(o.Run).value/3)
}

// sessionRemedy gives the session and the client's request together four fifths of the budget. The rest is for the election.
func (o *outage) sessionRemedy(node int32, budget time.Duration) Remedy {
	session, request := sessionOf(o.Run), requestTimeout(o.Workload)
	client := "its request time-out"
	if request > 0 {
		client += " (" + lasting(request) + ")"
	}
	why := fmt.Sprintf("A silent broker is given up only when its session times out (%s), and a client may then wait out %s before it tries another.", session, client)
	if o.controllerAt(o.From) == node && !withZooKeeper(o.Run) {
		why += " It was the active controller too, and a new controller starts every session's clock again."
	}
	fitRequest := min(cmp.Or(request, budget), budget/5)
	fit := (budget*4/5 - fitRequest).Truncate(500 * time.Millisecond)
	if fit < shortestSession {
		return Remedy{why, fmt.Sprintf("No safe value of %s fits a budget of %s.", session.key, lasting(budget))}
	}
	var changes []string
	if session.value > fit && session.key == zooKeeperSession {
		changes = append(changes, session.at(fit)+" on the brokers")
	} else if session.value > fit {
		changes = append(changes, session.at(fit)+" on the controllers")
		if heartbeat := timerOf(o.Run, "broker.heartbeat.interval.ms", 2*time.Second); heartbeat.value > fit/3 {
			changes = append(changes, heartbeat.at((fit/4).Truncate(100*time.Millisecond))+" on the brokers")
		}
	}
	if request != fitRequest {
		changes = append(changes, fmt.Sprintf("request.timeout.ms=%d in the client", fitRequest.Milliseconds()))
	}
	if len(changes) == 0 {
		return Remedy{why, "The session and request time-outs already fit the budget. " + noRemedy}
	}
	return Remedy{why, "Set " + listed(changes) + "." + ifZooKeeper(o.Run) + tradeOff}
}

// ControllerRemedy names the timers that decide how soon a controller is replaced.
func ControllerRemedy(run *history.Run, budget time.Duration) Remedy {
	if withZooKeeper(run) {
		session, fit := sessionOf(run), (budget * 2 / 3).Truncate(500*time.Millisecond)
		r := Remedy{Why: fmt.Sprintf("Unless the controller closes its ZooKeeper session, no other broker can take over before that times out (%s).", session)}
		if fit < 2*shortestSession { // ZooKeeper grants no less than two of its ticks, of 2 s by default
			r.Fix = fmt.Sprintf("It would take %s on the brokers, which is less than ZooKeeper grants with its usual tickTime. Allow a longer budget, or move to KRaft.", session.at(budget*2/3))
		} else {
			r.Fix = advise(session.value > fit, "Set "+session.at(fit)+" on the brokers."+tradeOff)
		}
		return r
	}
	fetch, election := timerOf(run, "controller.quorum.fetch.timeout.ms", 2*time.Second), timerOf(run, "controller.quorum.election.timeout.ms", time.Second)
	fit := (budget / 3).Truncate(10 * time.Millisecond)
	return Remedy{
		Why: fmt.Sprintf("Unless the controller resigns, the others miss it only after their fetch time-out (%s), and a split vote costs up to twice the election time-out (%s).", fetch, election),
		Fix: advise(fetch.value > fit || election.value > fit/2,
			"Set "+fetch.at(min(fit, fetch.value))+" and "+election.at(min(fit/2, election.value))+" on the controllers."+ifZooKeeper(run)+tradeOff),
	}
}
