package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

const (
	formatVersion = 1
	maxFileSize   = 1 << 20
	maxCases      = 32
)

// file is the top level of a scenario, less the keys that it shares with a Case.
type file struct {
	Version     int           `yaml:"version"`
	Description string        `yaml:"description"`
	NeedsKafka  string        `yaml:"needs-kafka"`
	Kafka       string        `yaml:"kafka"`
	UpgradeTo   string        `yaml:"upgrade-to"`
	Cluster     broker.Spec   `yaml:"cluster"`
	Patience    time.Duration `yaml:"patience" range:"1s 1h"`
	Budget      Budget        `yaml:"budget"`
	Cases       *yaml.Node    `yaml:"cases"`
	Steps       *yaml.Node    `yaml:"steps"`
}

// Parse reads a scenario and checks all that can be checked without a cluster. Its errors are *Error.
func Parse(fileName string, text []byte, overrides Overrides) (*Scenario, error) {
	d := &decoder{file: fileName, lines: map[string]int{}}
	root, err := d.document(text)
	if err != nil {
		return nil, err
	}
	top := file{Version: formatVersion, Cluster: broker.DefaultSpec(), Patience: time.Minute}
	base := Case{Topic: Topic{Partitions: 1, Placement: "in-order"}, Workload: workloads.DefaultSpec()}
	if err := d.checkVersion(root, formatVersion); err != nil {
		return nil, err
	}
	if err := d.into(root, "", reflect.ValueOf(&top).Elem(), reflect.ValueOf(&base).Elem()); err != nil {
		return nil, err
	}
	s := &Scenario{
		Name:        cmp.Or(base.Name, strings.TrimSuffix(filepath.Base(fileName), filepath.Ext(fileName))),
		Description: strings.TrimSpace(top.Description), NeedsKafka: top.NeedsKafka, Cluster: top.Cluster,
		Patience: top.Patience, Budget: top.Budget, Text: text, Overrides: overrides,
	}
	if err := d.chooseKafka(s, top); err != nil {
		return nil, err
	}
	if err := overrideCluster(s, base.Fixed); err != nil {
		return nil, err
	}
	if slices.Contains(base.Fixed, fixedMinSize) {
		if err := d.renameRacks(s, top.Cluster.Racks, top.Steps); err != nil {
			return nil, err
		}
	}
	s.noteShape()
	if err := d.checkTop(s); err != nil {
		return nil, err
	}
	base.Name = s.Name
	if err := d.cases(s, base, top.Cases); err != nil {
		return nil, err
	}
	if err := d.steps(s, top.Steps); err != nil {
		return nil, err
	}
	// The description is saved with every run, so the reports say how the scenario was adapted.
	for _, note := range s.Notes {
		if !strings.Contains(s.Description, note) { // A scenario that shrink wrote has it already.
			s.Description = strings.TrimSpace(s.Description + " " + note)
		}
	}
	if err := s.CheckStepNames(fileName); err != nil && s.Drill() != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Kind.Upgrade }) {
		s.To = ""
	}
	if err := d.checkUpgrade(s); err != nil {
		return nil, err
	}
	s.Cluster.Disks = slices.Contains(s.Facilities(), nemesis.Disks)
	s.Cluster.Loopback = slices.ContainsFunc(s.Cases, func(c Case) bool { return c.Workload.Kind == workloads.Command })
	return s, nil
}

// checkVersion comes before the keys, some of which a reader of an older version would lack.
func (d *decoder) checkVersion(root *yaml.Node, known int) error {
	if version := valueOf(root, "version"); version != nil && version.Value != strconv.Itoa(known) {
		return d.errorAt(version.Line, fmt.Sprintf("this ackproof reads %s version %d, not %q; upgrade it, or correct the version", strings.Fields(d.what())[1], known, version.Value))
	}
	return nil
}

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

