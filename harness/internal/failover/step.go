package failover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/site"
	"github.com/ackproof/ackproof/nemesis"
)

const (
	// steadyLoad is how long the load runs, with the mirror caught up, before anything is done to it.
	steadyLoad = 2 * time.Second
	// backlog is how long before the move the group stops. A group that had read everything could skip nothing.
	backlog = time.Second
	// rebuiltPrimary is the primary's name in the history once its topic has been deleted and mirrored back.
	rebuiltPrimary = "rebuilt-" + site.Primary
)

// move takes the clients from one cluster to the other.
type move struct {
	*drill
	step     site.Step
	record   *history.Failover
	from, to *cluster
	topic    string
	// mirrored is the name of the topic's copy on the cluster that the clients go to.
	mirrored string
}

func (d *drill) takeStep(ctx context.Context, step site.Step, topic string) error {
	steps := d.Description.Drill.Steps
	i := slices.IndexFunc(steps, func(recorded history.DrillStep) bool { return recorded.Name == step.Name })
	m := &move{drill: d, step: step, record: steps[i].Failover, from: d.primary, to: d.standby, topic: topic}
	start := m.startOnPrimary
	if step.Kind == site.Failback {
		start = m.turnMirrorRound
	}
	for _, phase := range []func(context.Context) error{
		start, m.awaitMirror, m.hinderMirror, m.stopServing, m.resume,
	} {
		if err := errors.Join(phase(ctx), d.Save()); err != nil {
			return err
		}
	}
	return nil
}

// startOnPrimary starts the load only when the mirror has noticed the topic, or it would begin with a long backlog.
func (m *move) startOnPrimary(ctx context.Context) error {
	if err := m.awaitCopy(ctx); err != nil {
		return err
	}
	if err := m.addTopic(ctx, m.from, m.topic, nil); err != nil {
		return err
	}
	m.clients = m.startClients(m.from, m.topic, m.topic)
	return nil
}

// targetHasTopic says that the cluster which the clients go to has kept their topic, beside the copy.
func (m *move) targetHasTopic() bool {
	return m.step.Kind == site.Failback && !m.clients.mirroredInPlace
}

func (m *move) awaitCopy(ctx context.Context) error {
	return m.awaitNoticed(ctx, "the topic", "topics", func(ctx context.Context) (err error) {
		m.mirrored, err = m.to.findCopy(ctx, m.topic, m.targetHasTopic())
		return err
	})
}

// turnMirrorRound brings the primary back, and mirrors the standby to it. The clients go on using the standby.
func (m *move) turnMirrorRound(ctx context.Context) error {
	if m.clients == nil {
		return errors.New("the step before it did not run, so there is nothing to return from")
	}
	m.from, m.to, m.topic = m.standby, m.primary, m.clients.topic
	m.clients.stopWatchingMirror()
	// A mirror that went on would now copy the stranded records, behind newer ones.
	if err := m.Mirror.Kill(ctx); err != nil {
		return err
	}
	if err := m.heal(ctx); err != nil {
		return err
	}

	// Under the identity policy the standby's topic holds the primary's records too, which would come back as
	// duplicates. So the primary's topic is read for what is stranded in it, and then built anew.
	if m.clients.mirroredInPlace {
		if err := m.readTopics(ctx, m.primary); err != nil {
			return err
		}
		if err := m.primary.deleteTopic(ctx, m.topic); err != nil {
			return err
		}
		m.primary.Name = rebuiltPrimary
	}
	if err := m.startMirror(ctx, site.Standby, m.topic); err != nil {
		return err
	}
	return m.awaitCopy(ctx)
}

