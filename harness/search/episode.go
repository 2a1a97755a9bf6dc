package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// episode is overlapping faults, from a healthy cluster to a healthy cluster. Each fault has a seed of its own,
// so that a variation can keep the start of an episode and change its end.
type episode struct {
	opener opener
	seeds  []uint64
}

func (e episode) faults() int {
	if e.opener.kind == "" {
		return len(e.seeds)
	}
	return len(e.seeds) + 1
}

// script writes a schedule's steps.
type script struct {
	*ground
	load   string
	steps  []string
	faults int
	random *rand.Rand

	// The rest is about the episode that is being written.
	inForce   []placed
	first     bool
	focus     int    // the partition that most faults aim at, since faults on one partition compound
	aimNext   string // a target that has just become interesting
	uncleanly int    // brokers that have died
	lostData  bool
}

// placed is a fault in a script.
type placed struct {
	name, kind, target string
}

func (s *script) add(format string, values ...string) {
	for _, value := range values {
		format = strings.Replace(format, "%s", value, 1)
	}
	s.steps = append(s.steps, "{"+format+"}")
}

func (s *script) pick(choices ...string) string { return choices[s.random.IntN(len(choices))] }

// await waits for a moment that may never come.
func (s *script) await(condition string, limit time.Duration) {
	s.add("wait: {%s}, timeout: %s, optional: true", condition, limit.String())
}

func (s *script) sleep(most time.Duration) {
	s.add("sleep: %s", (300*time.Millisecond + time.Duration(s.random.Int64N(int64(most)))).Round(100*time.Millisecond).String())
}

func (s *script) fault(kind, target string, keys ...string) placed {
	s.faults++
	f := placed{fmt.Sprintf("f%d", s.faults), kind, target}
	if target != "" {
		keys = append([]string{"target: " + fmt.Sprintf("%q", target)}, keys...)
	}
	if !s.first { // what an earlier fault has done to its target is not known yet
		keys = append(keys, "optional: true")
	}
	s.first = false
	s.add(strings.Join(slices.DeleteFunc(append([]string{"fault: " + kind, "name: " + f.name}, keys...), func(key string) bool { return key == "" }), ", "))
	if known, _ := nemesis.KindNamed(kind); !known.Instant {
		s.inForce = append(s.inForce, f)
	}
	return f
}

func (s *script) write(e episode) {
	s.random = rand.New(rand.NewPCG(e.seeds[0], 1))
	s.inForce, s.first, s.focus, s.aimNext, s.uncleanly, s.lostData = nil, true, s.random.IntN(partitions), "", 0, false
	late := s.open(e.opener)
	for i, seed := range e.seeds {
		s.random = rand.New(rand.NewPCG(seed, 0))
		f := s.strike()
		if s.awaitMoment(f); i < len(e.seeds)-1 && len(s.inForce) > 0 && s.random.IntN(3) == 0 {
			s.healOne()
		}
	}
	s.sleep(time.Second)
	if late {
		for len(s.inForce) > 0 {
			s.heal(len(s.inForce) - 1)
		}
		s.add("wait: {healthy: true}")
	}
	s.add("heal: all")
	s.add("wait: {healthy: true, acked: 50}")
}

// open says whether it left a request held.
func (s *script) open(o opener) bool {
	switch o.kind {
	case "":
		return false
	case "reassign":
		o.keys = s.shifted(s.faults)
	}
	f := s.fault(o.kind, "", o.keys)
	switch {
	case o.late:
		s.inForce = nil
	case o.kind == "hold-request":
		s.add("wait: {acked: 20}")
		s.heal(0)
	case o.kind == "drop-reply": // the broker that took the request is still at work on it
		s.aimNext = f.name
	}
	return o.late
}

func (s *script) target(m move) string {
	if next := s.aimNext; m.aims != atNobody {
		if s.aimNext = ""; next != "" && (m.aims == atAnyNode && m.harm == harmless || !strings.Contains(next, "controller")) {
			return next
		}
	}
	partition := fmt.Sprint(s.focus)
	if s.random.IntN(5) == 0 {
		partition = fmt.Sprint(s.random.IntN(partitions))
	}
	roles := slices.Repeat([]string{"leader:" + partition}, 4)
	if s.topic.Replication > 1 {
		roles = append(roles, "follower:"+partition, "follower:"+partition, "follower:"+partition)
	}
	if spec := (workloads.Spec{Kind: s.load}); spec.Transactional() {
		roles = append(roles, "transaction-coordinator", "transaction-coordinator")
	}
	if spec := (workloads.Spec{Kind: s.load}); spec.Grouped() {
		roles = append(roles, "group-coordinator", "group-coordinator")
	}
	if m.aims == atAnyNode {
		if roles = append(roles, "controller", "controller"); s.cluster.Controllers > 1 {
			roles = append(roles, map[bool]string{false: "standby-controller", true: "zookeeper-1"}[s.cluster.ZooKeeper])
		}
	}
	return s.pick(roles...)
}

