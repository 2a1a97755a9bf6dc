package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// The keys of each form of step.
type (
	faultStep struct {
		Fault      string        `yaml:"fault"`
		Name       string        `yaml:"name"`
		For        time.Duration `yaml:"for" range:"1ms 24h"`
		Background bool          `yaml:"background"`
		Optional   bool          `yaml:"optional"`
		Budget     Budget        `yaml:"budget"`
	}
	healStep struct {
		Heal string `yaml:"heal"`
	}
	sleepStep struct {
		Sleep time.Duration `yaml:"sleep" range:"1ms 24h"`
	}
	waitStep struct {
		Wait     Condition     `yaml:"wait"`
		Timeout  time.Duration `yaml:"timeout" range:"1ms 24h"`
		Optional bool          `yaml:"optional"`
		AtLeast  time.Duration `yaml:"at-least" range:"1ms 24h"`
		AtMost   time.Duration `yaml:"at-most" range:"1ms 24h"`
	}
	assertStep struct {
		Assert Condition     `yaml:"assert"`
		For    time.Duration `yaml:"for" range:"1ms 24h"`
	}
)

// stepReader knows which faults the steps so far have named, and which are in force.
type stepReader struct {
	*decoder
	scenario       *Scenario
	named, inForce []string
}

func (d *decoder) steps(s *Scenario, list *yaml.Node) error {
	if list == nil || list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return d.errorOn("a scenario needs a list of steps, as in `steps: [{fault: kill, for: 5s}]`", "steps")
	}
	if err := d.count(list, "steps", len(list.Content)); err != nil {
		return err
	}
	r := &stepReader{decoder: d, scenario: s}
	for _, node := range list.Content {
		step, err := r.step(resolved(node))
		if err != nil {
			return err
		}
		step.Line = node.Line
		s.Steps = append(s.Steps, step)
	}
	return nil
}

func (r *stepReader) step(node *yaml.Node) (step Step, err error) {
	r.lines, r.targets = map[string]int{}, nil
	verbs := []string{"fault", "heal", "sleep", "wait", "assert"}
	given := slices.DeleteFunc(slices.Clone(verbs), func(verb string) bool { return valueOf(node, verb) == nil })
	if len(given) > 1 {
		return step, r.errorAt(node.Line, fmt.Sprintf("this step is both %s and %s; start each with a dash of its own", given[0], given[1]))
	}
	switch cmp.Or(append(given, "")...) {
	case "fault":
		return r.fault(node)
	case "heal":
		return r.heal(node)
	case "sleep":
		var keys sleepStep
		err = r.into(node, "", reflect.ValueOf(&keys).Elem())
		return Step{Sleep: keys.Sleep}, err
	case "wait":
		var keys waitStep
		err = cmp.Or(r.into(node, "", reflect.ValueOf(&keys).Elem()), r.checkCondition(&keys.Wait, valueOf(node, "wait")))
		err = cmp.Or(err, r.checkTimes(keys))
		timeout := cmp.Or(keys.Timeout, max(r.scenario.Patience, 2*keys.AtMost, 2*keys.AtLeast))
		return Step{Wait: &keys.Wait, Timeout: timeout, Optional: keys.Optional, AtLeast: keys.AtLeast, AtMost: keys.AtMost}, err
	case "assert":
		var keys assertStep
		err = cmp.Or(r.into(node, "", reflect.ValueOf(&keys).Elem()), r.checkCondition(&keys.Assert, valueOf(node, "assert")))
		if c := keys.Assert; err == nil && (c.Acked+c.Refused+c.Processed > 0 || c.Error != "" || c.HighWatermark == "moving") {
			err = r.errorAt(node.Line, "this counts from the start of the step, so it cannot hold at once; use wait, with at-most")
		}
		return Step{Assert: &keys.Assert, For: keys.For}, err
	}
	word := node.Value
	if len(node.Content) > 0 {
		word = node.Content[0].Value
	}
	if _, isFault := nemesis.KindNamed(word); isFault {
		return step, r.errorAt(node.Line, fmt.Sprintf("write this step as `- fault: %s`", word))
	}
	return step, r.errorAt(node.Line, fmt.Sprintf("unknown step %q; %s", word, Suggest(word, verbs)))
}

