package search

import (
	"math/rand/v2"
	"slices"

	"github.com/ackproof/ackproof/workloads"
)

const (
	// freshFirst is how many schedules come before the first variation.
	freshFirst = 8
	// maxEpisodeSeeds bounds how far variations may lengthen an episode.
	maxEpisodeSeeds = 5
	// candidates is how many episodes are drawn for each that is used. More would drown out the faults' weights.
	candidates = 4
)

// generator makes schedules. Fresh ones depend on the seed and on what has been tried. Variations also depend on what
// earlier ones reached.
type generator struct {
	space   *space
	covered *coverage
	// faultsEach is how many faults each schedule has, or zero for a few.
	faultsEach     int
	fresh, varying *rand.Rand
	// Each of these is used up before it is filled again, so that a short search still tries everything.
	unusedWorkloads []string
	unusedOpeners   map[string][]*opener
	// The workloads with transactions, and those without, each get every fault on a last replica.
	transactionalDraws, plainDraws lastReplicaDraws

	generated int
	parents   []parent
}

type lastReplicaDraws struct {
	count  int
	unused []lastReplicaFault
}

// parent is a schedule that reached new states. Its weight is how likely it is to be varied.
type parent struct {
	schedule
	weight int
}

func newGenerator(s *space, covered *coverage, seed int64, shard, faultsEach int) *generator {
	return &generator{
		space:         s,
		covered:       covered,
		faultsEach:    faultsEach,
		fresh:         rand.New(rand.NewPCG(uint64(seed), uint64(2*shard))),
		varying:       rand.New(rand.NewPCG(uint64(seed), uint64(2*shard+1))),
		unusedOpeners: map[string][]*opener{},
	}
}

// next makes every third schedule a variation, after the first few.
func (g *generator) next() (plan schedule, varied bool) {
	g.generated++
	if g.generated > freshFirst && g.generated%3 == 0 && len(g.parents) > 0 {
		return g.vary(g.drawParent()), true
	}
	plan = schedule{workload: g.drawWorkload(), workloadSeed: g.fresh.Uint64()}
	remaining := g.faultsEach
	if remaining == 0 {
		remaining = 4 + g.fresh.IntN(4)
	}
	for remaining > 0 {
		e := g.drawEpisode(plan.workload, remaining, len(plan.episodes) == 0)
		plan.episodes = append(plan.episodes, e)
		remaining -= e.faults()
	}
	return plan, false
}

// drawEpisode draws several, and keeps the one with the most that has not been tried.
func (g *generator) drawEpisode(workload string, maxFaults int, first bool) episode {
	var e episode
	if first && maxFaults >= g.space.topic.Replication {
		e.lastReplica = g.drawLastReplicaFault(workload)
	}
	if maxFaults > 1 && e.lastReplica == nil {
		e.opener = g.drawOpener(workload)
	}
	size := min(maxFaults, 2+g.fresh.IntN(3))
	if e.lastReplica != nil {
		size = max(size, g.space.topic.Replication)
	}
	var best []combination
	for i := range candidates {
		candidate := episode{opener: e.opener, lastReplica: e.lastReplica}
		for candidate.faults() < size {
			candidate.seeds = append(candidate.seeds, g.fresh.Uint64())
		}
		aimedAt := g.space.build(schedule{workload: workload, episodes: []episode{candidate}}).combinations
		if i == 0 || g.covered.interest(aimedAt) > g.covered.interest(best) {
			e, best = candidate, aimedAt
		}
	}
	for _, combination := range best {
		g.covered.Tried[combination.String()]++
	}
	return e
}

// drawWorkload takes transactions twice as often as the others, since they have the most ways to go wrong.
func (g *generator) drawWorkload() (workload string) {
	if len(g.unusedWorkloads) == 0 {
		g.unusedWorkloads = slices.Clone(g.space.workloads)
		if slices.Contains(g.space.workloads, workloads.Transaction) {
			g.unusedWorkloads = append(g.unusedWorkloads, workloads.Transaction)
		}
	}
	workload, g.unusedWorkloads = takeOne(g.fresh, g.unusedWorkloads)
	return workload
}

// drawOpener returns nil for an episode with no opener, three times in each round.
func (g *generator) drawOpener(workload string) (drawn *opener) {
	unused := g.unusedOpeners[workload]
	if len(unused) == 0 {
		unused = []*opener{nil, nil, nil}
		setup := g.space.setup(workload, 0)
		for _, kind := range g.space.faults {
			for index := range g.space.openersOf(kind, setup) {
				unused = append(unused, &opener{kind: kind, index: index})
			}
		}
	}
	drawn, g.unusedOpeners[workload] = takeOne(g.fresh, unused)
	return drawn
}

// drawLastReplicaFault always draws one until each has come twice, and then one time in three. Otherwise, and if the
// cluster allows none, it returns nil.
func (g *generator) drawLastReplicaFault(workload string) *lastReplicaFault {
	setup := g.space.setup(workload, 0)
	all := g.space.lastReplicaFaults(setup)
	draws := &g.plainDraws
	if setup.Commits {
		draws = &g.transactionalDraws
	}
	if len(all) == 0 || (draws.count >= 2*len(all) && g.fresh.IntN(3) > 0) {
		return nil
	}
	if len(draws.unused) == 0 {
		draws.unused = all
	}
	draws.count++
	var drawn lastReplicaFault
	drawn, draws.unused = takeOne(g.fresh, draws.unused)
	return &drawn
}

func takeOne[T any](random *rand.Rand, items []T) (taken T, rest []T) {
	i := random.IntN(len(items))
	taken = items[i]
	return taken, slices.Delete(items, i, i+1)
}

// dropWorkload leaves a workload out of every later schedule.
func (g *generator) dropWorkload(workload, why string) {
	g.space.workloads = slices.DeleteFunc(g.space.workloads, func(other string) bool { return other == workload })
	g.space.droppedWorkloads = append(g.space.droppedWorkloads, "The "+workload+" workload was left out: "+why+".")
	g.unusedWorkloads = nil
	g.parents = nil
}

// credit makes a schedule likelier to be varied, by the number of new states that it reached.
func (g *generator) credit(plan schedule, newStates int) {
	if newStates > 0 {
		g.parents = append(g.parents, parent{plan, newStates})
	}
}

// drawParent draws a parent by its weight, and halves that weight.
func (g *generator) drawParent() schedule {
	total := 0
	for _, p := range g.parents {
		total += p.weight
	}
	point := g.varying.IntN(total)
	i := 0
	for point >= g.parents[i].weight {
		point -= g.parents[i].weight
		i++
	}
	plan := g.parents[i].schedule
	g.parents[i].weight /= 2
	if g.parents[i].weight == 0 {
		g.parents = slices.Delete(g.parents, i, i+1)
	}
	return plan
}

// vary gives each episode another last fault, or one more.
func (g *generator) vary(plan schedule) schedule {
	plan.episodes = slices.Clone(plan.episodes)
	for i, e := range plan.episodes {
		kept := e.seeds
		if g.faultsEach > 0 || len(kept) >= maxEpisodeSeeds || g.varying.IntN(2) == 0 {
			kept = kept[:len(kept)-1]
		}
		plan.episodes[i].seeds = slices.Concat(kept, []uint64{g.varying.Uint64()})
	}
	return plan
}
