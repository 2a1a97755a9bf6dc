package drill

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/site"
	"github.com/ackproof/ackproof/reports"
)

// runSites runs a drill across two clusters.
func (d Drill) runSites(ctx context.Context, progress harness.Progress) (_ reports.Result, err error) {
	r := &siteRun{drillRun: drillRun{Drill: d, progress: progress, dir: filepath.Join(d.Out, drillTopic)}}
	if d.Target != nil {
		progress.Doing("looking at both clusters", nil)
		if r.sites, err = d.connectSites(ctx); err != nil {
			return reports.Result{}, err
		}
		defer r.sites.close()
	}
	if r.scenario, r.record, err = d.loadSiteScenario(r.sites); err != nil {
		return reports.Result{}, err
	}
	if r.sites != nil {
		if err := d.checkConsent(r.scenario.Site); err != nil {
			return reports.Result{}, err
		}
	}
	if err := suite.MakeRoom(d.Out, nil, []string{r.dir}, progress); err != nil {
		return reports.Result{}, err
	}

	runner := r.plainRunner()
	if r.sites == nil {
		err = runner.RunSites(ctx, r.scenario, r.slots()[0], nil, r.beforeStep)
	} else {
		err = r.runOnExistingSites(ctx, runner)
	}
	return judgeSavedDrill(context.WithoutCancel(ctx), r.dir, r.cleanup, err, progress)
}

// siteRun is a site drill that is under way.
type siteRun struct {
	drillRun
	// sites is nil in a lab.
	sites *existingSites
}

// beforeStep lets a step begin if the operator agrees. For a real loss, the question waits until that is next.
func (r *siteRun) beforeStep(ctx context.Context, step site.Step) error {
	if r.sites != nil && step.Kind.LosesPrimary() {
		return nil
	}
	return r.askAbout(ctx, step)
}

func (r *siteRun) askAbout(ctx context.Context, step site.Step) error {
	action, _ := describeSiteStep(step, r.sites)
	return r.askOperator(ctx, step.Name, action)
}

// BeforeLoss lets the primary be lost if the operator agrees, and both clusters are still healthy.
func (r *siteRun) BeforeLoss(ctx context.Context, step site.Step) error {
	if err := r.askAbout(ctx, step); err != nil {
		return err
	}
	if refusals := r.sites.checkHealth(ctx); len(refusals) > 0 {
		return r.refuse(ctx, refusals)
	}
	return nil
}

// AfterLoss ends the drill unless all of the primary's topics recover.
func (r *siteRun) AfterLoss(ctx context.Context) error {
	waiting, cancel := clock.WithTimeout(ctx, r.scenario.Patience)
	defer cancel()
	if err := r.sites.primary.awaitHealthy(waiting); err != nil {
		return r.refuse(ctx, []string{fmt.Sprintf("The primary did not return to a full ISR: %v.", err)})
	}
	return nil
}

// loadSiteScenario reads the scenario, and leaves in it only the steps that are to run. In a lab, sites is nil.
func (d Drill) loadSiteScenario(sites *existingSites) (*scenario.Scenario, *history.Drill, error) {
	d.Overrides.SiteDrill = true
	if sites != nil {
		d.Overrides.Existing = &sites.standby.spec
		onStandby, err := scenario.Load(d.Scenario, d.Overrides)
		if err != nil {
			return nil, nil, err
		}
		sites.standbyTopic = onStandby.Cases[0].Topic
		d.Overrides.Existing = &sites.primary.spec
	}
	s, err := scenario.Load(d.Scenario, d.Overrides)
	if err != nil {
		return nil, nil, err
	}
	if err := checkScenario(d.Scenario, s, sites != nil); err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(d.setSiteHolds(s.Site), d.setSiteBudgets(s.Site)); err != nil {
		return nil, nil, err
	}

	record := s.Drill()
	record.Operator, record.Ticket = d.Operator, d.Ticket
	if err := d.selectSiteSteps(s.Site, record, sites != nil); err != nil {
		return nil, nil, err
	}
	if sites == nil {
		return s, record, nil
	}
	record.Mode, record.ClusterID = sites.primary.mode(), sites.primary.id
	*record.Standby = history.Standby{ClusterID: sites.standby.id, Kafka: sites.standby.version, Mirror: "your own"}
	if !d.Target.AllowHeavyLoad {
		err = checkLoadIsLight(d.Scenario, s)
	}
	return s, record, err
}

func losesPrimary(spec *site.Spec) bool {
	return slices.ContainsFunc(spec.Steps, func(step site.Step) bool { return step.Kind.LosesPrimary() })
}