// checkTimes refuses a wait that no cluster could satisfy. An optional wait may still be passed over.
func (r *stepReader) checkTimes(wait waitStep) error {
	const problem = "at-least %s is not below %s %s, so this wait can never pass; lower at-least or raise %[2]s"
	switch {
	case wait.Optional:
		return nil
	case wait.AtMost > 0 && wait.AtLeast >= wait.AtMost:
		return r.errorOn(fmt.Sprintf(problem, wait.AtLeast, "at-most", wait.AtMost), "at-least")
	case wait.Timeout > 0 && wait.AtLeast >= wait.Timeout:
		return r.errorOn(fmt.Sprintf(problem, wait.AtLeast, "timeout", wait.Timeout), "at-least")
	}
	return nil
}

func (r *stepReader) fault(node *yaml.Node) (Step, error) {
	word := valueOf(node, "fault")
	kind, known := nemesis.KindNamed(strings.ToLower(word.Value))
	if !known {
		var names []string
		for _, kind := range nemesis.Kinds() {
			names = append(names, kind.Name)
		}
		return Step{}, r.errorAt(word.Line, fmt.Sprintf("unknown fault %q; %s", word.Value, Suggest(word.Value, names)))
	}
	var keys faultStep
	fault := kind.New()
	if err := cmp.Or(r.into(node, "", reflect.ValueOf(&keys).Elem(), reflect.ValueOf(fault).Elem()), r.checkTargets()); err != nil {
		return Step{}, err
	}
	if key, err := nemesis.Conflict(fault, r.scenario.Cluster); err != nil {
		return Step{}, r.errorOn(err.Error(), key, "fault")
	}
	step := Step{Kind: kind, Fault: fault, Name: cmp.Or(keys.Name, kind.Name), For: keys.For, Optional: keys.Optional, Budget: keys.Budget}
	step.Background = keys.Background
	load, request, partition := r.scenario.Cases[0].Workload, textOf(node, "request"), textOf(node, "partition")
	index, _ := strconv.Atoi(partition) // it has been decoded as a number
	switch {
	case !r.hasPartition(index):
		return step, r.errorOn(noPartition(index), "partition")
	case kind.Requests && len(r.scenario.Cases) > 1:
		return step, r.errorOn(kind.Name+" acts on one request, so it would leave all cases but one untouched; use a scenario with one case", "fault")
	case request == "offset-commit" && load.Kind != workloads.Group, (request == "commit" || request == "abort") && !load.Transactional():
		return step, r.errorOn(fmt.Sprintf("the %s workload sends no %s request; change workload.kind", load.Kind, request), "request")
	case kind.Traits.AddsPartitions && load.Kind == workloads.Java:
		return step, r.errorOn("the java workload takes one partition; use another workload.kind", "fault")
	case !plainWord.MatchString(step.Name) || slices.Contains(nemesis.Roles(r.scenario.Cluster), step.Name):
		return step, r.errorOn(fmt.Sprintf("%q cannot name a fault; use a plain word that is not a role or a node", step.Name), "name")
	case kind.Instant && keys.For > 0:
		return step, r.errorOn(kind.Name+" is over at once, so it takes no `for`; add a sleep step", "for")
	case keys.Background && keys.For == 0:
		return step, r.errorOn("background needs `for`; a fault without it already stays until a heal step", "background")
	case kind.Upgrade && r.scenario.To == "":
		return step, r.errorOn(kind.Name+" needs a version to go to; give --to, or set upgrade-to", "fault")
	case kind.Group && !load.Grouped():
		return step, r.errorOn(kind.Name+" needs a workload of the kind group or pipeline", "fault")
	case kind.Requests && (load.Kind == workloads.Java || load.Kind == workloads.Command):
		return step, r.errorOn(kind.Name+" acts only on ackproof's own clients, not on "+load.Kind, "fault")
	}
	r.named = append(r.named, step.Name)
	if !kind.Instant && (keys.For == 0 || keys.Background) {
		r.inForce = append(r.inForce, step.Name)
	}
	return step, nil
}