func (d *decoder) document(text []byte) (*yaml.Node, error) {
	if len(text) > maxFileSize {
		return nil, d.errorAt(0, d.what()+" file may have at most 1 MiB")
	}
	var document, second yaml.Node
	reader := yaml.NewDecoder(bytes.NewReader(text))
	err := reader.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, d.errorAt(0, "the file is empty; start from `"+cmp.Or(d.example, "ackproof show leader-kill")+"`")
	}
	if err == nil {
		if err = reader.Decode(&second); errors.Is(err, io.EOF) || err == nil && second.Content[0].Tag == "!!null" {
			return document.Content[0], d.checkAliases(document.Content[0])
		}
	}
	if err == nil {
		return nil, d.errorAt(second.Line, "a second document starts here; keep one "+strings.Fields(d.what())[1]+" in a file")
	}
	problem, line := err.Error(), 0
	if found := syntaxError.FindStringSubmatch(problem); found != nil {
		line, _ = strconv.Atoi(found[1])
		problem = found[2]
	}
	return nil, d.errorAt(max(1, line), "not valid YAML ("+problem+"); save it as UTF-8, use plain spaces (no tabs or non-breaking ones), and quote text that has a colon")
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return resolved(mapping.Content[i+1])
		}
	}
	return nil
}

func (d *decoder) cases(s *Scenario, base Case, list *yaml.Node) error {
	if list == nil {
		return d.addCase(s, base)
	}
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 || len(list.Content) > maxCases {
		return d.errorAt(list.Line, fmt.Sprintf("cases must be a list of 1 to %d, each starting with `- name:`", maxCases))
	}
	inherited := d.lines
	for _, node := range list.Content {
		c := base
		c.Name, d.lines = "", maps.Clone(inherited)
		var own struct {
			NeedsKafka string `yaml:"needs-kafka"`
		}
		if err := d.into(node, "", reflect.ValueOf(&c).Elem(), reflect.ValueOf(&own).Elem()); err != nil {
			return err
		}
		if own.NeedsKafka != "" && !kafkaRelease.MatchString(own.NeedsKafka) {
			return d.errorOn("needs-kafka takes two numbers, as in 4.0", "needs-kafka")
		}
		if c.Name == "" || slices.ContainsFunc(s.Cases, func(other Case) bool { return other.Name == s.Name+"-"+c.Name }) {
			return d.errorAt(node.Line, "each case needs a name of its own")
		}
		c.Name = s.Name + "-" + c.Name
		for _, path := range c.Fixed {
			if ofCluster(path) && !slices.Contains(base.Fixed, path) {
				return d.errorOn(fmt.Sprintf("the cases share one cluster; move %s to the top level's `fixed`", path), "fixed")
			}
		}
		c.Fixed = slices.Concat(c.Fixed, slices.DeleteFunc(slices.Clone(base.Fixed), func(path string) bool { return !ofCluster(path) }))
		if why := s.whyLeftOut(c, own.NeedsKafka); why != "" {
			s.Notes = append(s.Notes, fmt.Sprintf("The case %s is left out: %s.", c.Name, why))
			continue
		}
		if !dist.AtLeast(s.NeedsKafka, own.NeedsKafka) { // An image's version is checked once it is known.
			s.NeedsKafka = own.NeedsKafka
		}
		if err := d.addCase(s, c); err != nil {
			return err
		}
	}
	if len(s.Cases) == 0 {
		return d.errorAt(list.Line, "no case can run on this Kafka; move needs-kafka to the top level to have it skipped")
	}
	return nil
}

func ofCluster(path string) bool { return strings.HasPrefix(path, "cluster") }

func (d *decoder) addCase(s *Scenario, c Case) error {
	if s.Overrides.Acks != "" {
		if c.Workload.Acks = s.Overrides.Acks; c.Workload.Acks != "all" {
			c.Workload.Idempotence = nil
		}
	}
	c.Topic.MinISR = cmp.Or(s.Overrides.MinISR, c.Topic.MinISR)
	if err := (layering{&c, s.Overrides}).apply(s); err != nil {
		return err
	}
	if err := d.checkCase(s, &c); err != nil {
		return err
	}
	c.accountShape(s)
	s.Cases = append(s.Cases, c)
	return nil
}
