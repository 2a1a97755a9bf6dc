package scenario

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// faultKeys are the keys that every fault step takes, besides those of its kind.
type faultKeys struct {
	Fault      string        `yaml:"fault"`
	Name       string        `yaml:"name"`
	For        time.Duration `yaml:"for" range:"1ms 24h"`
	Background bool          `yaml:"background"`
	Optional   bool          `yaml:"optional"`
	Budget     Budget        `yaml:"budget"`
}

func (r *stepReader) readFault(node *yaml.Node) (Step, error) {
	kind, known := nemesis.KindNamed(lowerTextOf(node, "fault"))
	if !known {
		return Step{}, r.unknownFaultError(valueOf(node, "fault"))
	}
	var keys faultKeys
	fault := kind.New()
	if err := r.decode(node, &keys, fault); err != nil {
		return Step{}, err
	}
	if err := r.checkTargets(); err != nil {
		return Step{}, err
	}
	if key, err := nemesis.Conflict(fault, r.scenario.Cluster); err != nil {
		return Step{}, r.errorAt(r.lineOf(key, "fault"), "%v", err)
	}
	if kind.Traits.Fires && r.targets == nil { // Its default target may not suit the workload.
		r.targets = []targetOnLine{{nemesis.TargetsOf(fault)[0], node.Line}}
		if err := r.checkTargets(); err != nil {
			return Step{}, err
		}
	}
	// A fault without this key acts on partition 0. Any other value has already been decoded as a number.
	partition, _ := strconv.Atoi(lowerTextOf(node, "partition"))
	if err := r.checkPartition(r.lineOf("partition"), partition); err != nil {
		return Step{}, err
	}
	if err := r.checkFaultSuitsWorkload(kind, lowerTextOf(node, "request")); err != nil {
		return Step{}, err
	}
	step := Step{
		Kind:       kind,
		Fault:      fault,
		Name:       cmp.Or(keys.Name, kind.Name),
		For:        keys.For,
		Background: keys.Background,
		Optional:   keys.Optional,
		Budget:     keys.Budget,
	}
	r.faultNames = append(r.faultNames, step.Name)
	if !kind.Instant && (step.For == 0 || step.Background) {
		r.activeFaults = append(r.activeFaults, step.Name)
	}
	return step, r.checkFaultStep(step)
}

// migrates looks ahead in the steps, because the cluster is settled before they are read.
func migrates(steps *yaml.Node) bool {
	return isNonEmptyList(steps) && slices.ContainsFunc(steps.Content, func(step *yaml.Node) bool {
		kind, _ := nemesis.KindNamed(lowerTextOf(followAlias(step), "fault"))
		return kind.Traits.Migrates
	})
}

func (r *stepReader) unknownFaultError(name *yaml.Node) error {
	var known []string
	for _, kind := range nemesis.Kinds() {
		known = append(known, kind.Name)
	}
	return r.errorAt(name.Line, "unknown fault %q; %s", name.Value, Suggest(name.Value, known))
}

func (r *stepReader) checkFaultSuitsWorkload(kind nemesis.Kind, request string) error {
	const neverSent = "the %s workload sends no %s request; change workload.kind"
	workload := r.scenario.Cases[0].Workload
	r.scenario.Needs.Application = r.scenario.Needs.Application || kind.Traits.OnApplication
	if workload.Application != nil {
		return r.checkFaultSuitsApplication(kind, request)
	}
	switch {
	case kind.Requests && len(r.scenario.Cases) > 1:
		const problem = "%s acts on one request, so it would leave all cases but one untouched; " +
			"use a scenario with one case"
		return r.errorOn("fault", problem, kind.Name)
	case workload.Kind == workloads.Command && kind.Requests: // The user's program may send any request.
	case request == "offset-commit" && workload.Kind != workloads.Group:
		return r.errorOn("request", neverSent, workload.Kind, request)
	case (request == "commit" || request == "abort") && !workload.Transactional():
		return r.errorOn("request", neverSent, workload.Kind, request)
	case kind.Traits.AddsPartitions && workload.Kind == workloads.Java:
		return r.errorOn("fault", "the java workload takes one partition; use another workload.kind")
	case kind.Traits.ChangesPassword && workload.Kind == workloads.Java:
		return r.errorOn("fault", "the java workload cannot take a new password; use another workload.kind")
	case kind.Group && !workload.Grouped():
		return r.errorOn("fault", "%s needs a workload of the kind group or pipeline", kind.Name)
	case kind.Requests && workload.Kind == workloads.Java:
		return r.errorOn("fault", "%s cannot reach the java workload, which runs inside the lab; "+
			"give a Java program after -- instead", kind.Name)
	}
	return nil
}

