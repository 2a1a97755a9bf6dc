package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/nemesis"
)

// builder collects the steps of one schedule.
type builder struct {
	space    *space
	workload string
	steps    []step
	// faults is how many of the steps are faults.
	faults int
	// combinations are those that the steps aim at.
	combinations []combination
}

// episodeBuilder adds the steps of one episode.
type episodeBuilder struct {
	*builder
	random *rand.Rand
	// focus is the partition that most faults aim at, since faults on one partition compound.
	focus int32
	// nextTarget is a node that has just become interesting, or zero.
	nextTarget target
	// moment is what the last step has waited for, or empty.
	moment           string
	earlier, inForce []addedFault
	// holdsOpener is set if the opener stays in force until the cluster has recovered from the other faults.
	holdsOpener bool
	// single is set if the episode has only one fault, so that no other can make a failpoint fire.
	single bool

	uncleanShutdowns int
	lostData         bool
}

// addedFault is a fault that has its step.
type addedFault struct {
	name, kind string
	traits     trait.Set
	target     target
}

func (b *builder) add(s step) { b.steps = append(b.steps, s) }

func (b *builder) setup() trait.Setup { return b.space.setup(b.workload, b.faults) }

func (b *builder) addEpisode(plan episode) {
	e := &episodeBuilder{builder: b, random: rand.New(rand.NewPCG(plan.seeds[0], 1)), single: plan.faults() == 1}
	e.focus = int32(e.random.IntN(partitions))
	if plan.opener != nil {
		e.addOpener(*plan.opener)
	}
	seeds := plan.seeds
	if plan.lastReplica != nil {
		e.loseEveryReplica(seeds[:e.space.topic.Replication], *plan.lastReplica)
		seeds = seeds[e.space.topic.Replication:]
	}
	for i, seed := range seeds {
		e.random = rand.New(rand.NewPCG(seed, 0))
		e.awaitReaction(e.addRandomFault())
		moreFollow := i < len(seeds)-1
		if moreFollow && len(e.inForce) > 0 && e.random.IntN(3) == 0 {
			e.awaitRecovery(e.heal(e.random.IntN(len(e.inForce))))
		}
	}
	e.sleepUpTo(time.Second)
	e.healAll()
}

func (e *episodeBuilder) addOpener(o opener) {
	openers := e.space.openersOf(o.kind, e.setup())
	if o.index >= len(openers) { // Its facility has been found missing since it was drawn.
		return
	}
	chosen := openers[o.index]
	fault := e.addFault(o.kind, target{}, chosen.Settings)
	switch chosen.Then {
	case trait.NextFault:
	case trait.NextFaultOnSameNode:
		e.nextTarget = target{name: fault.name}
	case trait.HealAfterWrites:
		e.add(step{Wait: &scenario.Condition{Acked: 20}})
		e.heal(0)
	case trait.HealLast:
		e.inForce = nil
		e.holdsOpener = true
	}
}

// addRandomFault draws faults by their weights, until one keeps the episode within Kafka's promise.
func (e *episodeBuilder) addRandomFault() addedFault {
	setup := e.setup()
	var weighted []*nemesis.Kind
	for _, kind := range e.space.faults {
		if len(e.space.choicesOf(kind, setup)) > 0 && (!e.single || !kind.Traits.Fires) {
			weighted = append(weighted, slices.Repeat([]*nemesis.Kind{&kind}, kind.Traits.Search.Weight)...)
		}
	}
	for {
		kind := *pick(e.random, weighted...)
		choice := pick(e.random, e.space.choicesOf(kind, setup)...)
		allowed := kind.Traits.Search.Targets
		if choice.BrokersOnly {
			allowed = trait.BrokersOnly
		}
		at := e.drawTarget(allowed, choice.Harm)
		if e.space.holdsOnlyMetadata(at) || e.countHarm(choice) {
			return e.addFault(kind, at, choice.Settings)
		}
	}
}

// countHarm adds the choice's harm to the episode's. It returns false, and adds none, if that would be more than
// Kafka promises to survive.
func (e *episodeBuilder) countHarm(choice trait.Choice) bool {
	if choice.Harm == trait.Harmless {
		return true
	}
	uncleanShutdowns := e.uncleanShutdowns + max(1, choice.Brokers)
	lostData := e.lostData || choice.Harm == trait.LosesData
	if lostData && uncleanShutdowns > e.space.maxUnclean(e.workload) && !e.space.beyondPromise {
		return false
	}
	e.uncleanShutdowns = uncleanShutdowns
	e.lostData = lostData
	return true
}

