package scenario

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/nemesis"
)

// Step is exactly one of a fault, a heal, a sleep, a wait and an assertion.
type Step struct {
	Line int

	Kind  nemesis.Kind
	Fault nemesis.Fault
	// Name is what later steps call the fault. It is the fault's kind, unless the file names it.
	Name string

	// Heal is the name of a fault, or "all".
	Heal  string
	Sleep time.Duration

	Wait, Assert *Condition

	// For is how long a fault lasts before it heals by itself, or how long an assertion must keep holding.
	For time.Duration
	// Background lets the next steps start before the fault's time is over.
	Background bool
	// A wait that passes its Timeout makes the run inconclusive, unless it is Optional.
	// An Optional fault is passed over if its target is not free.
	Timeout  time.Duration
	Optional bool
	// AtLeast and AtMost assert how long a wait takes.
	AtLeast, AtMost time.Duration
	// Budget is a fault's own, where it differs from the scenario's.
	Budget Budget
}

// stepReader reads a scenario's steps in order, so that it can check each against those before it.
type stepReader struct {
	*decoder
	scenario *Scenario
	// faultNames lists every fault so far, and activeFaults lists those that a heal step may name.
	faultNames, activeFaults []string
}

func (d *decoder) readSteps(s *Scenario, list *yaml.Node) error {
	if !isNonEmptyList(list) {
		return d.errorOn("steps", "a scenario needs a list of steps, as in `steps: [{fault: kill, for: 5s}]`")
	}
	if err := d.countItems(list, "steps", len(list.Content)); err != nil {
		return err
	}
	r := &stepReader{decoder: d, scenario: s}
	for _, node := range list.Content {
		step, err := r.readStep(followAlias(node))
		if err != nil {
			return err
		}
		step.Line = node.Line
		s.Steps = append(s.Steps, step)
	}
	return nil
}

// stepVerbs are the keys that say which form of step a mapping is.
var stepVerbs = []string{"fault", "heal", "sleep", "wait", "assert"}

func (r *stepReader) readStep(node *yaml.Node) (Step, error) {
	r.lines = map[string]int{}
	r.targets = nil
	verbs := slices.DeleteFunc(slices.Clone(stepVerbs), func(verb string) bool { return valueOf(node, verb) == nil })
	if len(verbs) == 0 {
		return Step{}, r.unknownStepError(node)
	}
	if len(verbs) > 1 {
		const problem = "this step is both %s and %s; start each with a dash of its own"
		return Step{}, r.errorAt(node.Line, problem, verbs[0], verbs[1])
	}
	switch verbs[0] {
	case "fault":
		return r.readFault(node)
	case "heal":
		return r.readHeal(node)
	case "sleep":
		return r.readSleep(node)
	case "wait":
		return r.readWait(node)
	default:
		return r.readAssert(node)
	}
}

func (r *stepReader) unknownStepError(node *yaml.Node) error {
	verb := node.Value
	if len(node.Content) > 0 {
		verb = node.Content[0].Value
	}
	if _, isFault := nemesis.KindNamed(verb); isFault {
		return r.errorAt(node.Line, "write this step as `- fault: %s`", verb)
	}
	return r.errorAt(node.Line, "unknown step %q; %s", verb, Suggest(verb, stepVerbs))
}

func (r *stepReader) readSleep(node *yaml.Node) (Step, error) {
	var keys struct {
		Sleep time.Duration `yaml:"sleep" range:"1ms 24h"`
	}
	err := r.decode(node, &keys)
	return Step{Sleep: keys.Sleep}, err
}