// awaitMirror returns when the mirror keeps up with the load, and has translated the group's offsets.
func (m *move) awaitMirror(ctx context.Context) error {
	source := &history.Source{TopicID: m.from.topicID(m.topic)}
	source.ExactlyOnce = m.scenario.Site.Mirror.CopiesExactlyOnce()
	if err := m.addTopic(ctx, m.to, m.mirrored, source); err != nil {
		return err
	}
	if m.mirrored != m.topic && !m.targetHasTopic() {
		if err := m.createTopic(ctx); err != nil {
			return err
		}
	}
	m.record.From, m.record.Mirrored, m.record.To = source.TopicID, m.to.topicID(m.mirrored), m.to.topicID(m.topic)
	m.record.Group = m.topic
	m.clients.mirror = m.startReader(m.to, "", m.mirrored)

	err := m.awaitNoticed(ctx, "the offsets of the group", "groups", func(ctx context.Context) error {
		_, err := m.to.translatedOffsets(ctx, m.topic, m.mirrored)
		return err
	})
	if err != nil {
		return err
	}
	if err := m.awaitRead(ctx, "the mirror to catch up", m.clients.mirror, m.clients.group); err != nil {
		return err
	}
	if m.Guard != nil && m.step.Kind.LosesPrimary() {
		if err := m.Guard.BeforeLoss(ctx, m.step); err != nil {
			return err
		}
	}
	m.record.Began = m.now()
	return m.sleep(ctx, "letting the load run", steadyLoad)
}

func (m *move) createTopic(ctx context.Context) error {
	ctx, cancel := m.withPatience(ctx)
	defer cancel()
	if err := m.to.createTopic(ctx, m.topic); err != nil {
		return err
	}
	return m.addTopic(ctx, m.to, m.topic, nil)
}

// awaitNoticed waits for the mirror to notice a topic or a group. setting is the key whose patterns decide that.
func (m *move) awaitNoticed(ctx context.Context, what, setting string, check func(context.Context) error) error {
	const askEvery, adviseAfter = 250 * time.Millisecond, 20 * time.Second
	advice := fmt.Sprintf("add the pattern %s to the mirror's `%s`", Pattern, setting)
	m.Doing(fmt.Sprintf("waiting for the mirror to carry %s %s", what, m.topic))
	for started, advised := time.Now(), m.Mirror != nil; ; {
		err := check(ctx)
		switch waited := time.Since(started); {
		case err == nil, m.clients.failure() != nil:
			return m.clients.failure()
		case waited > m.MirrorTimeout:
			return fmt.Errorf("%s %s did not reach the %s cluster in %s, so %w; %s, and let this user describe it "+
				"there (%w)", what, m.topic, m.to.Name, m.MirrorTimeout, ErrNotMirrored, advice, err)
		case waited > adviseAfter && !advised:
			advised = true
			m.Note("MirrorMaker looks for new " + setting + " every ten minutes by default. " +
				"If none comes, " + advice + ".")
		}
		if !clock.Sleep(ctx, askEvery) {
			return context.Cause(ctx)
		}
	}
}

// hinderMirror causes the step's fault on the mirror, if it has one, and then stops the group.
func (m *move) hinderMirror(ctx context.Context) error {
	var hold time.Duration
	switch m.step.Kind {
	case site.MirrorKill:
		if err := m.killMirror(ctx); err != nil {
			return err
		}
	case site.CutLink, site.SlowLink:
		hold = m.step.For
		if err := m.inject(ctx, string(m.step.Kind), nemesis.HinderMirror(m.Mirror, m.step.By)); err != nil {
			return err
		}
	}

	end := time.Now().Add(max(hold, backlog))
	if err := m.sleep(ctx, "holding it for "+hold.String(), hold-backlog); err != nil {
		return err
	}
	if err := m.drain(ctx, m.clients.group.Workload); err != nil {
		return err
	}
	return m.sleep(ctx, "letting the group fall behind", time.Until(end))
}

func (m *move) killMirror(ctx context.Context) error {
	var writtenMeanwhile []int64
	mirror := m.clients.mirror
	working := func() error { return readBy(mirror, writtenMeanwhile) }
	if err := m.inject(ctx, string(site.MirrorKill), nemesis.KillMirror(m.Mirror, working)); err != nil {
		return err
	}
	if err := m.sleep(ctx, "holding it for "+m.step.For.String(), m.step.For); err != nil {
		return err
	}
	writtenMeanwhile = m.clients.producers.Counts().LastAcked
	if err := m.nemesis.HealLast(ctx); err != nil {
		return err
	}
	return m.awaitRead(ctx, "the mirror to catch up", mirror)
}