func (e *episodeBuilder) addFault(kind nemesis.Kind, at target, settings trait.Settings) addedFault {
	e.faults++
	fault := addedFault{name: fmt.Sprintf("f%d", e.faults), kind: kind.Name, traits: kind.Traits, target: at}
	// Only an episode's first fault must be injected, because an earlier one may have taken a later one's target.
	optional := len(e.earlier) > 0 || kind.Traits.Fires
	e.add(step{Fault: kind.Name, Name: fault.name, Target: at.String(), Settings: settings, Optional: optional})
	for _, earlier := range e.earlier {
		e.combinations = append(e.combinations, combination{earlier: earlier, fault: fault})
	}
	if e.moment != "" {
		e.combinations = append(e.combinations, combination{moment: e.moment, fault: fault})
	}
	e.earlier, e.moment = append(e.earlier, fault), ""
	if !kind.Instant {
		e.inForce = append(e.inForce, fault)
	}
	return fault
}

// awaitReaction times what comes next to fall into an election or an ISR change that the fault causes.
func (e *episodeBuilder) awaitReaction(fault addedFault) {
	if fault.traits.Fires { // If it does not fire soon, the next fault may make it do so.
		e.await(scenario.Condition{Fired: fault.name}, 1500*time.Millisecond)
		return
	}
	limit := e.space.sessionTimeout() + 2*time.Second
	if !fault.traits.Search.RemovesNode || e.random.IntN(4) == 0 {
		e.sleepUpTo(limit)
		return
	}
	at := fault.target
	switch at.name {
	case leader:
		e.await(scenario.Condition{Partition: at.partition, NewLeader: new(true)}, limit)
		e.nextTarget, e.moment = pick(e.random, at, at, target{}), afterElection
	case follower:
		e.await(scenario.Condition{Partition: at.partition, OutOfISR: nemesis.Targets{fault.name}}, limit)
		e.nextTarget = pick(e.random, target{leader, at.partition}, target{})
	case controller:
		e.await(scenario.Condition{NewController: new(true)}, limit)
		e.nextTarget, e.moment = pick(e.random, at, target{}), afterElection
	case transactionCoordinator, groupCoordinator: // No condition shows that a coordinator has moved.
		e.add(step{Sleep: e.space.sessionTimeout()})
		e.sleepUpTo(time.Second)
		e.nextTarget = pick(e.random, at, target{})
	default:
		e.sleepUpTo(limit)
	}
}

// awaitRecovery times what comes next to fall into a healed broker's log recovery, or its return to the ISR.
func (e *episodeBuilder) awaitRecovery(healed addedFault) {
	if !healed.target.isReplica() {
		return
	}
	limit := e.space.sessionTimeout() + 3*time.Second
	node := nemesis.Targets{healed.name}
	if healed.traits.Search.RecoversLogs {
		e.moment = afterRestart
	}
	if healed.traits.Search.RecoversLogs && e.random.IntN(2) == 0 {
		e.await(scenario.Condition{On: node, Logged: "Loading logs"}, limit)
		e.nextTarget = target{name: healed.name}
		return
	}
	e.await(scenario.Condition{Partition: healed.target.partition, InISR: node}, limit)
	e.nextTarget = target{leader, healed.target.partition}
}

// await waits for a moment that may never come.
func (e *episodeBuilder) await(condition scenario.Condition, limit time.Duration) {
	e.add(step{Wait: &condition, Timeout: limit, Optional: true})
}

func (e *episodeBuilder) sleepUpTo(limit time.Duration) {
	duration := 300*time.Millisecond + time.Duration(e.random.Int64N(int64(limit)))
	e.add(step{Sleep: duration.Round(100 * time.Millisecond)})
}

// heal heals the fault at that index of inForce.
func (e *episodeBuilder) heal(index int) addedFault {
	fault := e.inForce[index]
	e.inForce = slices.Delete(e.inForce, index, index+1)
	e.add(step{Heal: fault.name})
	return fault
}

func (e *episodeBuilder) healAll() {
	if e.holdsOpener {
		for len(e.inForce) > 0 {
			e.heal(len(e.inForce) - 1)
		}
		e.add(step{Wait: &scenario.Condition{Healthy: new(true)}})
	}
	e.add(step{Heal: "all"})
	e.add(step{Wait: &scenario.Condition{Healthy: new(true), Acked: 50}})
}