func (r *stepReader) checkFaultStep(step Step) error {
	switch {
	case !plainWord.MatchString(step.Name) || slices.Contains(nemesis.Roles(r.scenario.Cluster), step.Name):
		return r.errorOn("name", "%q cannot name a fault; use a plain word that is not a role or a node", step.Name)
	case step.Kind.Instant && step.For > 0:
		return r.errorOn("for", "%s is over at once, so it takes no `for`; add a sleep step", step.Kind.Name)
	case step.Background && step.For == 0:
		return r.errorOn("background", "background needs `for`; a fault without it already stays until a heal step")
	case step.Kind.Upgrade && r.scenario.To == "" && !step.Optional:
		return r.errorOn("fault", "%s needs a version to go to; give --to, or set upgrade-to", step.Kind.Name)
	}
	return nil
}

func (r *stepReader) readHeal(node *yaml.Node) (Step, error) {
	var keys struct {
		Heal string `yaml:"heal"`
	}
	if err := r.decode(node, &keys); err != nil {
		return Step{}, err
	}
	choices := append(slices.Clone(r.activeFaults), "all")
	if !slices.Contains(choices, keys.Heal) {
		hint := Suggest(keys.Heal, choices)
		return Step{}, r.errorOn("heal", "no fault named %q is in force here; %s", keys.Heal, hint)
	}
	isHealed := func(name string) bool { return keys.Heal == "all" || name == keys.Heal }
	r.activeFaults = slices.DeleteFunc(r.activeFaults, isHealed)
	return Step{Heal: keys.Heal}, nil
}

// FaultKeys turns a kind of fault and settings written as key=value into what ParseFault takes.
func FaultKeys(kind string, settings []string) ([][2]string, error) {
	d := newDecoder(kind, scenarioFormat)
	keys := [][2]string{{"fault", kind}}
	for _, setting := range settings {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, d.errorAt(0, "%q is not key=value, as in target=leader", setting)
		}
		if key == "for" || key == "name" {
			return nil, d.errorAt(0, "%s= is only for scenario files; give the time with --for, or call Heal", key)
		}
		keys = append(keys, [2]string{key, value})
	}
	return keys, nil
}

// ParseFault reads one fault step, written as pairs of a key and a value, for a scenario's cluster.
func (s *Scenario) ParseFault(source string, pairs [][2]string) (Step, error) {
	step := &yaml.Node{Kind: yaml.MappingNode}
	for _, pair := range pairs {
		step.Content = append(step.Content, scalarNode(pair[0]), argumentNode(pair[0], pair[1]))
	}
	r := &stepReader{decoder: newDecoder(source, scenarioFormat), scenario: new(*s)}
	parsed, err := r.readStep(step)
	if err == nil && (parsed.Kind.Traits.Migrates || parsed.Kind.Traits.Fires) {
		return Step{}, r.errorAt(0, "%s is only for scenario files", parsed.Kind.Name)
	}
	if err == nil && parsed.Kind.Traits.OnApplication && s.Overrides.Application == nil {
		return Step{}, r.errorAt(0, "%s needs a lab that was started with an application", parsed.Kind.Name)
	}
	return parsed, err
}

// argumentNode reads a value with commas as a list. The key "to" takes a list even of one broker.
func argumentNode(key, value string) *yaml.Node {
	items := strings.Split(strings.Trim(value, "[]"), ",")
	if len(items) == 1 && key != "to" {
		return scalarNode(value)
	}
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return listNode(items)
}
