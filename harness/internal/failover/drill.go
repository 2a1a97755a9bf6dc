// Package failover takes the steps of a site drill. Each step loads a topic of its own on the primary, and moves its
// producers and its consumer group to the standby. The package records what it sees, and judges nothing.
package failover

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/internal/hook"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/site"
	"github.com/ackproof/ackproof/nemesis"
)

// Every topic and group of a site drill has a name that starts with Prefix, and so matches Pattern.
const (
	Prefix  = "ackproof-site-"
	Pattern = Prefix + ".*"
)

// ErrNotMirrored means that the mirror does not carry the drill's topic, or its group's offsets.
var ErrNotMirrored = errors.New("the mirror does not carry it")

// NewID starts the names of one drill's topics and groups. No name is used twice, because MirrorMaker remembers its
// position in a topic that was deleted, and would pass over the first records of a new one.
func NewID() string {
	return Prefix + time.Now().UTC().Format("060102") + "-" + strings.ToLower(rand.Text()[:6])
}

// IsID says whether NewID could have returned the text.
func IsID(id string) bool { return strings.HasPrefix(id, Prefix) && len(id) == len(NewID()) }

// TopicOf names the topic of a drill's i-th step, and its group.
func TopicOf(id string, i int, step site.Step) string {
	return fmt.Sprintf("%s-%d-%s", id, i+1, step.Kind)
}

// Sites is what a drill runs on.
type Sites struct {
	ID               string
	Primary, Standby Cluster
	// Described lists the nodes of two existing clusters.
	Described []history.Node
	// Nodes are the primary's, and Loss is the fault that takes them away. Both are nil if no step has a fault.
	Nodes *broker.Cluster
	Loss  nemesis.Fault
	// Guard is nil in a lab. Otherwise it keeps a real loss to a primary that can take it.
	Guard Guard
	// Mirror is nil unless it is a lab's.
	Mirror backend.Mirror
	// MirrorTimeout is how long the mirror may take to notice a topic or a group.
	MirrorTimeout time.Duration
}

// Guard has the safety checks around the loss of an existing primary. Each may return hook.ErrStop.
type Guard interface {
	// BeforeLoss comes after the wait for the mirror, which may take many minutes. It may return hook.ErrSkip too.
	BeforeLoss(ctx context.Context, step site.Step) error
	// AfterLoss returns once every topic of the primary has recovered.
	AfterLoss(ctx context.Context) error
}

// BeforeStep is called before each step, and may return hook.ErrSkip or hook.ErrStop.
type BeforeStep func(ctx context.Context, step site.Step) error

// Run is where a drill records what happens.
type Run struct {
	// Description is run.json, which Save writes.
	Description *history.Run
	Save        func() error
	Recorder    *history.Recorder
	// Fault records a change in a fault.
	Fault func(history.Fault)
	// Doing shows what is being waited for, and Note what has happened.
	Doing, Note func(string)
	MaxRate     int
}

// drill is a site drill that is under way.
type drill struct {
	Sites
	Run
	scenario *scenario.Scenario
	nemesis  *nemesis.Nemesis

	primary, standby *cluster
	lastID           atomic.Int64
	// clients are those of the latest step. They run on until the next begins, since a failback takes them over.
	clients *clients
	// unread are the topics that have had no final read.
	unread []history.Topic
}

// Take takes the scenario's steps, and then undoes every fault. An error says why it could not go on to the end.
func Take(ctx context.Context, s *scenario.Scenario, sites Sites, run Run, before BeforeStep) (err error) {
	d := &drill{Sites: sites, Run: run, scenario: s}
	d.nemesis = nemesis.New(nemesis.Env{Cluster: sites.Nodes}, d.now, run.Fault)
	if d.primary, err = sites.Primary.open(); err != nil {
		return err
	}
	defer d.primary.close()
	if d.standby, err = sites.Standby.open(); err != nil {
		return err
	}
	defer d.standby.close()

	err = d.takeSteps(ctx, before)
	if errors.Is(err, hook.ErrStop) {
		err = nil
	}
	if err != nil && d.Guard != nil && d.nemesis.InForce() {
		// The user's primary must not wait for reads that are likely to fail, and afterwards the mirror makes up for
		// whatever the standby lacked. So the step's topics stay unread.
		d.unread = nil
		d.clients.close()
	}
	finishErr := d.finishStep(ctx)
	if err == nil && !errors.Is(finishErr, hook.ErrStop) {
		err = finishErr
	}
	healing, cancel := d.withPatience(ctx)
	defer cancel()
	return errors.Join(err, d.nemesis.Close(healing))
}

func (d *drill) takeSteps(ctx context.Context, before BeforeStep) error {
	if err := d.prepare(ctx); err != nil {
		return err
	}
	for i, step := range d.scenario.Site.Steps {
		if step.Kind != site.Failback {
			if err := d.finishStep(ctx); err != nil {
				return err
			}
		}
		err := before(ctx, step)
		if err == nil {
			d.Note("== " + step.Name)
			d.Recorder.Event(history.Event{Time: d.now(), Phase: step.Name})
			err = d.takeStep(ctx, step, TopicOf(d.ID, i, step))
		}
		if err != nil && !errors.Is(err, hook.ErrSkip) {
			return fmt.Errorf("%s: %w", step.Name, err)
		}
	}
	return nil
}

// prepare creates the topics and groups of all steps at once, so that the mirror has to notice new ones only once.
func (d *drill) prepare(ctx context.Context) error {
	d.Doing("creating the drill's topics and groups")
	ctx, cancel := d.withPatience(ctx)
	defer cancel()
	for i, step := range d.scenario.Site.Steps {
		if step.Kind == site.Failback {
			continue
		}
		if err := d.primary.createTopic(ctx, TopicOf(d.ID, i, step)); err != nil {
			return err
		}
		if err := d.primary.createGroup(ctx, TopicOf(d.ID, i, step)); err != nil {
			return err
		}
	}
	if d.Mirror == nil {
		return nil
	}
	return d.startMirror(ctx, site.Primary, d.ID+".*")
}

func (d *drill) startMirror(ctx context.Context, from, pattern string) error {
	return d.Mirror.Start(ctx, d.scenario.Site.Mirror.Flow(d.scenario.Cluster.Brokers, from, pattern))
}

func (d *drill) now() time.Duration { return time.Since(d.Description.Started) }

func (d *drill) withPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return clock.WithTimeout(ctx, d.scenario.Patience)
}

// await waits until check returns nil. It gives up early if a client has failed.
func (d *drill) await(ctx context.Context, what string, check func() error) error {
	d.Doing("waiting for " + what)
	ctx, cancel := d.withPatience(ctx)
	defer cancel()
	var failure error
	err := broker.Await(ctx, func() error {
		if failure = d.clients.failure(); failure != nil {
			return nil //nolint:nilerr // This ends the wait, and the failure is returned after it.
		}
		return check()
	})
	return errors.Join(err, failure)
}
