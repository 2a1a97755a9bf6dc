package search

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/workloads"
)

// schedule is all that decides one scenario.
type schedule struct {
	load     string
	seed     uint64 // of the workload's settings
	episodes []episode
}

// scenario writes the schedule as a file that stands alone, and reads it back as any other.
func (g *ground) scenario(plan schedule, name, description string, seed int64) (*scenario.Scenario, error) {
	s := script{ground: g, load: plan.load, random: rand.New(rand.NewPCG(plan.seed, 0))}
	text := g.settings(s.workload()) + "steps:\n"
	for _, e := range plan.episodes {
		s.write(e)
	}
	for _, step := range s.steps {
		text += "  - " + step + "\n"
	}
	draft, err := scenario.Parse(name, []byte(text), g.overrides)
	if err != nil {
		return nil, err
	}
	outline, err := draft.Outline()
	if err != nil {
		return nil, err
	}
	outline.Description = description + howToRun(draft, seed)
	return scenario.Parse(name, outline.Text(), g.overrides)
}

func (s *script) workload() string {
	keys := "kind: " + s.load + ", rate: 300"
	switch s.load {
	case workloads.Transaction:
		keys = fmt.Sprintf("kind: %s, producers: 4, rate: 200, transaction-size: %d, abort-every: %s", s.load, 2+s.random.IntN(3), s.pick("2", "2", "3"))
	case workloads.Group:
		// The version of an image or a folder is not known yet.
		level, set := s.cluster.Features["group.version"]
		if s.kafka.Image == "" && s.kafka.Home == "" && dist.AtLeast(s.kafka.Release(), "4.0") && (!set || level > 0) {
			keys += ", protocol: " + s.pick("classic", "consumer")
		}
	case workloads.Append:
		keys += ", compression: " + s.pick("none", "lz4") + ", linger: " + s.pick("0s", "10ms", "50ms")
	}
	return keys
}

// dealer makes schedules. Fresh ones depend on the seed alone. Variations also depend on what earlier ones reached.
type dealer struct {
	*ground
	fresh, varying *rand.Rand
	// faults is how many each schedule has, or zero for a few.
	faults int
	// The decks are dealt to the end before they are shuffled again, so that a short search still tries everything.
	loadDeck    []string
	openerDecks map[string][]opener

	dealt   int
	parents []parent
}

// parent is a schedule that reached new states.
type parent struct {
	schedule
	worth int
}

func newDealer(g *ground, seed int64, shard, faults int) *dealer {
	return &dealer{
		ground: g, faults: faults, openerDecks: map[string][]opener{},
		fresh: rand.New(rand.NewPCG(uint64(seed), uint64(2*shard))), varying: rand.New(rand.NewPCG(uint64(seed), uint64(2*shard+1))),
	}
}

// freshFirst is how many schedules come before the first variation.
const freshFirst = 8

// next makes every third schedule a variation.
func (d *dealer) next() (plan schedule, varied bool) {
	if d.dealt++; d.dealt > freshFirst && d.dealt%3 == 0 && len(d.parents) > 0 {
		return d.vary(), true
	}
	plan = schedule{load: deal(d.fresh, &d.loadDeck, d.loadsToDeal), seed: d.fresh.Uint64()}
	left := d.faults
	if left == 0 {
		left = 4 + d.fresh.IntN(4)
	}
	for left > 0 {
		var e episode
		if deck := d.openerDecks[plan.load]; left > 1 {
			e.opener = deal(d.fresh, &deck, func() []opener { return d.openers(plan.load) })
			d.openerDecks[plan.load] = deck
		}
		for size := min(left, 2+d.fresh.IntN(3)); e.faults() < size; {
			e.seeds = append(e.seeds, d.fresh.Uint64())
		}
		plan.episodes, left = append(plan.episodes, e), left-e.faults()
	}
	return plan, false
}

// loadsToDeal has transactions twice, since they have the most ways to go wrong.
func (d *dealer) loadsToDeal() []string {
	if slices.Contains(d.loads, workloads.Transaction) {
		return append(slices.Clone(d.loads), workloads.Transaction)
	}
	return slices.Clone(d.loads)
}

func deal[T comparable](random *rand.Rand, deck *[]T, full func() []T) T {
	if len(*deck) == 0 {
		*deck = full()
	}
	i := random.IntN(len(*deck))
	card := (*deck)[i]
	*deck = slices.Delete(*deck, i, i+1)
	return card
}

// credit makes a schedule likelier to be varied, by the number of new states that it reached.
func (d *dealer) credit(plan schedule, newStates int) {
	if newStates > 0 {
		d.parents = append(d.parents, parent{plan, newStates})
	}
}

// vary draws a parent by its worth, which it halves, and gives each of its episodes another ending.
func (d *dealer) vary() schedule {
	total := 0
	for _, p := range d.parents {
		total += p.worth
	}
	i := 0
	for lot := d.varying.IntN(total); lot >= d.parents[i].worth; i++ {
		lot -= d.parents[i].worth
	}
	plan := d.parents[i].schedule
	if d.parents[i].worth /= 2; d.parents[i].worth == 0 {
		d.parents = slices.Delete(d.parents, i, i+1)
	}
	const longest = 5
	plan.episodes = slices.Clone(plan.episodes)
	for i, e := range plan.episodes {
		seeds := e.seeds
		if d.faults > 0 || len(seeds) >= longest || d.varying.IntN(2) == 0 {
			seeds = seeds[:len(seeds)-1]
		}
		plan.episodes[i].seeds = slices.Concat(seeds, []uint64{d.varying.Uint64()})
	}
	return plan
}
