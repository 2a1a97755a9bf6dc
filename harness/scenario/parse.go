package scenario

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// topLevel holds the keys at the top of a scenario file, except those that it shares with a Case.
type topLevel struct {
	Version     int           `yaml:"version"`
	Description string        `yaml:"description"`
	NeedsKafka  string        `yaml:"needs-kafka"`
	Kafka       string        `yaml:"kafka"`
	UpgradeTo   string        `yaml:"upgrade-to"`
	Cluster     broker.Spec   `yaml:"cluster"`
	Timeout     time.Duration `yaml:"patience" range:"1s 1h"`
	Budget      Budget        `yaml:"budget"`
	Cases       *yaml.Node    `yaml:"cases"`
	Steps       *yaml.Node    `yaml:"steps"`
	Site        *yaml.Node    `yaml:"site"`
}

// Parse reads a scenario and checks all that can be checked without a cluster. Its errors are *Error.
func Parse(fileName string, text []byte, overrides Overrides) (*Scenario, error) {
	d := newDecoder(fileName, scenarioFormat)
	root, err := d.readDocument(text)
	if err != nil {
		return nil, err
	}
	top := topLevel{Cluster: broker.DefaultSpec(), Timeout: time.Minute}
	if overrides.Application != nil {
		top.Timeout = applicationPatience
	}
	base := Case{Topic: Topic{Partitions: 1, Placement: "in-order"}, Workload: workloads.DefaultSpec()}
	if err := d.decode(root, &top, &base); err != nil {
		return nil, err
	}
	base.Name = cmp.Or(base.Name, strings.TrimSuffix(filepath.Base(fileName), filepath.Ext(fileName)))
	s := &Scenario{
		Name:        base.Name,
		Description: strings.TrimSpace(top.Description),
		NeedsKafka:  top.NeedsKafka,
		Cluster:     top.Cluster,
		Patience:    top.Timeout,
		Budget:      top.Budget,
		Text:        text,
		Overrides:   overrides,
	}
	if err := d.chooseCluster(s, top, base.Fixed); err != nil {
		return nil, err
	}
	if err := d.readCases(s, base, top.Cases); err != nil {
		return nil, err
	}
	if top.Site != nil {
		if top.Steps != nil {
			return nil, d.errorOn("steps", "the steps of a site drill go below `site`; move or remove these")
		}
		s.addNotesToDescription()
		return s, d.readSite(s, top)
	}
	if err := d.readSteps(s, top.Steps); err != nil {
		return nil, err
	}
	if s.isDrill() {
		if err := s.CheckStepNames(fileName); err != nil {
			return nil, err
		}
	}
	// In a suite, --to means nothing to the scenarios that do not upgrade.
	if !slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Kind.Upgrade }) {
		s.To = ""
	}
	if err := d.checkUpgrade(s); err != nil {
		return nil, err
	}
	if err := d.checkSoak(s); err != nil {
		return nil, err
	}
	s.noteWhatCannotShow()
	s.spreadOverRacks(root)
	s.addNotesToDescription()
	s.Cluster.Disks = slices.Contains(s.Facilities(), nemesis.Disks)
	s.Cluster.Failpoints = slices.Contains(s.Facilities(), nemesis.Byteman)
	s.Cluster.Loopback = slices.ContainsFunc(s.Cases, func(c Case) bool { return c.Workload.Kind == workloads.Command })
	s.serveApplication()
	return s, nil
}

// chooseCluster settles the version of Kafka and the cluster, from the scenario, the flags and the user's files.
func (d *decoder) chooseCluster(s *Scenario, top topLevel, fixed []string) error {
	s.Cluster.Migrates = migrates(top.Steps)
	if err := d.chooseKafka(s, top.Kafka, top.UpgradeTo); err != nil {
		return err
	}
	if err := d.overrideCluster(s, fixed); err != nil {
		return err
	}
	if slices.Contains(fixed, fixedMinSize) {
		if err := d.renameRacks(s, top.Cluster.Racks, top.Steps); err != nil {
			return err
		}
	}
	s.recordShapeDifferences()
	return d.checkCluster(s)
}

func (d *decoder) checkSoak(s *Scenario) error {
	if s.Overrides.Soak == 0 {
		return nil
	}
	if s.To != "" || s.Cluster.Migrates || s.isDrill() {
		return d.errorOn("steps", "an upgrade, a migration or a drill cannot be repeated on one cluster; remove --soak")
	}
	s.Notes = append(s.Notes, "Its steps are repeated for "+s.Overrides.Soak.String()+".")
	return nil
}

// noteWhatCannotShow points out two set-ups that run, but are seldom what the user meant to test.
func (s *Scenario) noteWhatCannotShow() {
	hasOneReplica := func(c Case) bool { return c.Topic.Replication == 1 }
	if s.Overrides.Config.replicationFactor() == 1 && slices.ContainsFunc(s.Cases, hasOneReplica) {
		s.Notes = append(s.Notes, "With your files a topic has one replica, so nothing can fail over. "+
			"That is also Kafka's default, if they do not set default.replication.factor.")
	}
	if s.Kafka.ReleaseIsKnown() && s.To == s.Kafka.Release() {
		s.Notes = append(s.Notes, "The version is "+s.To+" both before and after the upgrade.")
	}
}

// addNotesToDescription lets the reports say how the scenario was adapted, since every run saves the description.
func (s *Scenario) addNotesToDescription() {
	for _, note := range s.Notes {
		// A scenario that shrink wrote has the note already.
		if !strings.Contains(s.Description, note) {
			s.Description = strings.TrimSpace(s.Description + " " + note)
		}
	}
}
