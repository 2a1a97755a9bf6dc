package scenario

import (
	"cmp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/site"
	"github.com/ackproof/ackproof/workloads"
)

// siteSection holds the keys below `site`.
type siteSection struct {
	Mirror    site.Mirror   `yaml:"mirror"`
	MoveAfter time.Duration `yaml:"move-after" range:"1s 1h"`
	Budget    site.Budget   `yaml:"budget"`
	Steps     *yaml.Node    `yaml:"steps"`
}

// IsSiteDrill says whether a built-in scenario or a file has a `site` section. It is false if that cannot be read.
func IsSiteDrill(name string) bool {
	text, err := Read(name)
	if err != nil {
		return false
	}
	root, err := newDecoder(name, scenarioFormat).readDocument(text)
	return err == nil && valueOf(root, "site") != nil
}

// readSite reads the section that makes a scenario a drill across two clusters.
func (d *decoder) readSite(s *Scenario, top topLevel) error {
	section := siteSection{MoveAfter: 2 * time.Second}
	if err := d.decodeFields(top.Site, "site", fieldsOf(&section)); err != nil {
		return err
	}
	if err := d.checkSite(s, section); err != nil {
		return err
	}

	s.Site = &site.Spec{Mirror: section.Mirror, MoveAfter: section.MoveAfter}
	s.Site.Mirror.File = s.Overrides.MirrorFile
	for _, node := range section.Steps.Content {
		var step site.Step
		if err := d.decode(node, &step); err != nil {
			return err
		}
		step.Name = cmp.Or(step.Name, string(step.Kind))
		if problem := siteStepProblem(step, s.Site.Steps); problem != "" {
			return d.errorAt(node.Line, "%s", problem)
		}
		if step.Kind.Held() {
			step.For = cmp.Or(step.For, 5*time.Second)
		}
		if step.Kind == site.SlowLink {
			step.By = cmp.Or(step.By, time.Second)
		}
		step.Budget = step.Budget.Or(section.Budget).Or(site.DefaultBudget())
		s.Site.Steps = append(s.Site.Steps, step)
	}
	return nil
}

func (d *decoder) checkSite(s *Scenario, section siteSection) error {
	w := s.Cases[0].Workload
	switch {
	case !s.Overrides.SiteDrill:
		return d.errorOn("site", "this is a drill across two clusters; run it with `ackproof drill`")
	case d.isSet("cases") || d.isSet("budget"):
		return d.errorOn("site", "a site drill has no `cases`, and its `budget` goes below `site`")
	case w.Kind != workloads.Append || w.Acks == "0" || w.Rate == 0:
		return d.errorAt(d.lineOf("workload", "site"),
			"a site drill needs a workload of the kind append, with a rate, and with acks=1 or acks=all")
	case s.Cluster.Tiered:
		return d.errorOn("site", "the lab of a site drill has no tiered storage; leave that out")
	case !isNonEmptyList(section.Steps):
		return d.errorAt(d.lineOf("site.steps", "site"), "site needs steps, as in `steps: [{step: switchover}]`")
	case dist.Source{Version: section.Mirror.Kafka}.Validate() != nil:
		return d.errorOn("site.mirror.kafka", "write all three numbers of MirrorMaker's version, as in 3.9.2")
	}
	if err := d.refuseSecrets("site.mirror.config.", section.Mirror.Config); err != nil {
		return err
	}
	const maxSteps = 20
	if len(section.Steps.Content) > maxSteps {
		return d.errorOn("site.steps", "a site drill takes at most %d steps, since each has its own topics", maxSteps)
	}
	return nil
}

func siteStepProblem(step site.Step, earlier []site.Step) string {
	switch {
	case step.Kind == "":
		return "say which step this is, as in `step: switchover`"
	case !plainWord.MatchString(step.Name):
		return "a step's name takes letters, digits, dots and dashes"
	case step.Name == "all":
		return "--steps all stands for every step, so give this one another name"
	case slices.ContainsFunc(earlier, func(other site.Step) bool { return other.Name == step.Name }):
		return "the drill already has a step named " + step.Name + "; give this one a `name` of its own"
	case slices.ContainsFunc(earlier, func(other site.Step) bool { return other.Kind == site.Failback }):
		return "failback turns the mirror round, so it must be the last step"
	case step.Kind == site.Failback && len(earlier) == 0:
		return "failback returns from the step before it; put a step such as sudden-loss first"
	case step.For != 0 && !step.Kind.Held():
		return "only mirror-kill, slow-link and cut-link take `for`; remove it"
	case step.By != 0 && step.Kind != site.SlowLink:
		return "only slow-link takes `by`; remove it"
	}
	return ""
}

// siteDrill is the record of a site drill in which no step has run yet.
func (s *Scenario) siteDrill() *history.Drill {
	drill := &history.Drill{Mode: history.OnLab, Standby: &history.Standby{}}
	for _, step := range s.Site.Steps {
		drill.Steps = append(drill.Steps, history.DrillStep{
			Name: step.Name, Kind: string(step.Kind), Hold: step.For,
			Failover: &history.Failover{
				RecoveryPoint:  step.Budget.RecoveryPoint,
				RecoveryTime:   step.Budget.RecoveryTime,
				ConsumerResume: step.Budget.ConsumerResume,
			},
		})
	}
	return drill
}