func (r *stepReader) heal(node *yaml.Node) (Step, error) {
	var keys healStep
	if err := r.into(node, "", reflect.ValueOf(&keys).Elem()); err != nil {
		return Step{}, err
	}
	if keys.Heal != "all" && !slices.Contains(r.inForce, keys.Heal) {
		return Step{}, r.errorOn(fmt.Sprintf("no fault named %q is in force here; %s", keys.Heal, Suggest(keys.Heal, append(r.inForce, "all"))), "heal")
	}
	r.inForce = slices.DeleteFunc(r.inForce, func(name string) bool { return keys.Heal == "all" || name == keys.Heal })
	return Step{Heal: keys.Heal}, nil
}

func (r *stepReader) checkTargets() error {
	choices, load := append(nemesis.Roles(r.scenario.Cluster), r.named...), r.scenario.Cases[0].Workload
	for _, m := range r.targets {
		role, number, _ := strings.Cut(m.target, ":")
		index, err := strconv.Atoi(number)
		numbered := err == nil && slices.Contains(nemesis.PartitionRoles(), role)
		switch {
		case numbered && !r.hasPartition(index):
			return r.errorAt(m.line, noPartition(index))
		case !numbered && !slices.Contains(choices, m.target):
			return r.errorAt(m.line, fmt.Sprintf("unknown target %q; %s", m.target, Suggest(m.target, choices)))
		case role == "group-coordinator" && !load.Grouped(), role == "transaction-coordinator" && !load.Transactional():
			return r.errorAt(m.line, fmt.Sprintf("the %s workload has no %s; change workload.kind", load.Kind, role))
		case role == "standby-controller" && r.scenario.Cluster.Controllers == 1:
			return r.errorAt(m.line, "one controller has no standby; set cluster.controllers to 3")
		}
	}
	return nil
}

func textOf(mapping *yaml.Node, key string) string {
	if value := valueOf(mapping, key); value != nil {
		return strings.ToLower(value.Value)
	}
	return ""
}

func noPartition(index int) string {
	return fmt.Sprintf("the topic has no partition %d; they count from 0", index)
}

func errorNames() (names []string) {
	for code := int16(1); kerr.TypedErrorForCode(code) != kerr.UnknownServerError; code++ {
		names = append(names, kerr.TypedErrorForCode(code).Message)
	}
	return append(names, kerr.UnknownServerError.Message)
}

func (r *stepReader) hasPartition(index int) bool {
	lacksIt := func(c Case) bool { return index >= c.Topic.Partitions }
	return index >= 0 && (!slices.ContainsFunc(r.scenario.Cases, lacksIt) ||
		slices.ContainsFunc(r.scenario.Steps, func(step Step) bool { return step.Kind.Traits.AddsPartitions }))
}

func (r *stepReader) checkCondition(c *Condition, node *yaml.Node) error {
	switch {
	case c.isEmpty():
		return r.errorAt(node.Line, "this claims nothing; add a condition, as in {new-leader: true}")
	case !r.hasPartition(int(c.Partition)):
		return r.errorAt(node.Line, noPartition(int(c.Partition)))
	case c.Error != "" && !slices.Contains(errorNames(), c.Error):
		return r.errorAt(node.Line, fmt.Sprintf("unknown error %q; %s", c.Error, Suggest(c.Error, errorNames())))
	case c.Processed > 0 && !r.scenario.Cases[0].Workload.Grouped():
		return r.errorAt(node.Line, "only a workload of the kind group or pipeline processes records")
	case c.KeptTail != nil && !slices.ContainsFunc(r.scenario.Steps, countsTail):
		return r.errorAt(node.Line, "kept-tail needs an earlier step with above-high-watermark")
	}
	var parts []string
	for pair := range slices.Chunk(node.Content, 2) {
		values := []string{resolved(pair[1]).Value}
		for _, item := range resolved(pair[1]).Content {
			values = append(values, item.Value)
		}
		parts = append(parts, pair[0].Value+": "+strings.TrimSpace(strings.Join(values, " ")))
	}
	c.Text = strings.Join(parts, ", ")
	return r.checkTargets()
}

func countsTail(step Step) bool {
	c := cmp.Or(step.Wait, step.Assert)
	return c != nil && c.AboveHighWatermark > 0
}
