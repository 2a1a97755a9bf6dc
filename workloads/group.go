package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

var errNoActiveMember = errors.New("no member of the group has polled anything")

// group is a consumer group whose members can be made to join, leave and crash.
type group struct {
	*Workload
	name    string
	members *clientSet
	// protocol is the one that the coordinator reported. It is empty until the group has drained.
	protocol string
	// share is nil unless this is a share group.
	share *shareGroup

	mu   sync.Mutex
	live []*member
	// committed is the highest offset of each partition that a member saw committed.
	committed map[int32]int64
}

// GroupName is the name of the workload's consumer group.
func (w *Workload) GroupName() string { return w.topic() + "-group" }

// newGroup returns a group with no members.
func (w *Workload) newGroup(name string) *group {
	return &group{Workload: w, name: name, members: newClientSet(), committed: map[int32]int64{}}
}

func (w *Workload) startGroup() *group {
	g := w.newGroup(w.GroupName())
	if w.pattern.shares {
		g.share = newShareGroup(g)
	}
	for index := range w.spec.Members {
		g.join(index)
	}
	return g
}

func (g *group) join(index int) *member {
	m := g.newMember(index)
	g.mu.Lock()
	g.live = append(g.live, m)
	g.mu.Unlock()
	g.startClient(g.members, "a group member", m.run)
	return m
}

// RemoveMember makes the member that polled last leave, or crash halfway through a batch.
// It says what happened, and returns a function that starts a new member in its place.
// That function returns another, which says whether the new member has been given its assignment.
func (w *Workload) RemoveMember(
	ctx context.Context, crash bool,
) (what string, rejoin func() (working func() bool), err error) {
	m := w.group.takeLastPolled()
	if m == nil {
		return "", nil, errNoActiveMember
	}
	if crash {
		m.crashRequested.Store(true)
	} else {
		m.leave()
	}
	select {
	case <-m.exited:
	case <-ctx.Done():
		m.abort()
		m.leave()
		return "", nil, fmt.Errorf("the member did not stop: %w", context.Cause(ctx))
	}
	what = fmt.Sprintf("member %d left the group after %d records", m.index+1, m.processed.Load())
	if crash {
		what = fmt.Sprintf("member %d dropped its connections with %d polled records unfinished",
			m.index+1, m.unfinished)
	}
	rejoin = func() func() bool {
		replacement := w.group.join(m.index)
		return replacement.joined.Load
	}
	return what, rejoin, nil
}

// takeLastPolled takes the member that polled last off the list of live ones. It returns nil if none has polled.
func (g *group) takeLastPolled() *member {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.live) == 0 {
		return nil
	}
	last := slices.MaxFunc(g.live, func(a, b *member) int {
		return cmp.Compare(a.lastPolled.Load(), b.lastPolled.Load())
	})
	if last.lastPolled.Load() == 0 {
		return nil
	}
	g.live = slices.DeleteFunc(g.live, func(m *member) bool { return m == last })
	return last
}

func (g *group) sawCommitted(partition int32, offset int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.committed[partition] = max(g.committed[partition], offset)
}

// draining says that the producers have been asked to finish, after which members catch up as fast as they can.
func (g *group) draining() bool { return g.producers.finishing.Err() != nil }

// drain waits until the group has committed past every acknowledged write, so that at-least-once covers them all.
func (g *group) drain(ctx context.Context) error {
	if g.share != nil {
		return g.share.drain(ctx)
	}
	defer g.members.stop(ctx)
	for {
		err := g.checkCaughtUp(ctx)
		if err == nil {
			return g.confirmProtocol(ctx)
		}
		if !clock.Sleep(ctx, retryBackoff/2) {
			return fmt.Errorf("the group did not catch up: %w", err)
		}
	}
}

func (g *group) checkCaughtUp(ctx context.Context) error {
	for p, acked := range g.Counts().AckedTo {
		g.mu.Lock()
		committed := g.committed[p.Index]
		g.mu.Unlock()
		if p.Topic != g.topic() || committed >= acked {
			continue
		}
		// After a loss the log ends below what was acknowledged, and the group can go no further.
		end, err := g.highWatermark(ctx, p)
		if err != nil || committed < end {
			return fmt.Errorf("%s is committed to %d of %d", p, committed, acked)
		}
	}
	return nil
}

func (g *group) highWatermark(ctx context.Context, p history.Partition) (int64, error) {
	client, err := g.newClient(ctx, 0)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	bounds, err := g.listBounds(ctx, client, p)
	return bounds.HighWatermark, err
}

// confirmProtocol asks the coordinator, because franz-go silently falls back to the classic protocol.
func (g *group) confirmProtocol(ctx context.Context) error {
	client, err := g.newClient(ctx, 0)
	if err != nil {
		return err
	}
	defer client.Close()
	reply, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, client)
	if err != nil {
		return err
	}
	for _, listed := range reply.Groups {
		if listed.Group == g.name {
			// A broker that reports no type is too old to have any other protocol.
			g.protocol = cmp.Or(strings.ToLower(listed.GroupType), "classic")
		}
	}
	if g.protocol != g.spec.Protocol {
		return fmt.Errorf("the group was to use the %s protocol, and its coordinator says %q",
			g.spec.Protocol, g.protocol)
	}
	return nil
}