// stopServing ends the service of the cluster that the clients use, and stops the producers.
func (m *move) stopServing(ctx context.Context) error {
	producers := m.clients.producers
	m.record.Stopped = m.now()
	switch {
	case m.step.Kind.LosesPrimary():
		m.record.Loss = history.RealLoss
		if err := m.inject(ctx, "site-loss", m.Loss); err != nil {
			return err
		}
		if m.Mirror == nil { // An operator may have taken a while. The step has no other fault outside a lab.
			m.record.Stopped = m.nemesis.Follow(m.step.Name)(ctx).Start
		}
	case m.step.Kind == site.SimulatedLoss:
		m.record.Loss = history.SimulatedLoss
		producers.Close()
	default:
		if err := m.drain(ctx, producers); err != nil {
			return err
		}
		return m.awaitRead(ctx, "the mirror to copy the last records", m.clients.mirror)
	}

	defer producers.Close()
	return m.sleep(ctx, "letting the clients give up on the primary", m.scenario.Site.MoveAfter)
}

// resume starts the clients on the other cluster, and waits until they work there and the group has caught up.
func (m *move) resume(ctx context.Context) error {
	m.record.Moved = m.now()
	positions, err := m.placeGroup(ctx)
	if err != nil {
		return err
	}
	mirror, lastWritten := m.clients.mirror, m.clients.producers.Counts().LastAcked
	m.clients = m.startClients(m.to, m.topic, slices.Compact([]string{m.topic, m.mirrored})...)
	m.clients.mirror, m.clients.mirroredInPlace = mirror, m.mirrored == m.topic

	if err := m.awaitRead(ctx, "a write to be acknowledged and read on the "+m.to.Name, m.clients.group); err != nil {
		return err
	}
	if m.record.Loss == history.SimulatedLoss {
		copiedAll := func() error { return readBy(mirror, lastWritten) }
		if err := m.await(ctx, "the mirror to copy the last records", copiedAll); err != nil {
			return err
		}
	}
	err = m.await(ctx, "the group to read the mirrored topic to its end", func() error {
		polled := m.clients.group.Counts().PolledTo
		for p, end := range mirror.Counts().PolledTo {
			if max(polled[p], positions[p.Index]) < end {
				return fmt.Errorf("it is behind in %s", p)
			}
		}
		return nil
	})
	if err == nil {
		m.record.Ended = m.now()
	}
	return err
}

// placeGroup gives the group its translated offsets, unless the mirror has done that, and records them.
func (m *move) placeGroup(ctx context.Context) (positions map[int32]int64, err error) {
	var translated translation
	err = m.await(ctx, "the group's translated offsets", func() (err error) {
		if translated, err = m.to.translatedOffsets(ctx, m.topic, m.mirrored); err != nil || translated.synced {
			return err
		}
		return m.to.commit(ctx, m.topic, m.mirrored, translated.offsets)
	})
	if err != nil {
		return nil, err
	}

	for index, offset := range translated.offsets {
		p := history.Partition{Cluster: m.to.Name, Topic: m.mirrored, Index: index}
		m.Recorder.Committed(history.Committed{
			Group: m.topic, Partition: p, Offset: offset, Start: m.record.Moved, End: m.now(),
		})
	}
	m.record.Synced = translated.synced
	return translated.offsets, nil
}

func (m *move) inject(ctx context.Context, kind string, fault nemesis.Fault) error {
	return m.nemesis.Inject(ctx, kind, m.step.Name, fault)
}

func (d *drill) sleep(ctx context.Context, doing string, duration time.Duration) error {
	if duration <= 0 {
		return nil
	}
	d.Doing(doing)
	clock.Sleep(ctx, duration)
	return context.Cause(ctx)
}
