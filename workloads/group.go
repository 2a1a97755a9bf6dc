package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// group is a consumer group whose members can be made to join, leave and crash.
type group struct {
	*Workload
	name     string
	protocol string // as the coordinator reported it
	members  stage

	mu        sync.Mutex
	live      []*member
	committed map[int32]int64 // the highest offset of each partition that a member saw committed
}

// GroupName is the name of the workload's consumer group.
func (w *Workload) GroupName() string { return w.topic() + "-group" }

func (w *Workload) startGroup() *group {
	g := &group{Workload: w, name: w.GroupName(), committed: map[int32]int64{}}
	g.members.init()
	for i := range w.spec.Members {
		g.join(i)
	}
	return g
}

func (g *group) join(seat int) *member {
	m := g.newMember(seat)
	g.mu.Lock()
	g.live = append(g.live, m)
	g.mu.Unlock()
	g.run(&g.members, "a group member", m.run)
	return m
}

// errNoMember means that no member was at work, so none could be removed.
var errNoMember = errors.New("no member of the group has polled anything")

// RemoveMember makes the member that polled last leave, or crash halfway through a batch.
// It says what happened, and returns a function that puts a new member in its place.
func (w *Workload) RemoveMember(ctx context.Context, crash bool) (what string, rejoin func() (working func() bool), err error) {
	g := w.group
	m := g.takeBusyMember()
	if m == nil {
		return "", nil, errNoMember
	}
	if crash {
		m.doomed.Store(true)
	} else {
		m.leave()
	}
	select {
	case <-m.gone:
	case <-ctx.Done():
		m.die()
		return "", nil, fmt.Errorf("the member did not go: %w", context.Cause(ctx))
	}
	what = fmt.Sprintf("member %d left the group after %d records", m.seat+1, m.processed.Load())
	if crash {
		what = fmt.Sprintf("member %d dropped its connections with %d polled records unfinished", m.seat+1, m.unfinished)
	}
	return what, func() func() bool { return g.join(m.seat).joined.Load }, nil
}

func (g *group) takeBusyMember() *member {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.live) == 0 {
		return nil
	}
	busiest := slices.MaxFunc(g.live, func(a, b *member) int { return cmp.Compare(a.lastPolled.Load(), b.lastPolled.Load()) })
	if busiest.lastPolled.Load() == 0 {
		return nil
	}
	g.live = slices.DeleteFunc(g.live, func(m *member) bool { return m == busiest })
	return busiest
}

func (g *group) sawCommitted(partition int32, offset int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.committed[partition] = max(g.committed[partition], offset)
}

// drain waits until the group has committed past every acknowledged write, so that at-least-once covers them all.
func (g *group) drain(ctx context.Context) error {
	defer g.members.end(ctx)
	for {
		behind := g.behind(ctx)
		if behind == nil {
			return g.confirmProtocol(ctx)
		}
		if !clock.Sleep(ctx, backoff/2) {
			return fmt.Errorf("the group did not catch up: %w", behind)
		}
	}
}

func (g *group) behind(ctx context.Context) error {
	for p, acked := range g.Counts().AckedTo {
		g.mu.Lock()
		committed := g.committed[p.Index]
		g.mu.Unlock()
		if p.Topic != g.topic() || committed >= acked {
			continue
		}
		// After a loss the log ends below what was acknowledged, and the group can go no further.
		if end, err := g.logEnd(ctx, p); err != nil || committed < end {
			return fmt.Errorf("%s is committed to %d of %d", p, committed, acked)
		}
	}
	return nil
}

func (g *group) logEnd(ctx context.Context, p history.Partition) (end int64, err error) {
	err = g.withClient(ctx, func(r finalReader) error {
		bounds, err := r.bounds(ctx, p)
		end = bounds.HighWatermark
		return err
	})
	return end, err
}

// confirmProtocol asks the coordinator, because franz-go falls back to the classic protocol without a word.
func (g *group) confirmProtocol(ctx context.Context) error {
	err := g.withClient(ctx, func(r finalReader) error {
		reply, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, r.client)
		if err != nil {
			return err
		}
		for _, listed := range reply.Groups {
			if listed.Group != g.name {
				continue
			}
			if g.protocol = strings.ToLower(listed.GroupType); g.protocol == "" { // too old to have another
				g.protocol = "classic"
			}
		}
		return nil
	})
	if err == nil && g.protocol != g.spec.Protocol {
		return fmt.Errorf("the group was to use the %s protocol, and its coordinator says %q", g.spec.Protocol, g.protocol)
	}
	return err
}

// hurried says that the writers have finished, after which members skip the time that work takes.
func (g *group) hurried() bool { return g.writers.finishing.Err() != nil }

const (
	sessionTimeout = 3 * time.Second
	commitInterval = 100 * time.Millisecond
)
