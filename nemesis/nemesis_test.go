package nemesis

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/ackproof/ackproof/history"
)

func TestShapes(t *testing.T) {
	nodes := []int{1, 2, 3, 4, 5}
	for want, got := range map[string]cut[int]{
		"map[1:[2 3] 2:[1] 3:[1]]":             cutBothWays([]int{1}, []int{2, 3}),
		"map[1:[2 3]]":                         cutOneWay([]int{1}, []int{1, 2, 3}),
		"map[1:[4 5] 2:[4 5] 4:[1 2] 5:[1 2]]": cutBothWays(halves(without(nodes, 3))),
		"map[]":                                cutBothWays([]int{1}, nil),

		"map[1:[3 4 5] 2:[3 4 5] 3:[1 2] 4:[1 2] 5:[1 2]]": cutBothWays(halves(nodes)),
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestRolesOfAPartition(t *testing.T) {
	state := history.PartitionState{Leader: 2, Replicas: []int32{1, 2, 3}, ISR: []int32{2, 3}}
	roles := map[string][]int32{"leader": {2}, "follower": {3}, "followers": {1, 3}, "replicas": {1, 2, 3}}
	for role, want := range roles {
		if got := replicasWithRole(role, state); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", role, got, want)
		}
	}
	state.Leader = history.None
	if replicasWithRole("followers", state) != nil {
		t.Error("an offline partition has followers")
	}
}

type scripted struct {
	injected
	err error
}

func (f scripted) inject(context.Context, *Env) (injected, error) { return f.injected, f.err }

func TestAFaultIsBelievedOnlyOnEvidence(t *testing.T) {
	yes, no := fixedEvidence("seen", nil), fixedEvidence("", errors.New("not seen"))
	undone := 0
	undo := func(ctx context.Context) error {
		undone++
		return ctx.Err()
	}
	stuck := func(context.Context) error { return errors.New("stuck") }
	cases := []struct {
		fault          scripted
		proven, healed bool
	}{
		{scripted{injected: injected{prove: yes, undo: undo, healed: yes}}, true, true},
		{scripted{injected: injected{prove: no, undo: undo, healed: yes}}, false, true},
		{scripted{injected: injected{prove: yes, undo: undo, healed: no}}, true, false},
		{scripted{injected: injected{prove: yes, undo: stuck, healed: yes}}, true, false},
		{scripted{injected{prove: yes, undo: undo, healed: yes}, errors.New("half done")}, false, true},
	}
	var mu sync.Mutex
	records := map[int]history.Fault{}
	n := New(Env{}, func() time.Duration { return time.Second }, func(record history.Fault) {
		mu.Lock()
		defer mu.Unlock()
		records[record.ID] = record
	})
	for _, c := range cases {
		if err := n.Inject(t.Context(), "test", "test", c.fault); !errors.Is(err, c.fault.err) {
			t.Errorf("got %v, want %v", err, c.fault.err)
		}
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if err := n.Close(interrupted); err == nil || undone != 4 {
		t.Errorf("after an interrupt %d faults were undone, want 4, and the stuck one gave %v", undone, err)
	}
	for i, c := range cases {
		if got := records[i+1]; got.Proven != c.proven || got.Healed != c.healed || got.End == 0 {
			t.Errorf("case %d: got %+v", i, got)
		}
	}
}

func TestAHealedFaultLetsGoOfWhatItsUndoHeld(t *testing.T) {
	n := New(Env{}, func() time.Duration { return time.Second }, func(history.Fault) {})
	held := new([1024]byte)
	alive := weak.Make(held)
	undoFor := func(held *[1024]byte) func(context.Context) error {
		return func(context.Context) error { held[0]++; return nil }
	}
	fault := scripted{injected: injected{prove: fixedEvidence("seen", nil), undo: undoFor(held)}}
	if err := errors.Join(n.Inject(t.Context(), "pause", "pause", fault), n.Close(t.Context())); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	if alive.Value() != nil {
		t.Error("the nemesis still holds it")
	}
	runtime.KeepAlive(n)
}