func (r *stepReader) readWait(node *yaml.Node) (Step, error) {
	var keys struct {
		Wait     Condition     `yaml:"wait"`
		Timeout  time.Duration `yaml:"timeout" range:"1ms 24h"`
		Optional bool          `yaml:"optional"`
		AtLeast  time.Duration `yaml:"at-least" range:"1ms 24h"`
		AtMost   time.Duration `yaml:"at-most" range:"1ms 24h"`
	}
	if err := r.decode(node, &keys); err != nil {
		return Step{}, err
	}
	if err := r.finishCondition(&keys.Wait, valueOf(node, "wait")); err != nil {
		return Step{}, err
	}
	step := Step{Wait: &keys.Wait, Optional: keys.Optional, AtLeast: keys.AtLeast, AtMost: keys.AtMost}
	step.Timeout = cmp.Or(keys.Timeout, max(r.scenario.Patience, 2*keys.AtMost, 2*keys.AtLeast))
	return step, r.checkWaitTimes(step)
}

// checkWaitTimes refuses a wait that no cluster could satisfy, unless it is optional.
func (r *stepReader) checkWaitTimes(wait Step) error {
	const problem = "at-least %s is not below %s %s, so this wait can never pass; lower at-least or raise %[2]s"
	switch {
	case wait.Optional || wait.AtLeast == 0:
		return nil
	case wait.AtMost > 0 && wait.AtLeast >= wait.AtMost:
		return r.errorOn("at-least", problem, wait.AtLeast, "at-most", wait.AtMost)
	case wait.AtLeast >= wait.Timeout:
		return r.errorOn("at-least", problem, wait.AtLeast, "timeout", wait.Timeout)
	}
	return nil
}

func (r *stepReader) readAssert(node *yaml.Node) (Step, error) {
	var keys struct {
		Assert Condition     `yaml:"assert"`
		For    time.Duration `yaml:"for" range:"1ms 24h"`
	}
	if err := r.decode(node, &keys); err != nil {
		return Step{}, err
	}
	if err := r.finishCondition(&keys.Assert, valueOf(node, "assert")); err != nil {
		return Step{}, err
	}
	if keys.Assert.countsFromStepStart() {
		const problem = "this counts from the start of the step, so it cannot hold at once; use wait, with at-most"
		return Step{}, r.errorAt(node.Line, problem)
	}
	return Step{Assert: &keys.Assert, For: keys.For}, nil
}

// checkTargets checks each node or role that the present step names.
func (r *stepReader) checkTargets() error {
	const noCoordinator = "the %s workload has no %s; change workload.kind"
	choices := append(nemesis.Roles(r.scenario.Cluster), r.faultNames...)
	workload := r.scenario.Cases[0].Workload
	for _, target := range r.targets {
		role, suffix, _ := strings.Cut(target.name, ":")
		partition, err := strconv.Atoi(suffix)
		if err == nil && slices.Contains(nemesis.PartitionRoles(), role) {
			if err := r.checkPartition(target.line, partition); err != nil {
				return err
			}
			continue
		}
		switch {
		case !slices.Contains(choices, target.name):
			return r.errorAt(target.line, "unknown target %q; %s", target.name, Suggest(target.name, choices))
		case role == "group-coordinator" && workload.Application != nil:
			r.scenario.Needs.Group = true
		case role == "transaction-coordinator" && workload.Application != nil:
			r.scenario.Needs.Transactions = true
		case role == "group-coordinator" && !workload.Grouped():
			return r.errorAt(target.line, noCoordinator, workload.Kind, role)
		case role == "transaction-coordinator" && !workload.Transactional():
			return r.errorAt(target.line, noCoordinator, workload.Kind, role)
		case role == "standby-controller" && r.scenario.Cluster.Controllers == 1:
			return r.errorAt(target.line, "one controller has no standby; set cluster.controllers to 3")
		}
	}
	return nil
}

// checkPartition refuses a partition that some case's topic lacks, unless an earlier step may have added it.
func (r *stepReader) checkPartition(line, partition int) error {
	missing := slices.ContainsFunc(r.scenario.Cases, func(c Case) bool { return partition >= c.Topic.Partitions })
	addsPartitions := func(step Step) bool { return step.Kind.Traits.AddsPartitions }
	topicGrew := slices.ContainsFunc(r.scenario.Steps, addsPartitions)
	if partition < 0 || (missing && !topicGrew) {
		return r.errorAt(line, "the topic has no partition %d; they count from 0", partition)
	}
	return nil
}
