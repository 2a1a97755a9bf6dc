package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/internal/failover"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/site"
	"github.com/ackproof/ackproof/nemesis"
)

// defaultMirrorTimeout is a little more than the time in which MirrorMaker, by default, notices a new topic.
const defaultMirrorTimeout = 12 * time.Minute

// existingSites are two clusters that ackproof did not start, and that the drill has connected to.
type existingSites struct {
	primary, standby *existingCluster
	standbyTopic     scenario.Topic
}

func (d Drill) connectSites(ctx context.Context) (*existingSites, error) {
	if d.Standby == nil {
		return nil, &scenario.Error{File: d.Scenario, Problem: "a site drill on existing clusters needs --standby"}
	}
	primary, err := d.Target.connect(ctx)
	if err != nil {
		return nil, err
	}
	standby, err := d.Standby.connectAs(ctx, "--standby and --standby-command-config")
	if err != nil {
		primary.close()
		return nil, err
	}
	return &existingSites{primary: primary, standby: standby}, nil
}

func (s *existingSites) close() {
	s.primary.close()
	s.standby.close()
}

// asSite is the cluster as the steps of a site drill use it.
func (t Target) asSite(name string) failover.Cluster {
	return failover.Cluster{
		Name: name, Connection: backend.Connection{Seeds: t.Bootstrap, Dial: t.Login.Dial, Login: t.Login.Login()},
	}
}

// checkConsent asks for the flags of any drill with real faults, if a step has one.
func (d Drill) checkConsent(spec *site.Spec) error {
	if !losesPrimary(spec) {
		return nil
	}
	var problem string
	switch t := d.Target; {
	case t.Confirm == "":
		problem = "needs --confirm-cluster-id; --plan shows the primary's ID, and what the drill would do"
	case t.Inventory == nil && !t.Manual:
		problem = "needs the primary's --inventory, which --init drafts, or --manual to cause it yourself"
	default:
		return nil
	}
	return flagError("--steps", strings.Join(d.Steps, ","), "a real loss of the primary "+problem)
}

func (r *siteRun) runOnExistingSites(ctx context.Context, runner *harness.Runner) error {
	runner.Runtime, runner.Drill.Kafka = string(r.record.Mode), r.sites.primary.version
	refusals := r.sites.check(ctx, r.scenario)
	if len(refusals) == 0 && losesPrimary(r.scenario.Site) {
		refusals = r.sites.checkHosts(ctx, r.scenario, r.progress)
	}
	if len(refusals) > 0 {
		skipErr := r.skipRefused(runner, refusals)
		return cmp.Or(context.Cause(ctx), skipErr)
	}

	sites := r.describeSites()
	note, err := leaveNote(sites.ID, r.sites)
	if err != nil {
		return fmt.Errorf("nothing was touched, because `ackproof clean` could not be told of the drill: %w", err)
	}
	if losesPrimary(r.scenario.Site) {
		err = r.attachPrimary(&sites)
	}
	if err == nil {
		err = runner.RunSites(ctx, r.scenario, r.slots()[0], &sites, r.beforeStep)
	}
	return errors.Join(err, r.cleanUpSites(sites, note))
}

func (r *siteRun) describeSites() failover.Sites {
	sites := failover.Sites{
		ID:            failover.NewID(),
		Primary:       r.sites.primary.asSite(site.Primary),
		Standby:       r.sites.standby.asSite(site.Standby),
		MirrorTimeout: cmp.Or(r.MirrorTimeout, defaultMirrorTimeout),
	}
	sites.Primary.Topic = func(name string) broker.TopicSpec {
		return r.scenario.Cases[0].Topic.Spec(name, r.sites.primary.spec)
	}
	sites.Standby.Topic = func(name string) broker.TopicSpec {
		return r.sites.standbyTopic.Spec(name, r.sites.standby.spec)
	}
	describe := func(cluster string, nodes []history.Node) {
		for _, n := range nodes {
			n.Name, n.Cluster = n.Name+"-"+cluster, cluster
			sites.Described = append(sites.Described, n)
		}
	}
	describe(site.Primary, r.sites.primary.nodes())
	describe(site.Standby, r.sites.standby.nodes())
	return sites
}

// attachPrimary lets a fault reach the primary's nodes.
func (r *siteRun) attachPrimary(sites *failover.Sites) (err error) {
	primary := r.sites.primary
	var ask func(string)
	if primary.Manual {
		ask = func(what string) { r.progress.Note("NOW: " + what) }
	}
	sites.Loss, sites.Guard = nemesis.LoseSite(ask), r
	watched := failover.TopicOf(sites.ID, 0, r.scenario.Site.Steps[0])
	sites.Nodes, err = primary.attach(watched, func() error { return nil })
	return err
}

// cleanUpSites undoes whatever is left on the hosts, deletes the drill's topics and groups, and saves the proof.
func (r *siteRun) cleanUpSites(sites failover.Sites, note siteNote) error {
	ctx := context.Background()
	r.progress.Doing("cleaning up, and looking for anything that is left", nil)
	if sites.Nodes != nil {
		_ = sites.Nodes.Close() // It only closes connections.
	}
	proof, clean := r.sites.primary.hosts.heal(ctx)
	removed, err := failover.Remove(ctx, sites.ID, sites.Primary, sites.Standby)
	if err == nil {
		err = note.remove()
	}
	if err != nil {
		removed = fmt.Sprintf("The drill's topics and groups were NOT seen to go: %v. Run `ackproof clean` here, "+
			"or delete on both clusters those whose names hold %s.", err, sites.ID)
	}
	sawCopy := func(step history.DrillStep) bool { return step.Failover.Mirrored.Topic != "" }
	if !slices.ContainsFunc(r.record.Steps, sawCopy) {
		removed += " No copy was ever seen on the standby. If ACLs hide those from this user, they are still there, " +
			"and their names hold " + sites.ID + "."
	}

	r.cleanup = history.CleanupVerified
	if err != nil || !clean {
		r.cleanup = history.CleanupUnverified
	}
	run, err := history.ReadRun(r.dir)
	if err != nil {
		return err
	}
	run.Cleanup, run.Drill.CleanupProof = r.cleanup, slices.Concat(proof, []string{removed})
	return history.SaveRun(r.dir, *run)
}