// strike draws moves until one fits the cluster and the promise.
func (s *script) strike() placed {
	var deck []move
	for _, m := range moves {
		if kind, _ := nemesis.KindNamed(m.kind); s.can(kind) {
			deck = append(deck, slices.Repeat([]move{m}, m.weight)...)
		}
	}
	for {
		m, target, keys, brokers := deck[s.random.IntN(len(deck))], "", "", 1
		if m.aims != atNobody {
			target = s.target(m)
		}
		if m.keys != nil {
			keys = s.pick(m.keys...)
		}
		dedicated := !s.cluster.Combined && !s.cluster.ZooKeeper
		switch {
		case !s.fits(m, keys):
			continue
		case m.kind == "rack-outage":
			rack := s.pick(s.cluster.Racks...)
			keys, brokers = "rack: "+rack, len(slices.DeleteFunc(slices.Clone(s.cluster.Racks), func(other string) bool { return other != rack }))
		case m.kind == "quorum-loss" && !dedicated:
			m.harm, brokers = unclean, (s.cluster.Controllers+1)/2
		case strings.Contains(target, "controller") && dedicated, strings.HasPrefix(target, "zookeeper"):
			m.harm = harmless // they sync every write
		case m.kind == "power-loss" && s.flushes():
			m.harm = unclean
		}
		if s.permits(m.harm, brokers) {
			return s.fault(m.kind, target, keys)
		}
	}
}

// permits counts the harm, unless it would take the episode beyond the promise.
func (s *script) permits(h harm, brokers int) bool {
	if h == harmless {
		return true
	}
	uncleanly, lostData := s.uncleanly+brokers, s.lostData || h == lossy
	if lostData && uncleanly > s.spare(s.load) && !s.beyond {
		return false
	}
	s.uncleanly, s.lostData = uncleanly, lostData
	return true
}

// awaitMoment times what comes next to fall into an election or an ISR change that the fault causes.
func (s *script) awaitMoment(f placed) {
	role, partition, _ := strings.Cut(f.target, ":")
	removes := slices.Contains([]string{"kill", "bounce", "pause", "partition", "one-way", "isolate", "disk-full", "disk-error", "power-loss", "wipe"}, f.kind)
	switch limit := s.session + 2*time.Second; {
	case !removes || s.random.IntN(4) == 0:
		s.sleep(limit)
	case role == "leader":
		s.await("partition: "+partition+", new-leader: true", limit)
		s.aimNext = s.pick(f.target, f.target, "")
	case role == "follower":
		s.await("partition: "+partition+", out-of-isr: "+f.name, limit)
		s.aimNext = s.pick("leader:"+partition, "")
	case role == "controller":
		s.await("new-controller: true", limit)
		s.aimNext = s.pick("controller", "")
	default:
		s.sleep(limit)
	}
}

func (s *script) heal(i int) placed {
	f := s.inForce[i]
	s.inForce = slices.Delete(s.inForce, i, i+1)
	s.add("heal: %s", f.name)
	return f
}

// healOne times what comes next to fall into a broker's log recovery, or its return to the ISR.
func (s *script) healOne() {
	f := s.heal(s.random.IntN(len(s.inForce)))
	role, partition, _ := strings.Cut(f.target, ":")
	restarts := slices.Contains([]string{"kill", "disk-full", "disk-error", "power-loss"}, f.kind)
	switch limit := s.session + 3*time.Second; {
	case role != "leader" && role != "follower":
	case restarts && s.random.IntN(2) == 0:
		s.await("on: "+f.name+", logged: Loading logs", limit)
		s.aimNext = f.name
	default:
		s.await("partition: "+partition+", in-isr: "+f.name, limit)
		s.aimNext = "leader:" + partition
	}
}
